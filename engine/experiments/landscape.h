#pragma once

#include "experiments/progress.h"
#include "experiments/study.h"
#include "noise/noise.h"

namespace jostle {

struct LandscapeRequest {
    std::vector<std::string> tensors; ///< As in `NoiseChoice`.
    double span = 1;                  ///< Steps run from −span to span.
    size_t points = 15;               ///< Along each direction; odd, so that one is the loaded model.
    bool twoDimensions = true;
    uint64_t seed = 0;
    uint64_t trial = 0;
    bool quickStart = false;

    bool operator==(const LandscapeRequest&) const = default;
};

/// The loss around the loaded weights, along random directions.
struct Landscape {
    struct Point {
        double loss;
        double accuracy;
    };

    std::vector<double> steps;
    /// A row for each step along the second direction, or one row. None until it is measured.
    std::vector<std::optional<Point>> points;
    size_t samples = 0;
    double done = 0;
    Warnings warnings;

    bool isEmpty() const { return samples == 0; }
    size_t rows() const { return steps.empty() ? 0 : points.size() / steps.size(); }
};

/// Normal noise in which each filter has the length of the tensor's own, as in Li et al. A tensor with one
/// axis is one filter.
Tensor filterNormalisedDirection(const Tensor& tensor, size_t filterAxis, const RandomKey& key);

Landscape lossLandscape(const Study& study, const LandscapeRequest& request, const Control& control = {},
                        const Observer<Landscape>& observer = {});

} // namespace jostle
