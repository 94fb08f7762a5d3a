#include "experiments/evaluation/evaluation.h"

#include "experiments/common/perturber.h"
#include "study/set_runner.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

constexpr size_t usualTopK = 5;

struct Outcome {
    bool scored = false;
    bool right = false;
    double loss = 0;
    int label = 0;
    size_t rank = SIZE_MAX; ///< The true class's place among the answers, from 0.
    size_t wrongLabels = 0;
    bool overflowed = false;
};

Outcome judge(const Head& head, std::span<const float> logits, float label, size_t deepestRank) {
    Outcome outcome{.scored = true, .loss = head.loss(logits, label)};
    if (head.kind == Head::Kind::Regression)
        return outcome;
    outcome.label = static_cast<int>(label);
    const int predicted = head.predictedClass(logits);
    outcome.right = predicted == outcome.label;
    outcome.overflowed = predicted < 0;
    if (head.labelSets) {
        outcome.wrongLabels = head.labelSets->countWrong(logits, outcome.label);
        return outcome;
    }
    const std::vector<int> top = head.ranking(logits, deepestRank);
    if (const auto place = std::ranges::find(top, outcome.label); place != top.end())
        outcome.rank = static_cast<size_t>(place - top.begin());
    return outcome;
}

/// The mean of the accuracies of the classes that occur.
double balancedAccuracy(const std::vector<Outcome>& outcomes) {
    std::map<int, std::pair<double, double>> rightOfAll;
    for (const Outcome& outcome : outcomes) {
        rightOfAll[outcome.label].first += outcome.right ? 1 : 0;
        ++rightOfAll[outcome.label].second;
    }
    double sum = 0;
    for (const auto& [label, counts] : rightOfAll)
        sum += counts.first / counts.second;
    return sum / static_cast<double>(rightOfAll.size());
}

HeadScore summarise(const Head& head, std::vector<Outcome> outcomes, std::vector<size_t> topK) {
    std::erase_if(outcomes, [](const Outcome& outcome) { return !outcome.scored; });
    HeadScore score{.samples = outcomes.size()};
    if (outcomes.empty())
        return score;
    // The sums run in the samples' order, so that threads don't change the result.
    const auto meanOf = [&](const auto& value) {
        double sum = 0;
        for (const Outcome& outcome : outcomes)
            sum += value(outcome);
        return sum / static_cast<double>(outcomes.size());
    };
    score.loss = meanOf([](const Outcome& outcome) { return outcome.loss; });
    if (head.kind == Head::Kind::Regression) {
        score.metrics["mae"] = meanOf([](const Outcome& outcome) { return std::sqrt(outcome.loss); });
        return score;
    }
    score.metrics["accuracy"] = meanOf([](const Outcome& outcome) { return outcome.right ? 1 : 0; });
    if (head.labelSets) {
        const double wrong =
            meanOf([](const Outcome& outcome) { return static_cast<double>(outcome.wrongLabels); });
        score.metrics["label_accuracy"] = 1 - wrong / static_cast<double>(head.width);
        return score;
    }
    score.metrics["balanced_accuracy"] = balancedAccuracy(outcomes);
    if (head.classCount() > usualTopK)
        topK.push_back(usualTopK);
    for (const size_t k : topK)
        score.metrics[fmt::format("top{}_accuracy", k)] =
            meanOf([k](const Outcome& outcome) { return outcome.rank < k ? 1 : 0; });
    return score;
}

} // namespace

Evaluation evaluate(const Study& study, const Control& control, const std::vector<size_t>& topK) {
    size_t deepestRank = usualTopK;
    for (const size_t k : topK)
        deepestRank = std::max(deepestRank, k);
    SetRunner runner(study, control);
    if (!study.isLabelled())
        study.requireClasses();
    const std::vector<Head>& heads = study.classifier.heads;
    std::vector<std::vector<Outcome>> outcomes(heads.size(), std::vector<Outcome>(study.samples.size()));
    runner.forEachSample(study.samples.spreadOrder(), [&](size_t sample, const Session& session, size_t row,
                                                          size_t) {
        for (size_t head = 0; head < heads.size(); ++head) {
            std::optional<float> label = study.samples.label(head, sample);
            if (head == study.headIndex && !label)
                label = runner.referenceClass(sample, session.logits(head, row));
            if (label)
                outcomes[head][sample] = judge(heads[head], session.logits(head, row), *label, deepestRank);
        }
    });

    Evaluation evaluation;
    for (size_t head = 0; head < heads.size(); ++head)
        evaluation.heads.push_back(summarise(heads[head], outcomes[head], topK));
    evaluation.samples = evaluation.heads[study.headIndex].samples;
    evaluation.warnings = runner.finish(
        static_cast<size_t>(std::ranges::count(outcomes[study.headIndex], true, &Outcome::right)),
        evaluation.samples);
    if (const auto count = std::ranges::count(outcomes[study.headIndex], true, &Outcome::overflowed);
        count > 0)
        evaluation.warnings.push_back(overflowWarning(static_cast<size_t>(count)));
    return evaluation;
}

} // namespace jostle
