#pragma once

#include "attacks/ball.h"
#include "experiments/study.h"
#include "noise/noise.h"

namespace jostle {

/// The range in which a slider and its curve show the model breaking.
struct Scale {
    std::vector<double> grid; ///< Round values, about evenly spaced in their logarithm, after a 0.
    double start = 0;         ///< Where a typical image has just broken.

    double smallest() const { return grid[1]; }
    double largest() const { return grid.back(); }
};

struct EpsScales {
    Scale linf;
    Scale l2;

    const Scale& of(Norm norm) const { return norm == Norm::Linf ? linf : l2; }
};

/// Both estimate from a few images, by taking the model as linear. They don't depend on the seed.
/// A noise model with a range of its own keeps that, from its mildest level on.
EpsScales suggestEpsScales(const Study& study, const Control& control = {});
Scale suggestNoiseScale(const Study& study, const NoiseChoice& noise, const Control& control = {});

/// At most `count` values of a grid, evenly picked, with both its ends.
std::vector<double> thinned(const std::vector<double>& grid, size_t count);
/// A few levels for one tensor alone, which bears more noise than all of them together. Without Off.
std::vector<double> levelsForLayers(const NoiseChoice& noise, const Scale& scale);
/// How far a loss landscape should reach, from the scale of Gaussian noise.
double landscapeSpan(const Scale& gaussian);

double roundToDigits(double value, int digits);

/// "8/255" where an L∞ ε is a round number of grey levels, else a decimal.
std::string formatEps(double eps, Norm norm);

} // namespace jostle
