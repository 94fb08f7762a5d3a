#pragma once

#include "attacks/norms/norm.h"
#include "corruptions/corruption.h"
#include "figures/axis.h"
#include "noise/noise.h"

/// The axes of ε, of corruptions and of weight noise, which the sliders and the plots have in common, and the
/// words for noise.
namespace jostle {

Axis epsAxis(const std::vector<double>& values, const Norm* norm);
Axis corruptionAxis(std::vector<double> levels, const LevelScale& scale);
Axis noiseAxis(const std::vector<double>& levels, const LevelUnit& unit);

/// Returns a sentence such as "105,744 weights changed in 4 tensors; signal-to-noise ratio 20.0 dB."
QString describeChange(const WeightChange& change);

/// Returns "10 trials", or "not random".
std::string describeTrials(const NoiseChoice& noise, size_t trials);

} // namespace jostle
