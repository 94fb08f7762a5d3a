#pragma once

#include "experiments/common/attacker.h"
#include "experiments/common/curve.h"

namespace jostle {

/// What one image says about whether the gradients mislead.
struct MaskingEvidence {
    size_t probed = 0;
    size_t queriesWonProbe = 0;
    size_t queriesWon = 0; ///< AutoAttack's Square broke this many after its gradient attacks had failed.
    size_t withoutGradient = 0;

    void add(const MaskingEvidence& other);
};

/// How many images of a curve get a probe.
constexpr size_t probedImages = 100;

/// Sets an attack against the other kind. After a gradient attack it tries random noise at the largest ε that
/// `held`, and after one without gradients it tries PGD and APGD-T at the smallest that `broke`.
bool queriesWinProbe(Attacker& attacker, Attacker::Task task, double held, double broke,
                     const StepHook& onStep);

/// Returns the signs that a finished curve overstates robustness.
Warnings overstatementWarnings(const Study& study, const AttackChoice& attack, const Curve& curve,
                               const MaskingEvidence& evidence);

} // namespace jostle
