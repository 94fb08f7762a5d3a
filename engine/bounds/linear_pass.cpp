#include "bounds/linear_pass.h"

#include "kernels/training_kernels.h"
#include "runtime/memory_plan.h"

#include <algorithm>
#include <cmath>

namespace jostle {

using kernels::boundLanes;

LinearPass::LinearPass(const LayeredModel& model, const Relaxation& relaxation)
    : model_(model), relaxation_(relaxation), stages_(model.layers().size()),
      isVisited_(model.neuronCount()) {
    const size_t count = model.neuronCount() * boundLanes;
    memory_ = allocateBlock(2 * count * sizeof(float));
    const std::span both(reinterpret_cast<float*>(memory_.get()), 2 * count);
    std::ranges::fill(both, 0);
    outputs_ = both.first(count);
    work_ = both.last(count);
}

void LinearPass::visit(uint32_t neuron) {
    if (isVisited_[neuron] != 0)
        return;
    isVisited_[neuron] = 1;
    stages_[model_.layerOf(neuron)].neurons.push_back(neuron);
}

void LinearPass::planProducts(Stage& stage) {
    std::ranges::sort(stage.neurons);
    for (auto next = stage.neurons.begin(); next != stage.neurons.end();) {
        const LayeredModel::Block& block = model_.blocks()[model_.blockOf(*next)];
        const auto width = static_cast<uint32_t>(block.sources.size());
        const size_t begin = members_.size();
        for (; next != stage.neurons.end() && *next < block.first + block.count; ++next) {
            if (relaxation_.isSloped(*next))
                members_.push_back({*next, (*next - block.first) * width});
            if (const int32_t slot = relaxation_.lines()[*next].slot; slot != kernels::NeuronLines::fixed)
                slots_.push_back(static_cast<uint32_t>(slot));
        }
        const size_t middle = members_.size();
        if (middle == begin)
            continue;
        for (uint32_t place = 0; place < width; ++place) {
            if (const uint32_t source = block.sources[place]; !relaxation_.isDead(source)) {
                members_.push_back({source, place});
                visit(source);
            }
        }
        stage.products.push_back({block.weights, begin, middle, members_.size()});
    }
}

void LinearPass::plan(std::span<const uint32_t> neurons) {
    for (Stage& stage : stages_) {
        for (const uint32_t neuron : stage.neurons)
            isVisited_[neuron] = 0;
        stage.neurons.clear();
        stage.products.clear();
    }
    members_.clear();
    slots_.clear();
    top_ = model_.layerOf(neurons.front());
    for (const uint32_t neuron : neurons)
        visit(neuron);
    for (size_t layer = top_; layer > 0; --layer)
        planProducts(stages_[layer]);
}

void LinearPass::aim(std::span<const Difference> differences) {
    differences_.assign(differences.begin(), differences.end());
}

void LinearPass::resetTunables() {
    tunables_.resize(std::max(tunables_.size(), relaxation_.unstable().size()));
    for (const uint32_t slot : slots_) {
        std::ranges::fill(tunables_[slot].side, 0);
        std::ranges::fill(tunables_[slot].parameter,
                          relaxation_.lines()[relaxation_.unstable()[slot]].lowerSlope);
    }
}

std::span<const kernels::Member> LinearPass::members(size_t begin, size_t end) const {
    return std::span(members_).subspan(begin, end - begin);
}

kernels::NeuronRows LinearPass::rowsOf(const Stage& stage, kernels::Tunable* tunables) {
    return {stage.neurons, relaxation_.lines().data(), tunables, outputs_.data(), work_.data()};
}

/// An input that lies on a wall of the box can't lower a bound by going through it, so that coefficient is 0
/// here.
std::array<float, boundLanes> LinearPass::freeCoefficients(uint32_t input) const {
    const Region& region = relaxation_.region();
    const float most = region.lows[input] < region.centre[input] ? INFINITY : 0;
    const float least = region.centre[input] < region.highs[input] ? -INFINITY : 0;
    std::array<float, boundLanes> free{};
    for (size_t lane = 0; lane < boundLanes; ++lane)
        free[lane] = std::min(std::max(coefficient(input, lane), least), most);
    return free;
}

void LinearPass::measureLengths() {
    lengths_.fill(0);
    for (const uint32_t input : plannedInputs()) {
        const std::array free = freeCoefficients(input);
        for (size_t lane = 0; lane < boundLanes; ++lane)
            lengths_[lane] += static_cast<double>(free[lane]) * free[lane];
    }
    for (double& length : lengths_)
        length = std::sqrt(length);
}

LaneBounds LinearPass::backward(kernels::Tunable* tunables) {
    for (size_t layer = 0; layer <= top_; ++layer)
        kernels::fillRows(stages_[layer].neurons, nullptr, outputs_.data());
    for (size_t lane = 0; lane < differences_.size(); ++lane) {
        if (const uint32_t plus = differences_[lane].plus; plus != Difference::none)
            outputs_[plus * boundLanes + lane] += 1;
        if (const uint32_t minus = differences_[lane].minus; minus != Difference::none)
            outputs_[minus * boundLanes + lane] -= 1;
    }
    // The top layer has yet to get its lines, so it passes its coefficients on as they are.
    LaneBounds bounds{};
    for (size_t layer = top_ + 1; layer-- > 0;) {
        kernels::relaxRows(rowsOf(stages_[layer], tunables), model_.biases().data(), bounds.data());
        for (const Product& product : stages_[layer].products)
            kernels::addProducts(product.weights, members(product.middle, product.end), outputs_.data(),
                                 members(product.begin, product.middle), work_.data());
    }
    if (const std::optional<double> radius = relaxation_.region().l2Radius) {
        measureLengths();
        for (size_t lane = 0; lane < boundLanes; ++lane)
            bounds[lane] -= *radius * lengths_[lane];
    }
    // No value is above `largestMagnitude`, so this covers all the coefficients that have underflowed.
    constexpr double underflow = 1e-12;
    for (double& bound : bounds)
        bound = std::isfinite(bound) ? bound - underflow : -INFINITY;
    return bounds;
}

std::vector<float> LinearPass::lowestPoint(size_t lane) const {
    const Region& region = relaxation_.region();
    std::vector<float> point = region.centre;
    for (const uint32_t input : plannedInputs()) {
        const float slope = coefficient(input, lane);
        float value = slope >= 0 ? region.lows[input] : region.highs[input];
        if (region.l2Radius)
            value =
                point[input] - static_cast<float>(*region.l2Radius * slope / std::max(lengths_[lane], 1e-30));
        point[input] = std::clamp(value, region.lows[input], region.highs[input]);
    }
    return point;
}

/// Follows the chosen lines from the point where the bound is lowest, which gives the gradient of the bound.
void LinearPass::forward(const kernels::AdamStep& step) {
    const Region& region = relaxation_.region();
    kernels::followRows(rowsOf(stages_.front(), nullptr), nullptr);
    if (region.l2Radius) {
        std::array<float, boundLanes> reaches{};
        for (size_t lane = 0; lane < boundLanes; ++lane)
            reaches[lane] = static_cast<float>(*region.l2Radius / std::max(lengths_[lane], 1e-30));
        for (const uint32_t input : plannedInputs()) {
            const std::array free = freeCoefficients(input);
            for (size_t lane = 0; lane < boundLanes; ++lane)
                work_[input * boundLanes + lane] -= reaches[lane] * free[lane];
        }
    }
    for (size_t layer = 1; layer < top_; ++layer) {
        const Stage& stage = stages_[layer];
        kernels::fillRows(stage.neurons, model_.biases().data(), work_.data());
        for (const Product& product : stage.products)
            kernels::addProducts(product.weights, members(product.begin, product.middle), work_.data(),
                                 members(product.middle, product.end), work_.data());
        kernels::followRows(rowsOf(stage, tunables_.data()), &step);
    }
}

LaneBounds LinearPass::ascend(const Ascent& ascent, double enough) {
    // Adam's averages decay towards numbers that processors are very slow with.
    const kernels::FlushDenormals flush;
    LaneBounds best = tunedBounds();
    const auto isDone = [&] {
        return std::ranges::all_of(std::span(best).first(differences_.size()),
                                   [enough](double bound) { return bound > enough; });
    };
    for (const uint32_t slot : slots_) {
        std::ranges::fill(tunables_[slot].mean, 0);
        std::ranges::fill(tunables_[slot].square, 0);
    }
    kernels::AdamStep step{ascent.slopeRate, ascent.multiplierRate};
    for (int taken = 0; taken < ascent.steps && !slots_.empty() && !isDone(); ++taken) {
        // The first steps are plain averages, which does the work of Adam's correction for its start.
        const float plain = static_cast<float>(taken) / static_cast<float>(taken + 1);
        step.meanDecay = std::min(plain, 0.6F);
        step.squareDecay = plain;
        forward(step);
        std::ranges::transform(best, tunedBounds(), best.begin(), std::ranges::max);
        step.slopeRate *= ascent.decay;
        step.multiplierRate *= ascent.decay;
    }
    return best;
}

} // namespace jostle
