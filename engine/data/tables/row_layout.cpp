#include "data/tables/row_layout.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

InputSpec withLayout(InputSpec input, const std::string& layout) {
    input.channelsFirst = layout == "chw";
    return input;
}

Image imageOfRow(const Tensor& rows, int64_t row, const InputSpec& input) {
    const auto first = rows.values.begin() + row * rows.shape[1];
    return fromModelLayout({first, first + rows.shape[1]}, input);
}

/// Sums the differences between neighbouring pixels of the first rows. A picture that is read in the wrong
/// layout is much rougher than the picture itself.
double roughness(const Tensor& rows, const InputSpec& input) {
    constexpr int64_t enough = 32;
    const auto across = static_cast<size_t>(input.channels);
    const size_t down = across * static_cast<size_t>(input.width);
    double sum = 0;
    for (int64_t row = 0; row < std::min(rows.shape[0], enough); ++row) {
        const std::vector<float> pixels = imageOfRow(rows, row, input).pixels;
        for (size_t at = down; at < pixels.size(); ++at)
            sum += std::abs(pixels[at] - pixels[at - across]) + std::abs(pixels[at] - pixels[at - down]);
    }
    return sum;
}

Assumption guessLayout(const Tensor& rows, const InputSpec& input, const std::string& byShape) {
    const std::string own = input.channelsFirst ? "chw" : "hwc";
    const std::string other = input.channelsFirst ? "hwc" : "chw";
    Assumption guess{.name = "data-layout",
                     .value = own,
                     .evidence = "Flat rows usually have the model's own order.",
                     .alternatives = {"chw", "hwc"}};
    if (!byShape.empty()) {
        guess.value = byShape;
        guess.source = Assumption::Source::File;
        guess.evidence = "The array's shape shows it.";
        return guess;
    }
    constexpr double clearly = 0.7;
    const double asOwn = roughness(rows, input);
    const double asOther = roughness(rows, withLayout(input, other));
    if (std::min(asOwn, asOther) < clearly * std::max(asOwn, asOther)) {
        guess.value = asOwn < asOther ? own : other;
        guess.source = Assumption::Source::Evidence;
        guess.evidence = "Read this way, neighbouring pixels are much more alike.";
    }
    return guess;
}

} // namespace

void settleLayout(FeatureSet& set, const TableNeeds& needs, const std::string& byShape) {
    const InputSpec& input = needs.input;
    const std::string& stated = needs.reading.layout;
    // A model that takes flat rows was trained on them as they are.
    const bool takesFlatRows = std::ranges::max(input.shape) == elementCount(input.shape);
    if (input.channels == 1 || (takesFlatRows && stated.empty() && byShape.empty()))
        return;
    if (!stated.empty() && !byShape.empty() && stated != byShape)
        refuse("Its shape is that of the layout {}, not {}.", byShape, stated);
    const Assumption layout = settled(guessLayout(set.rows, input, byShape), stated);
    set.assumptions.push_back(layout);

    const InputSpec stored = withLayout(input, layout.value);
    if (stored == input)
        return;
    if (layout.isGuess())
        set.warnings.push_back(
            {"layout-guessed",
             fmt::format("The rows are read with their channels {}, unlike the model's input. {} "
                         "Say so if that is wrong (--data-layout).",
                         stored.channelsFirst ? "first" : "last", layout.evidence)});
    for (int64_t row = 0; row < set.rows.shape[0]; ++row)
        std::ranges::copy(toModelLayout(imageOfRow(set.rows, row, stored), input).values,
                          set.rows.values.begin() + row * set.rows.shape[1]);
    set.featureNames.clear();
}

} // namespace jostle
