#include "experiments/evaluation/evaluation.h"

#include "study/set_runner.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

struct Outcome {
    bool scored = false;
    bool right = false;
    bool inTopFive = false;
    double loss = 0;
};

Outcome judge(const Head& head, std::span<const float> logits, float label) {
    const std::vector<int> top = head.ranking(logits, 5);
    const auto place = std::ranges::find(top, static_cast<int>(std::clamp(label, -1.0F, 1e9F)));
    return {true, place != top.end() && place == top.begin(), place != top.end(), head.loss(logits, label)};
}

/// Sums in the samples' order, so that threads don't change the result.
HeadScore summarise(const Head& head, const std::vector<Outcome>& outcomes) {
    HeadScore score;
    for (const Outcome& outcome : outcomes) {
        if (!outcome.scored)
            continue;
        ++score.samples;
        score.loss += outcome.loss;
        if (head.kind == Head::Kind::Regression)
            score.metrics["mae"] += std::sqrt(outcome.loss);
        else
            score.metrics["accuracy"] += outcome.right ? 1 : 0;
        if (head.classCount() > 5)
            score.metrics["top5_accuracy"] += outcome.inTopFive ? 1 : 0;
    }
    score.loss /= static_cast<double>(std::max<size_t>(score.samples, 1));
    for (auto& [name, total] : score.metrics)
        total /= static_cast<double>(score.samples);
    return score;
}

} // namespace

Evaluation evaluate(const Study& study, const Control& control) {
    SetRunner runner(study, control);
    if (!study.isLabelled())
        study.requireClasses();
    const std::vector<Head>& heads = study.classifier.heads;
    std::vector<std::vector<Outcome>> outcomes(heads.size(), std::vector<Outcome>(study.samples.size()));
    runner.forEachSample(
        study.samples.spreadOrder(), [&](size_t sample, const Session& session, size_t row, size_t) {
            for (size_t head = 0; head < heads.size(); ++head) {
                std::optional<float> label = study.samples.label(head, sample);
                if (head == study.headIndex && !label)
                    label = runner.referenceClass(sample, session.logits(head, row));
                if (label)
                    outcomes[head][sample] = judge(heads[head], session.logits(head, row), *label);
            }
        });

    Evaluation evaluation;
    for (size_t head = 0; head < heads.size(); ++head)
        evaluation.heads.push_back(summarise(heads[head], outcomes[head]));
    evaluation.samples = evaluation.heads[study.headIndex].samples;
    evaluation.warnings = runner.finish(
        static_cast<size_t>(std::ranges::count(outcomes[study.headIndex], true, &Outcome::right)),
        evaluation.samples);
    return evaluation;
}

} // namespace jostle
