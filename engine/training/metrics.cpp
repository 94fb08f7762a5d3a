#include "training/metrics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jostle {

double HeadResult::value(std::string_view name) const {
    const auto found = values.find(std::string(name));
    return found == values.end() ? NAN : found->second;
}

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

void HeadOutcomes::addLabelMetrics(std::span<const size_t> places, HeadResult& result) const {
    const auto count = static_cast<double>(places.size());
    double exact = 0;
    double wrong = 0;
    for (const size_t place : places) {
        exact += outcomes_[place].predicted == outcomes_[place].label ? 1 : 0;
        wrong += outcomes_[place].error;
    }
    result.values["accuracy"] = exact / count;
    if (task_.has(Metric::LabelAccuracy))
        result.values["label_accuracy"] = 1 - wrong / count;

    // Each of the others is a mean over the labels that occur.
    std::map<Metric, std::vector<double>> byLabel{
        {Metric::Precision, {}}, {Metric::Recall, {}}, {Metric::F1, {}}, {Metric::Auc, {}}};
    for (size_t label = 0; label < task_.head.width; ++label) {
        double actual = 0;
        double predicted = 0;
        double right = 0;
        for (const size_t place : places) {
            const bool says = scores_[place * task_.head.width + label] > 0;
            actual += isPositive(place, label) ? 1 : 0;
            predicted += says ? 1 : 0;
            right += says && isPositive(place, label) ? 1 : 0;
        }
        if (actual + predicted == 0)
            continue;
        byLabel[Metric::Precision].push_back(right / std::max(predicted, 1.0));
        byLabel[Metric::Recall].push_back(right / std::max(actual, 1.0));
        byLabel[Metric::F1].push_back(2 * right / (actual + predicted));
        if (task_.has(Metric::Auc) && actual > 0 && actual < count)
            byLabel[Metric::Auc].push_back(areaUnderCurve({places.begin(), places.end()}, label));
    }
    for (const auto& [metric, values] : byLabel)
        if (task_.has(metric))
            result.values[std::string(nameOf(metric))] =
                values.empty()
                    ? NAN
                    : std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double HeadOutcomes::areaUnderCurve(std::vector<size_t> places, size_t positive) const {
    const size_t width = task_.head.width;
    const auto score = [&](size_t place) { return scores_[place * width + (width == 1 ? 0 : positive)]; };
    std::ranges::sort(places, {}, score);
    // The AUC is the share of pairs in which the positive sample scores higher; a tie counts half.
    double positives = 0;
    double negatives = 0;
    double pairs = 0;
    for (size_t begin = 0, end = 0; begin < places.size(); begin = end) {
        double tied = 0;
        for (; end < places.size() && score(places[end]) == score(places[begin]); ++end)
            tied += isPositive(places[end], positive) ? 1 : 0;
        const double others = static_cast<double>(end - begin) - tied;
        pairs += tied * (negatives + others / 2);
        positives += tied;
        negatives += others;
    }
    return positives * negatives > 0 ? pairs / (positives * negatives) : NAN;
}

void HeadOutcomes::addClassMetrics(std::span<const size_t> places, HeadResult& result) const {
    const size_t classes = task_.head.classCount();
    std::vector<double> actual(classes);
    std::vector<double> predicted(classes);
    std::vector<double> right(classes);
    result.confusion.resize(task_.has(Metric::Confusion) ? classes * classes : 0);
    double accuracy = 0;
    for (const size_t place : places) {
        const auto label = static_cast<size_t>(outcomes_[place].label);
        const auto answer = static_cast<size_t>(outcomes_[place].predicted);
        ++actual[label];
        if (outcomes_[place].predicted < 0)
            continue;
        ++predicted[answer];
        right[label] += answer == label ? 1 : 0;
        accuracy += answer == label ? 1 : 0;
        if (!result.confusion.empty())
            ++result.confusion[label * classes + answer];
    }
    result.values["accuracy"] = accuracy / static_cast<double>(places.size());

    if (task_.has(Metric::TopFive))
        result.values["top5_accuracy"] =
            static_cast<double>(
                std::ranges::count_if(places, [&](size_t place) { return outcomes_[place].inTopFive; })) /
            static_cast<double>(places.size());
    if (task_.has(Metric::BalancedAccuracy)) {
        double recalls = 0;
        for (size_t index = 0; index < classes; ++index)
            recalls += right[index] / std::max(actual[index], 1.0);
        const auto absent = static_cast<size_t>(std::ranges::count(actual, 0));
        result.values["balanced_accuracy"] = recalls / static_cast<double>(classes - absent);
    }

    // A lone sigmoid is judged on its positive class; other heads by the mean over the classes that occur.
    const auto add = [&](Metric metric, auto ofClass) {
        if (!task_.has(metric))
            return;
        double sum = 0;
        double count = 0;
        for (size_t index = task_.head.width == 1 ? 1 : 0; index < classes; ++index) {
            if (const double value = actual[index] + predicted[index] > 0 ? ofClass(index) : NAN;
                !std::isnan(value)) {
                sum += value;
                ++count;
            }
        }
        result.values[std::string(nameOf(metric))] = count > 0 ? sum / count : NAN;
    };
    add(Metric::Precision, [&](size_t index) { return right[index] / std::max(predicted[index], 1.0); });
    add(Metric::Recall, [&](size_t index) { return right[index] / std::max(actual[index], 1.0); });
    add(Metric::F1, [&](size_t index) { return 2 * right[index] / (actual[index] + predicted[index]); });
    add(Metric::Auc, [&](size_t index) { return areaUnderCurve({places.begin(), places.end()}, index); });
}

std::vector<float> HeadOutcomes::rightness() const {
    std::vector<float> right(outcomes_.size(), NAN);
    for (size_t place = 0; place < right.size(); ++place)
        if (outcomes_[place].recorded)
            right[place] = outcomes_[place].predicted == outcomes_[place].label ? 1 : 0;
    return right;
}

HeadResult HeadOutcomes::result(size_t begin, size_t end) const {
    std::vector<size_t> places;
    double loss = 0;
    double error = 0;
    for (size_t place = begin; place < end; ++place) {
        if (outcomes_[place].recorded) {
            places.push_back(place);
            loss += outcomes_[place].loss;
            error += outcomes_[place].error;
        }
    }
    HeadResult result{places.size()};
    if (places.empty())
        return result;
    result.values["loss"] = loss / static_cast<double>(places.size());
    if (task_.has(Metric::Mae))
        result.values["mae"] = error / static_cast<double>(places.size());
    if (task_.head.labelSets)
        addLabelMetrics(places, result);
    else if (task_.head.classCount() > 0)
        addClassMetrics(places, result);
    return result;
}

} // namespace jostle
