#include "figures/sweep_axes.h"

#include "experiments/common/corruption_choice.h"
#include "figures/theme.h"
#include "io/text.h"

#include <fmt/format.h>

#include <cmath>

namespace jostle {

Axis epsAxis(const std::vector<double>& values, const Norm* norm) {
    Axis axis = Axis::through(values, [norm](double eps) { return qt(norm->format(eps)); });
    axis.hasWholeNumbers = norm->countsValues();
    return axis;
}

Axis corruptionAxis(std::vector<double> levels, const LevelScale& scale) {
    Axis axis =
        Axis::through(std::move(levels), [&scale](double level) { return qt(formatLevel(scale, level)); });
    axis.smallest = 0;
    return axis;
}

Axis noiseAxis(const std::vector<double>& levels, const LevelUnit& unit) {
    Axis axis = Axis::through(levels, [&unit](double level) { return qt(unit.format(level)); });
    if (unit.kind == LevelUnit::Kind::Bits) {
        axis.smallest = unit.least;
        axis.largest = unit.most;
        axis.descending = true;
        axis.hasWholeNumbers = true;
    } else if (unit.kind == LevelUnit::Kind::Count) {
        axis.hasWholeNumbers = true;
    } else if (unit.most == 1 && !unit.zeroIsOn()) {
        axis.smallest = 0;
    }
    return axis;
}

QString describeChange(const WeightChange& change) {
    if (change.weights == 0)
        return "No weight changed.";
    return qt(fmt::format(
        "{} changed in {}; {}.", counted(change.weights, "weight"), counted(change.tensors, "tensor"),
        std::isfinite(change.snr()) ? fmt::format("signal-to-noise ratio {:.1f} dB", change.snr())
                                    : "the noise swamps them"));
}

std::string describeTrials(const NoiseChoice& noise, size_t trials) {
    return noise.model().isRandom ? counted(trials, "trial") : "not random";
}

} // namespace jostle
