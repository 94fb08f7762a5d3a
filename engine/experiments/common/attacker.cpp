#include "experiments/common/attacker.h"

#include "io/files.h"

#include <algorithm>

namespace jostle {

Goal goalFor(const Study& study, size_t sample, const Prediction& clean, bool allHeads,
             std::optional<int> label, std::optional<int> target) {
    const std::vector<Head>& heads = study.classifier.heads;
    const auto labelOf = [&](size_t head) {
        const std::optional<float> stated = study.samples.label(head, sample);
        return stated ? static_cast<int>(*stated) : study.ownAnswer(sample, head, clean[head]);
    };
    Aim chosen{study.headIndex, label ? *label : labelOf(study.headIndex), target};
    if (target == leastLikelyClass) {
        std::vector<int> ranking = study.head().ranking(clean[chosen.head], SIZE_MAX);
        std::erase(ranking, chosen.label);
        if (study.head().labelSets)
            std::erase(ranking, LabelSets::anyOther);
        chosen.target = ranking.empty() ? 0 : ranking.back();
    }
    Goal goal{{chosen}};
    for (size_t head = 0; head < heads.size() && allHeads; ++head)
        if (head != chosen.head && heads[head].classCount() > 0 && !heads[head].isEmbedding)
            goal.aims.push_back({head, labelOf(head), {}});
    for (Aim& aim : goal.aims)
        aim.logitScale = scaleOfLogits(clean[aim.head]);
    return goal;
}

RandomKey attackKey(const Study& study, uint64_t seed, size_t sample) {
    return RandomKey(seed).with("attack").with(fileName(study.samples.name(sample)));
}

Box boxOf(const Study& study) {
    return study.samples.lows.empty() ? Box(study.classifier.preprocessing.bounded)
                                      : Box(study.samples.lows, study.samples.highs);
}

Attacker::Attacker(const Study& study, int threads, Precision precision)
    : study_(study), precision_(precision),
      gradient_(study.classifier, {.inputGradient = true, .threads = threads, .precision = precision}),
      judge_(study.classifier, {.threads = threads}) {}

void Attacker::setWeights(const WeightSet& weights, bool catchOverflow) {
    gradient_.setWeights(weights);
    judge_.setWeights(weights, catchOverflow);
}

Search& Attacker::begin(Task task) {
    search_.reset();
    original_ = std::move(task.original);
    box_ = boxOf(study_);
    if (!task.mask.empty())
        box_.pinOutside(task.mask, original_->pixels);
    const Attack& attack = attackNamed(task.attack.name);
    // Else a search would settle for a success that only bf16's rounding has made.
    const bool refereed =
        precision_ != Precision::Fp32 && (task.stopAtSuccess || attack.kind == Attack::Kind::MinimumNorm);
    victim_.emplace(
        Victim::Setup{study_.classifier.heads, task.goal, gradient_, judge_, box_, refereed, task.lens});
    search_ = attack.start({*victim_, *original_, box_, task.attack.norm, task.attack.allSettings(), task.key,
                            task.stopAtSuccess});
    return *search_;
}

bool Attacker::breaksAt(double eps, const StepHook& onStep) {
    result_.resize(original_->pixels.size());
    search_->run(eps, result_, onStep);
    return victim_->query(result_).success;
}

Warning zeroGradientWarning(const std::string& where) {
    return {"zero-gradient", fmt::format("The gradient is zero or not finite on {}. The attack is blind "
                                         "there, so the model may be less robust than it looks.",
                                         where)};
}

Warnings adaptationWarnings(const Study& study, const AttackChoice& attack) {
    Warnings warnings;
    if (attackNamed(attack.name).usesDlr && study.head().classCount() < fewestClassesForDlr)
        warnings.push_back(
            {"dlr-fallback",
             fmt::format("The DLR loss needs {} classes and this head has {}, so APGD-T uses the "
                         "margin instead.",
                         fewestClassesForDlr, study.head().classCount())});
    if (usablePrecision(attack.precision) != attack.precision)
        warnings.push_back({"precision-unavailable", "This processor has no bf16, so fp32 is used."});
    return warnings;
}

} // namespace jostle
