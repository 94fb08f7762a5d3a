#include "bounds/relaxation.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace jostle {
namespace {

/// This is 16 times the rounding of one float.
constexpr float roundingShare = 0x1p-20F;

/// Returns the share of the summed magnitudes of its terms by which a neuron's input is allowed to be off,
/// for the model's own arithmetic and for that of the bounds. Like terms all round the same way, so it grows
/// with their number.
float slackShareOf(size_t terms) {
    return roundingShare * (1 + static_cast<float>(terms) / 128);
}

/// Beyond this, a coefficient that underflows could hide a term that matters.
bool isTame(float magnitude) {
    return magnitude <= AffineForm::largestMagnitude;
}

/// The sigmoid and tanh, which are convex below 0, concave above it, and symmetric about their value there.
struct SCurve {
    bool isTanh;

    double at(double x) const { return isTanh ? std::tanh(x) : 1 / (1 + std::exp(-x)); }
    double slopeAt(double x) const {
        const double value = at(x);
        return isTanh ? 1 - value * value : value * (1 - value);
    }
};

struct StraightLine {
    double slope;
    double intercept;
};

StraightLine lineAbove(const SCurve& curve, double low, double high) {
    const auto tangent = [&](double x) {
        return StraightLine{curve.slopeAt(x), curve.at(x) - curve.slopeAt(x) * x};
    };
    const auto clearsLowEnd = [&](const StraightLine& line) {
        return line.slope * low + line.intercept >= curve.at(low);
    };
    if (high - low < 1e-6)
        return {0, curve.at(high)};
    if (low >= 0)
        return tangent((low + high) / 2);
    if (high <= 0 || !clearsLowEnd(tangent(high))) {
        const double slope = (curve.at(high) - curve.at(low)) / (high - low);
        return {slope, curve.at(low) - slope * low};
    }
    // The tangent through the low end touches between these two, and the one at `right` always clears that
    // end.
    double left = 0;
    double right = high;
    for (int step = 0; step < 24; ++step) {
        const double middle = (left + right) / 2;
        if (clearsLowEnd(tangent(middle)))
            right = middle;
        else
            left = middle;
    }
    return tangent(right);
}

float roundedDown(double value) {
    const auto nearest = static_cast<float>(value);
    return nearest > value ? std::nextafter(nearest, -INFINITY) : nearest;
}

} // namespace

Relaxation::Relaxation(const LayeredModel& model)
    : model_(model), lows_(model.neuronCount()), highs_(lows_), leansUp_(lows_.size()), outputLows_(lows_),
      outputHighs_(lows_), lines_(lows_.size()), isDead_(lows_.size()) {}

void Relaxation::setOutput(uint32_t neuron, float low, float high) {
    outputLows_[neuron] = low;
    outputHighs_[neuron] = high;
    isDead_[neuron] = low == 0 && high == 0 ? 1 : 0;
}

void Relaxation::start(const Region& region) {
    region_ = &region;
    unstable_.clear();
    for (uint32_t input = 0; input < model_.inputCount(); ++input) {
        const bool isKnown = isTame(std::abs(region.lows[input]) + std::abs(region.highs[input]));
        setOutput(input, isKnown ? region.lows[input] : NAN, region.highs[input]);
        // The reach of a ball in L2 is no sum over the inputs, so each pass adds that by itself.
        lines_[input] = {.lowerIntercept = region.l2Radius ? region.centre[input] : region.lows[input],
                         .upperIntercept = region.l2Radius ? region.centre[input] : region.highs[input]};
    }
}

void Relaxation::boundByIntervals(const LayeredModel::Layer& layer) {
    std::vector<float> centres;
    std::vector<float> radii;
    std::vector<kernels::IntervalProduct> products;
    for (uint32_t place = layer.firstBlock; place < layer.endBlock; ++place) {
        const LayeredModel::Block& block = model_.blocks()[place];
        centres.resize(block.sources.size());
        radii.resize(block.sources.size());
        products.resize(block.count);
        for (size_t i = 0; i < block.sources.size(); ++i) {
            centres[i] = (outputHighs_[block.sources[i]] + outputLows_[block.sources[i]]) / 2;
            radii[i] = (outputHighs_[block.sources[i]] - outputLows_[block.sources[i]]) / 2;
        }
        kernels::multiplyIntervals(block.weights, centres, radii.data(), products);
        for (uint32_t neuron = block.first; const kernels::IntervalProduct& product : products) {
            const float magnitude = product.size + product.radius + model_.biasSizes()[neuron];
            const float slack = slackShareOf(block.sources.size()) * magnitude;
            const float centre = product.centre + model_.biases()[neuron];
            lows_[neuron] = centre - (product.radius + slack);
            highs_[neuron] = centre + (product.radius + slack);
            leansUp_[neuron] = centre > 0 ? 1 : 0;
            // Then nothing is known, and every bound that rests on the neuron becomes NaN.
            if (!isTame(magnitude))
                lows_[neuron] = highs_[neuron] = NAN;
            lines_[neuron] = {
                .lowerSlope = 1, .upperSlope = 1, .slack = std::isnan(lows_[neuron]) ? NAN : slack};
            ++neuron;
        }
    }
}

