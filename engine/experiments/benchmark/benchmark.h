#pragma once

#include "study/study.h"

namespace jostle {

/// Medians, in milliseconds. A gradient is a forward and a backward pass.
struct Timings {
    double forward = 0;
    double gradient = 0;

    /// In a stream of images, each core on its own.
    double forwardPerImage = 0;
    double gradientPerImage = 0;
};

/// Each of the four figures is measured for about `seconds`.
/// `precision` is that of the gradients.
Timings measureSpeed(const Study& study, Precision precision, double seconds, const Control& control = {});

/// Where one core's time goes in one gradient.
std::vector<StepTime> profileGradient(const Study& study, Precision precision);

} // namespace jostle
