#pragma once

#include "attacks/norms/ball.h"
#include "io/rounding.h"
#include "noise/noise.h"
#include "study/study.h"

namespace jostle {

/// The range in which a slider and its curve show the model breaking.
struct Scale {
    std::vector<double> grid; ///< After a 0 come round values, about evenly spaced in their logarithm.
    double start = 0;         ///< A typical image has just broken here.

    double smallest() const { return grid[1]; }
    double largest() const { return grid.back(); }
};

/// A scale for each norm.
struct EpsScales {
    std::map<const Norm*, Scale> byNorm;

    const Scale& of(const Norm* norm) const { return byNorm.at(norm); }
};

/// Both estimate from a few images, by taking the model as linear. They don't depend on the seed.
/// A noise model with a range of its own keeps that, from its mildest level on.
EpsScales suggestEpsScales(const Study& study, const Control& control = {});
Scale suggestNoiseScale(const Study& study, const NoiseChoice& noise, const Control& control = {});

/// Cuts each gap of a grid into this many steps, evenly in the logarithm.
std::vector<double> refined(const std::vector<double>& grid, const Norm* norm, int steps);

/// Returns at most `count` values of a grid, evenly picked, with both its ends.
std::vector<double> thinned(const std::vector<double>& grid, size_t count);
} // namespace jostle