std::vector<uint32_t> Relaxation::looseNeurons(const LayeredModel::Layer& layer) const {
    using enum LayeredModel::Function;
    std::vector<uint32_t> loose;
    const bool areExact = layer.isSimple || (layer.readsOnlyInput && !region_->l2Radius);
    if (layer.function == Identity || areExact)
        return loose;
    for (uint32_t neuron = layer.first; neuron < layer.end; ++neuron)
        if (layer.function != Relu || (lows_[neuron] < 0 && highs_[neuron] > 0))
            loose.push_back(neuron);
    return loose;
}

void Relaxation::tighten(uint32_t neuron, double low, double high) {
    leansUp_[neuron] = high > -low ? 1 : 0;
    if (low > lows_[neuron])
        lows_[neuron] = roundedDown(low);
    if (high < highs_[neuron])
        highs_[neuron] = -roundedDown(-high);
}

void Relaxation::drawRelu(uint32_t neuron) {
    const float low = lows_[neuron];
    const float high = highs_[neuron];
    kernels::NeuronLines& lines = lines_[neuron];
    setOutput(neuron, std::max(low, 0.0F), std::max(high, 0.0F));
    if (high <= 0) {
        lines.lowerSlope = lines.upperSlope = 0;
    } else if (low < 0) {
        lines.lowerSlope = leansUp_[neuron];
        // The slope is rounded up, so that the chord clears its upper end too.
        lines.upperSlope = std::min(high / (high - low) + roundingShare, 1.0F);
        lines.upperIntercept = -low * lines.upperSlope * (1 + roundingShare);
        lines.slot = static_cast<int32_t>(unstable_.size());
        unstable_.push_back(neuron);
    }
}

void Relaxation::drawCurve(uint32_t neuron, LayeredModel::Function function) {
    const SCurve curve{function == LayeredModel::Function::Tanh};
    const double low = lows_[neuron];
    const double high = highs_[neuron];
    const StraightLine upper = lineAbove(curve, low, high);
    const StraightLine mirrored = lineAbove(curve, -high, -low);
    // This covers the model's approximation of the function, and the rounding of the slopes.
    const double allowance =
        roundingShare * (1 + std::max(upper.slope, mirrored.slope) * std::max(std::abs(low), std::abs(high)));
    kernels::NeuronLines& lines = lines_[neuron];
    lines.upperSlope = static_cast<float>(upper.slope);
    lines.upperIntercept = static_cast<float>(upper.intercept + allowance);
    lines.lowerSlope = static_cast<float>(mirrored.slope);
    lines.lowerIntercept = static_cast<float>(2 * curve.at(0) - mirrored.intercept - allowance);
    setOutput(neuron, static_cast<float>(curve.at(low) - roundingShare),
              static_cast<float>(curve.at(high) + roundingShare));
}

/// The member whose interval has the highest middle stands for the maximum, which is at least its input x. It
/// is at most the larger of x and the others' greatest upper bound, and a chord lies above that.
void Relaxation::drawMaximum(uint32_t first, uint32_t end) {
    uint32_t leader = first;
    for (uint32_t neuron = first; neuron < end; ++neuron)
        if (std::isnan(lows_[neuron]) || lows_[neuron] + highs_[neuron] > lows_[leader] + highs_[leader])
            leader = neuron;
    float rivals = -INFINITY;
    float least = lows_[leader];
    for (uint32_t neuron = first; neuron < end; ++neuron) {
        if (neuron == leader)
            continue;
        rivals = std::max(rivals, highs_[neuron]);
        least = std::max(least, lows_[neuron]);
        lines_[neuron].lowerSlope = lines_[neuron].upperSlope = 0;
        setOutput(neuron, 0, 0);
    }
    const float low = lows_[leader];
    const float high = highs_[leader];
    setOutput(leader, least, std::max(high, rivals));
    if (rivals > low) {
        const float slope = high > rivals ? (high - rivals) / (high - low) : 0;
        lines_[leader].upperSlope = slope;
        lines_[leader].upperIntercept =
            rivals - slope * low + roundingShare * (std::abs(low) + std::abs(high) + std::abs(rivals));
    }
}

void Relaxation::drawLines(const LayeredModel::Layer& layer, Lines lines) {
    using enum LayeredModel::Function;
    for (uint32_t first = layer.first; const uint32_t end : layer.groupEnds)
        drawMaximum(std::exchange(first, end), end);
    for (uint32_t neuron = layer.first; neuron < layer.end; ++neuron) {
        if (layer.function == Identity)
            setOutput(neuron, lows_[neuron], highs_[neuron]);
        else if (layer.function == Relu)
            drawRelu(neuron);
        else if (layer.function != Maximum)
            drawCurve(neuron, layer.function);
        if (lines == Lines::Flat)
            lines_[neuron] = {.lowerIntercept = outputLows_[neuron], .upperIntercept = outputHighs_[neuron]};
    }
    if (lines == Lines::Flat)
        unstable_.clear();
}

} // namespace jostle
