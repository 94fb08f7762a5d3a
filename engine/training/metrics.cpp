#include "training/metrics.h"

#include <algorithm>
#include <cmath>

namespace jostle {

HeadOutcomes::HeadOutcomes(const HeadTask& task, size_t count)
    : task_(task), outcomes_(count),
      scores_(task.has(Metric::Auc) || task.head.labelSets ? count * task.head.width : 0) {}

void HeadOutcomes::record(size_t place, std::span<const float> logits, float label) {
    const Head& head = task_.head;
    Outcome& outcome = outcomes_[place];
    outcome = {.recorded = true, .loss = task_.lossOf(logits, label)};
    if (head.kind == Head::Kind::Regression) {
        outcome.error = std::abs(static_cast<double>(logits[0]) - label);
        return;
    }
    outcome.label = static_cast<int>(label);
    outcome.predicted = head.predictedClass(logits);
    if (task_.has(Metric::Mae))
        outcome.error = std::abs(head.probabilities(logits)[1] - label);
    if (head.labelSets)
        outcome.error = static_cast<double>(head.labelSets->countWrong(logits, outcome.label)) /
                        static_cast<double>(head.width);
    if (task_.has(Metric::TopFive))
        outcome.inTopFive = std::ranges::count(head.ranking(logits, 5), outcome.label) > 0;
    if (scores_.empty() || outcome.predicted < 0)
        return;
    // Logarithms of probabilities keep their order where the probabilities would round to 0 or 1.
    const double total = head.kind == Head::Kind::Softmax ? head.loss(logits, 0) + logits[0] : 0;
    for (size_t i = 0; i < head.width; ++i)
        scores_[place * head.width + i] = static_cast<float>(logits[i] - total);
}

bool HeadOutcomes::isPositive(size_t place, size_t index) const {
    const int label = outcomes_[place].label;
    return task_.head.labelSets ? task_.head.labelSets->has(label, index) : label == static_cast<int>(index);
}

std::vector<ScoreBin> HeadOutcomes::scoresFor(std::span<const size_t> places, size_t index) const {
    const size_t width = task_.head.width;
    std::vector<ScoreBin> bins;
    bins.reserve(places.size());
    for (const size_t place : places) {
        const size_t positives = isPositive(place, index) ? 1 : 0;
        bins.push_back({scores_[place * width + (width == 1 ? 0 : index)], positives, 1 - positives});
    }
    return bins;
}

std::vector<size_t> HeadOutcomes::recordedPlaces(size_t begin, size_t end) const {
    std::vector<size_t> places;
    for (size_t place = begin; place < end; ++place)
        if (outcomes_[place].recorded)
            places.push_back(place);
    return places;
}

void HeadOutcomes::countLabels(size_t place, HeadCounts& counts) const {
    for (size_t label = 0; label < task_.head.width; ++label) {
        const bool says = scores_[place * task_.head.width + label] > 0;
        const bool has = isPositive(place, label);
        counts.classes[label].actual += has ? 1 : 0;
        counts.classes[label].predicted += says ? 1 : 0;
        counts.classes[label].right += says && has ? 1 : 0;
    }
}

HeadCounts HeadOutcomes::countsOf(std::span<const size_t> places) const {
    const Head& head = task_.head;
    const size_t classes = head.labelSets ? head.width : head.classCount();
    HeadCounts counts{.isLoneSigmoid = head.width == 1 && classes == 2,
                      .samples = places.size(),
                      .classes = std::vector<ClassCounts>(classes)};
    for (const Metric metric : task_.metrics)
        counts.metrics.emplace_back(nameOf(metric));
    if (task_.has(Metric::Confusion) && !head.labelSets)
        counts.confusion.resize(classes * classes);
    for (const size_t place : places) {
        const Outcome& outcome = outcomes_[place];
        counts.loss += outcome.loss;
        counts.error += outcome.error;
        if (classes == 0)
            continue;
        const size_t right = outcome.predicted == outcome.label ? 1 : 0;
        counts.right += right;
        counts.inTopFive += outcome.inTopFive ? 1 : 0;
        if (head.labelSets) {
            countLabels(place, counts);
            continue;
        }
        const auto label = static_cast<size_t>(outcome.label);
        ++counts.classes[label].actual;
        counts.classes[label].right += right;
        if (outcome.predicted < 0)
            continue;
        const auto answer = static_cast<size_t>(outcome.predicted);
        ++counts.classes[answer].predicted;
        if (!counts.confusion.empty())
            ++counts.confusion[label * classes + answer];
    }
    return counts;
}

std::vector<float> HeadOutcomes::rightness() const {
    std::vector<float> right(outcomes_.size(), NAN);
    for (size_t place = 0; place < right.size(); ++place)
        if (outcomes_[place].recorded)
            right[place] = outcomes_[place].predicted == outcomes_[place].label ? 1 : 0;
    return right;
}

HeadResult HeadOutcomes::result(size_t begin, size_t end) const {
    const std::vector<size_t> places = recordedPlaces(begin, end);
    const HeadCounts counts = countsOf(places);
    HeadResult result = counts.result();
    if (places.empty() || !task_.has(Metric::Auc))
        return result;
    // The exact bins of all classes at once would take several times the memory of the scores.
    std::vector<double> areas;
    for (size_t index = counts.isLoneSigmoid ? 1 : 0; index < counts.classes.size(); ++index)
        if (counts.classes[index].actual > 0)
            areas.push_back(areaUnderCurve(mergedBins(scoresFor(places, index))));
    result.values[std::string(nameOf(Metric::Auc))] = meanOfDefined(areas);
    return result;
}

HeadCounts HeadOutcomes::countsToPool() const {
    const std::vector<size_t> places = recordedPlaces(0, outcomes_.size());
    HeadCounts counts = countsOf(places);
    if (!task_.has(Metric::Auc))
        return counts;
    // The bins are even up to `smallScore`, and grow with the score from there.
    constexpr double smallScore = 0.01;
    constexpr double fineness = 2048;
    for (size_t index = counts.isLoneSigmoid ? 1 : 0; index < counts.classes.size(); ++index) {
        std::vector<ScoreBin> bins = scoresFor(places, index);
        for (ScoreBin& bin : bins)
            bin.score = std::round(fineness * std::asinh(bin.score / smallScore));
        counts.classes[index].bins = mergedBins(std::move(bins));
    }
    return counts;
}

} // namespace jostle
