#include "training/head_counts.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

double shareOf(size_t part, size_t whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<size_t>(whole, 1));
}

double metricOfClass(Metric metric, const ClassCounts& counts) {
    if (counts.actual + counts.predicted == 0)
        return NAN;
    switch (metric) {
    case Metric::Precision:
        return shareOf(counts.right, counts.predicted);
    case Metric::Recall:
        return shareOf(counts.right, counts.actual);
    case Metric::F1:
        return shareOf(2 * counts.right, counts.actual + counts.predicted);
    case Metric::BalancedAccuracy:
        return counts.actual == 0 ? NAN : shareOf(counts.right, counts.actual);
    default:
        return areaUnderCurve(counts.bins);
    }
}

} // namespace

double HeadResult::value(std::string_view name) const {
    const auto found = values.find(std::string(name));
    return found == values.end() ? NAN : found->second;
}

std::vector<ScoreBin> mergedBins(std::vector<ScoreBin> bins) {
    std::ranges::sort(bins, {}, &ScoreBin::score);
    std::vector<ScoreBin> merged;
    for (const ScoreBin& bin : bins) {
        if (merged.empty() || merged.back().score != bin.score)
            merged.push_back({.score = bin.score});
        merged.back().positives += bin.positives;
        merged.back().negatives += bin.negatives;
    }
    return merged;
}

double areaUnderCurve(const std::vector<ScoreBin>& bins) {
    // The AUC is the share of pairs in which the positive sample scores higher; a tie counts half.
    double positives = 0;
    double negatives = 0;
    double pairs = 0;
    for (const ScoreBin& bin : bins) {
        pairs += static_cast<double>(bin.positives) * (negatives + static_cast<double>(bin.negatives) / 2);
        positives += static_cast<double>(bin.positives);
        negatives += static_cast<double>(bin.negatives);
    }
    return positives * negatives > 0 ? pairs / (positives * negatives) : NAN;
}

double meanOfDefined(const std::vector<double>& values) {
    double sum = 0;
    double count = 0;
    for (const double value : values) {
        if (!std::isnan(value)) {
            sum += value;
            ++count;
        }
    }
    return count > 0 ? sum / count : NAN;
}

bool HeadCounts::hasLayoutOf(const HeadCounts& other) const {
    return metrics == other.metrics && isLoneSigmoid == other.isLoneSigmoid &&
           classes.size() == other.classes.size() && confusion.size() == other.confusion.size();
}

void HeadCounts::operator+=(const HeadCounts& other) {
    samples += other.samples;
    right += other.right;
    inTopFive += other.inTopFive;
    loss += other.loss;
    error += other.error;
    for (size_t index = 0; index < classes.size(); ++index) {
        ClassCounts& own = classes[index];
        const ClassCounts& added = other.classes[index];
        own.actual += added.actual;
        own.predicted += added.predicted;
        own.right += added.right;
        own.bins.insert(own.bins.end(), added.bins.begin(), added.bins.end());
        own.bins = mergedBins(std::move(own.bins));
    }
    for (size_t cell = 0; cell < confusion.size(); ++cell)
        confusion[cell] += other.confusion[cell];
}

HeadResult HeadCounts::result() const {
    if (samples == 0)
        return {};
    HeadResult result{.samples = samples, .confusion = confusion};
    const auto note = [&](Metric metric, double value) {
        if (const std::string name(nameOf(metric)); std::ranges::count(metrics, name) > 0)
            result.values[name] = value;
    };
    result.values["loss"] = loss / static_cast<double>(samples);
    note(Metric::Mae, error / static_cast<double>(samples));
    if (classes.empty())
        return result;
    result.values["accuracy"] = shareOf(right, samples);
    note(Metric::TopFive, shareOf(inTopFive, samples));
    note(Metric::LabelAccuracy, 1 - error / static_cast<double>(samples));
    for (const Metric metric :
         {Metric::Precision, Metric::Recall, Metric::F1, Metric::Auc, Metric::BalancedAccuracy}) {
        const size_t first = isLoneSigmoid && metric != Metric::BalancedAccuracy ? 1 : 0;
        std::vector<double> byClass;
        for (size_t index = first; index < classes.size(); ++index)
            byClass.push_back(metricOfClass(metric, classes[index]));
        note(metric, meanOfDefined(byClass));
    }
    return result;
}

} // namespace jostle
