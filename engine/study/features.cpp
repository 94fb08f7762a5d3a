#include "study/features.h"

#include "data/images/signal_shape.h"
#include "data/tables/feature_set.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace jostle {
namespace {

TableNeeds needsOf(const Study& study) {
    TableNeeds needs{study.classifier.input(), study.head().byLabel().classes};
    for (const Head& head : study.classifier.heads)
        needs.heads.push_back(head.name);
    for (const std::string& choice : study.request.labelColumns) {
        const size_t equals = choice.rfind('=');
        const bool forHead =
            equals != std::string::npos && std::ranges::count(needs.heads, choice.substr(0, equals)) > 0;
        needs.labelColumns.push_back(forHead ? choice.substr(equals + 1) : choice);
    }
    needs.clientColumn = study.request.clientColumn;
    needs.reading = study.request.reading;
    return needs;
}

void scaleToUnit(Tensor& rows, int bits, const std::string& path) {
    const auto white = static_cast<float>((1 << bits) - 1);
    if (const auto [least, most] = std::ranges::minmax(rows.values); least < 0 || most > white)
        refuse("{} has values from {:g} to {:g}, which {} bits don't hold.", fileName(path), least, most,
               bits);
    for (float& value : rows.values)
        value /= white;
}

/// Says whether the rows are levels from 0 to 255.
bool settlePreprocessing(Study& study, FeatureSet& set) {
    if (const std::optional<int> bits = study.request.reading.bits) {
        scaleToUnit(set.rows, *bits, study.request.data.front());
        set.storedAsBytes = false;
    }
    Preprocessing& preprocessing = study.classifier.preprocessing;
    const auto [least, most] = std::ranges::minmax(set.rows.values);
    const auto isWhole = [](float value) { return value == std::round(value); };
    if (!preprocessing.bounded)
        return false;
    // Text and archives have no type that says so.
    const bool severalRows = set.rows.shape[0] > 1;
    if (set.storedAsBytes || ((set.fromText || severalRows) && least >= 0 && most > 127 && most <= 255 &&
                              std::ranges::all_of(set.rows.values, isWhole)))
        return true;
    if (least < 0 || most > 1) {
        if (!study.preprocessingIsGuessed() && study.preprocessingOrigin != Study::Origin::Graph)
            refuse("{} has values from {:g} to {:g}, but pixels run from 0 to 1. Choose the preprocessing "
                   "\"none\" to feed it as it is, or say how many bits its levels have (--bits).",
                   fileName(study.request.data.front()), least, most);
        preprocessing = presetNamed("none", study.classifier.input().channels);
        preprocessing.blueFirst = study.request.channels == "bgr";
        study.preprocessingOrigin = Study::Origin::Convention;
    }
    return false;
}

void settleBounds(Study& study, const Tensor& rows) {
    const std::string bounds = lowerCase(trim(study.request.bounds));
    if (bounds.empty() || study.classifier.preprocessing.bounded)
        return;
    const auto width = static_cast<size_t>(rows.shape[1]);
    std::vector<float> lows(width, FLT_MAX);
    std::vector<float> highs(width, -FLT_MAX);
    for (size_t i = 0; i < rows.values.size(); ++i) {
        lows[i % width] = std::min(lows[i % width], rows.values[i]);
        highs[i % width] = std::max(highs[i % width], rows.values[i]);
    }
    if (bounds != "data") {
        const std::vector<std::string> ends = split(bounds, ',');
        const auto end = [&](size_t index, double open) {
            return trim(ends[index]).empty() ? open : parseNumber(ends[index]).value_or(NAN);
        };
        if (ends.size() != 2 || !(end(0, -FLT_MAX) < end(1, FLT_MAX)))
            refuse(
                "The bounds are \"data\", or LOW,HIGH with the lower first and either left open, not \"{}\".",
                bounds);
        const auto low = static_cast<float>(std::max<double>(end(0, -FLT_MAX), -FLT_MAX));
        const auto high = static_cast<float>(std::min<double>(end(1, FLT_MAX), FLT_MAX));
        if (std::ranges::min(lows) < low || std::ranges::max(highs) > high)
            refuse("The samples have values from {:g} to {:g}, outside the bounds {}.",
                   std::ranges::min(lows), std::ranges::max(highs), bounds);
        lows.assign(width, low);
        highs.assign(width, high);
    }
    study.samples.lows = fromModelLayout(lows, study.classifier.input()).pixels;
    study.samples.highs = fromModelLayout(highs, study.classifier.input()).pixels;
}

} // namespace

Dataset openFeatures(Study& study) {
    const std::string& path = study.request.data.front();
    const InputSpec& input = study.classifier.input();
    FeatureSet set = readFeatureSet(path, needsOf(study));
    const bool eightBit = settlePreprocessing(study, set);
    settleBounds(study, set.rows);
    // A row of 64 or 100 features is square by chance.
    const bool flat = std::ranges::max(input.shape) == elementCount(input.shape);
    const bool isNoPicture = (flat && set.fromText) || signalShapeOf(input.shape);
    study.samples.areFeatures = !input.isImage || (isNoPicture && !study.classifier.preprocessing.bounded);
    study.samples.featureNames = std::move(set.featureNames);
    study.samples.allColumns = std::move(set.columnNames);
    return {.source = rowsAsSamples(std::move(set.rows), input, eightBit, path),
            .columns = std::move(set.labels),
            .warnings = std::move(set.warnings),
            .assumptions = std::move(set.assumptions),
            .table = set.table};
}

std::string featureName(const Study& study, size_t index) {
    const std::vector<std::string>& names = study.samples.featureNames;
    const std::optional<SignalShape> signal = signalShapeOf(study.classifier.input().shape);
    if (names.empty() && signal && signal->channels > 1) {
        const size_t step = signal->channelsFirst ? index % signal->steps : index / signal->channels;
        const size_t channel = signal->channelsFirst ? index / signal->steps : index % signal->channels;
        return fmt::format("step {}, channel {}", step + 1, channel + 1);
    }
    return index < names.size() ? names[index] : fmt::format("feature {}", index + 1);
}

void checkBoundsAreUsed(const Study& study) {
    if (!study.request.bounds.empty() && study.samples.lows.empty() && study.samples.size() > 0)
        refuse("Bounds are for features that are read from a table and not kept in 0..1 already.");
}

} // namespace jostle
