#include "experiments/common/masking.h"

#include "io/text.h"

#include <algorithm>

namespace jostle {
namespace {

Warning maskingWarning(const std::string& finding) {
    return {"gradient-masking", finding +
                                    " The gradients are probably misleading, so gradient attacks overstate "
                                    "this model's robustness."};
}

/// The gradient attacks that an attack by queries is held against.
std::vector<const Attack*> gradientRivalsIn(const Norm* norm) {
    if (norm == l0Norm())
        return {&attackNamed("sigma-zero")};
    return {&attackNamed("pgd"), &attackNamed("apgd-t")};
}

std::string titlesOf(const std::vector<const Attack*>& attacks) {
    std::vector<std::string> titles;
    std::ranges::transform(attacks, std::back_inserter(titles), &Attack::title);
    return join(titles, " and ");
}

} // namespace

void MaskingEvidence::add(const MaskingEvidence& other) {
    probed += other.probed;
    queriesWonProbe += other.queriesWonProbe;
    queriesWon += other.queriesWon;
    withoutGradient += other.withoutGradient;
}

bool queriesWinProbe(Attacker& attacker, Attacker::Task task, double held, double broke,
                     const StepHook& onStep) {
    const bool hadGradient = attackNamed(task.attack.name).usesGradient;
    const auto breaks = [&](const std::string& name, double eps) {
        task.attack = {name, task.attack.norm};
        attacker.begin(task);
        return attacker.breaksAt(eps, onStep);
    };
    if (hadGradient)
        return held > 0 && breaks("random", held);
    return std::isfinite(broke) &&
           std::ranges::none_of(gradientRivalsIn(task.attack.norm),
                                [&](const Attack* rival) { return breaks(rival->name, broke); });
}

Warnings overstatementWarnings(const Study& study, const AttackChoice& attack, const Curve& curve,
                               const MaskingEvidence& evidence) {
    Warnings warnings;
    const Attack& kind = attackNamed(attack.name);
    if (evidence.withoutGradient > 0)
        warnings.push_back(zeroGradientWarning(counted(evidence.withoutGradient, study.samples.noun())));

    // More than 0.2% of the set, as in AutoAttack's own check; a twentieth of the probed images.
    if (500 * evidence.queriesWon > curve.samples)
        warnings.push_back(maskingWarning(fmt::format("Square broke {} that the gradient attacks could not.",
                                                      counted(evidence.queriesWon, study.samples.noun()))));
    else if (evidence.queriesWonProbe > 0 && 20 * evidence.queriesWonProbe >= evidence.probed)
        warnings.push_back(maskingWarning(fmt::format(
            "{} broke {} of {} at an ε where {} could not.", kind.usesGradient ? "Random noise" : kind.title,
            evidence.queriesWonProbe, counted(evidence.probed, study.samples.noun()),
            kind.usesGradient ? kind.title : titlesOf(gradientRivalsIn(attack.norm)))));

    // From here on, every image can be turned into the same grey one.
    const double huge = attack.norm->length(std::vector(study.classifier.input().count(), 0.5F));
    const double chance = 1 / static_cast<double>(study.head().classCount());
    const auto suspect = std::ranges::find_if(
        curve.points, [&](const CurvePoint& point) { return point.x >= huge && point.band.low > chance; });
    if (suspect != curve.points.end() && study.classifier.preprocessing.bounded && !attack.allHeads)
        warnings.push_back(
            {"robust-at-huge-eps",
             fmt::format("{:.0f}% of the images hold at ε = {}, which is enough to turn any image "
                         "grey. The attack is failing, so the curve overstates robustness.",
                         100 * suspect->value, attack.norm->format(suspect->x))});
    return warnings;
}

} // namespace jostle
