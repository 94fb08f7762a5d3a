#include "kernels/bound_kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/bound_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace jostle::kernels::HWY_NAMESPACE {

using RowTag = hn::CappedTag<float, boundLanes / 2>;
using RowVector = hn::Vec<RowTag>;

HWY_INLINE void addPair(float* row, RowVector first, RowVector second) {
    const RowTag d;
    hn::StoreU(hn::Add(first, hn::LoadU(d, row)), d, row);
    hn::StoreU(hn::Add(second, hn::LoadU(d, row + hn::Lanes(d))), d, row + hn::Lanes(d));
}

/// Two vectors for each of up to six targets fit the registers of AVX2.
template <size_t Count>
HWY_INLINE void addProductsOf(const float* weights, const Member* targets, float* to,
                              std::span<const Member> sources, const float* from) {
    const RowTag d;
    const float* own[Count];
    for (size_t target = 0; target < Count; ++target)
        own[target] = weights + targets[target].offset;
    for (size_t lane = 0; lane < boundLanes; lane += 2 * hn::Lanes(d)) {
        RowVector first[Count];
        RowVector second[Count];
#pragma GCC unroll 6
        for (size_t target = 0; target < Count; ++target)
            first[target] = second[target] = hn::Zero(d);
        for (const Member& source : sources) {
            const float* row = from + source.neuron * boundLanes + lane;
            const RowVector left = hn::LoadU(d, row);
            const RowVector right = hn::LoadU(d, row + hn::Lanes(d));
#pragma GCC unroll 6
            for (size_t target = 0; target < Count; ++target) {
                const RowVector weight = hn::Set(d, own[target][source.offset]);
                first[target] = hn::MulAdd(weight, left, first[target]);
                second[target] = hn::MulAdd(weight, right, second[target]);
            }
        }
#pragma GCC unroll 6
        for (size_t target = 0; target < Count; ++target)
            addPair(to + targets[target].neuron * boundLanes + lane, first[target], second[target]);
    }
}

void addProducts(const float* weights, std::span<const Member> targets, float* to,
                 std::span<const Member> sources, const float* from) {
    size_t done = 0;
    for (; done + 6 <= targets.size(); done += 6)
        addProductsOf<6>(weights, &targets[done], to, sources, from);
    if (done + 4 <= targets.size()) {
        addProductsOf<4>(weights, &targets[done], to, sources, from);
        done += 4;
    }
    if (done + 2 <= targets.size()) {
        addProductsOf<2>(weights, &targets[done], to, sources, from);
        done += 2;
    }
    if (done < targets.size())
        addProductsOf<1>(weights, &targets[done], to, sources, from);
}

void fillRows(std::span<const uint32_t> neurons, const float* values, float* rows) {
    const RowTag d;
    for (const uint32_t neuron : neurons) {
        const RowVector value = hn::Set(d, values != nullptr ? values[neuron] : 0);
        for (size_t lane = 0; lane < boundLanes; lane += hn::Lanes(d))
            hn::StoreU(value, d, rows + neuron * boundLanes + lane);
    }
}

struct Line {
    RowVector slope;
    RowVector intercept;
};

/// A lower bound takes the lower line where the coefficient is positive, and else the upper.
HWY_INLINE Line lineFor(RowVector coefficient, const NeuronLines& lines, const Tunable* tunable,
                        size_t lane) {
    const RowTag d;
    const auto takesLower = hn::Ge(coefficient, hn::Zero(d));
    const RowVector lowerSlope =
        tunable != nullptr ? hn::LoadU(d, tunable->parameter + lane) : hn::Set(d, lines.lowerSlope);
    const Line line{
        hn::IfThenElse(takesLower, lowerSlope, hn::Set(d, lines.upperSlope)),
        hn::IfThenElse(takesLower, hn::Set(d, lines.lowerIntercept), hn::Set(d, lines.upperIntercept))};
    if (tunable == nullptr)
        return line;
    const RowVector side = hn::LoadU(d, tunable->side + lane);
    const auto isWhole = hn::Eq(side, hn::Zero(d));
    return {hn::IfThenElse(isWhole, line.slope, hn::Max(side, hn::Zero(d))),
            hn::IfThenElseZero(isWhole, line.intercept)};
}

HWY_INLINE Tunable* tunableOf(const NeuronRows& rows, const NeuronLines& lines) {
    return rows.tunables != nullptr && lines.slot != NeuronLines::fixed ? rows.tunables + lines.slot
                                                                        : nullptr;
}

void relaxRows(const NeuronRows& rows, const float* biases, double* sums) {
    // Short runs are summed as floats, and the runs as doubles, which keeps the rounding small.
    constexpr size_t run = 32;
    const RowTag d;
    for (size_t begin = 0; begin < rows.neurons.size(); begin += run) {
        const auto neurons = rows.neurons.subspan(begin, std::min(run, rows.neurons.size() - begin));
        float partial[boundLanes];
        for (size_t lane = 0; lane < boundLanes; lane += hn::Lanes(d)) {
            RowVector sum = hn::Zero(d);
            for (const uint32_t neuron : neurons) {
                const NeuronLines& lines = rows.lines[neuron];
                const Tunable* tunable = tunableOf(rows, lines);
                const RowVector output = hn::LoadU(d, rows.outputs + neuron * boundLanes + lane);
                const Line line = lineFor(output, lines, tunable, lane);
                RowVector input = hn::Mul(output, line.slope);
                if (tunable != nullptr)
                    input = hn::NegMulAdd(hn::LoadU(d, tunable->side + lane),
                                          hn::LoadU(d, tunable->parameter + lane), input);
                hn::StoreU(input, d, rows.work + neuron * boundLanes + lane);
                RowVector own = hn::Mul(output, line.intercept);
                own = hn::MulAdd(input, hn::Set(d, biases[neuron]), own);
                sum = hn::Add(sum, hn::NegMulAdd(hn::Abs(input), hn::Set(d, lines.slack), own));
            }
            hn::StoreU(sum, d, partial + lane);
        }
        for (size_t lane = 0; lane < boundLanes; ++lane)
            sums[lane] += partial[lane];
    }
}

HWY_INLINE void climb(Tunable& tunable, size_t lane, RowVector output, RowVector input,
                      const AdamStep& step) {
    const RowTag d;
    const RowVector side = hn::LoadU(d, tunable.side + lane);
    const auto isWhole = hn::Eq(side, hn::Zero(d));
    const RowVector gradient =
        hn::Mul(input, hn::IfThenElse(isWhole, hn::Max(output, hn::Zero(d)), hn::Neg(side)));
    const RowVector mean = hn::MulAdd(hn::Set(d, step.meanDecay),
                                      hn::Sub(hn::LoadU(d, tunable.mean + lane), gradient), gradient);
    const RowVector squared = hn::Mul(gradient, gradient);
    const RowVector square = hn::MulAdd(hn::Set(d, step.squareDecay),
                                        hn::Sub(hn::LoadU(d, tunable.square + lane), squared), squared);
    hn::StoreU(mean, d, tunable.mean + lane);
    hn::StoreU(square, d, tunable.square + lane);

    const RowVector direction = hn::Div(mean, hn::Sqrt(hn::Add(square, hn::Set(d, 1e-30F))));
    const RowVector rate =
        hn::IfThenElse(isWhole, hn::Set(d, step.slopeRate), hn::Set(d, step.multiplierRate));
    const RowVector moved = hn::MulAdd(rate, direction, hn::LoadU(d, tunable.parameter + lane));
    // The bound holds only for β ≥ 0 and α in 0..1. The comparison also turns NaN into 0.
    const RowVector positive = hn::IfThenElseZero(hn::Gt(moved, hn::Zero(d)), moved);
    hn::StoreU(hn::IfThenElse(isWhole, hn::Min(positive, hn::Set(d, 1)), positive), d,
               tunable.parameter + lane);
}

void followRows(const NeuronRows& rows, const AdamStep* step) {
    const RowTag d;
    for (const uint32_t neuron : rows.neurons) {
        const NeuronLines& lines = rows.lines[neuron];
        Tunable* tunable = tunableOf(rows, lines);
        for (size_t lane = 0; lane < boundLanes; lane += hn::Lanes(d)) {
            float* value = rows.work + neuron * boundLanes + lane;
            const RowVector output = hn::LoadU(d, rows.outputs + neuron * boundLanes + lane);
            const RowVector input = hn::LoadU(d, value);
            const Line line = lineFor(output, lines, tunable, lane);
            hn::StoreU(hn::MulAdd(line.slope, input, line.intercept), d, value);
            if (tunable != nullptr && step != nullptr)
                climb(*tunable, lane, output, input, *step);
        }
    }
}

void multiplyIntervals(const float* weights, std::span<const float> centres, const float* radii,
                       std::span<IntervalProduct> products) {
    const RowTag d;
    const size_t whole = centres.size() / hn::Lanes(d) * hn::Lanes(d);
    for (IntervalProduct& product : products) {
        RowVector centre = hn::Zero(d);
        RowVector radius = hn::Zero(d);
        RowVector size = hn::Zero(d);
        for (size_t i = 0; i < whole; i += hn::Lanes(d)) {
            const RowVector weight = hn::LoadU(d, weights + i);
            const RowVector term = hn::Mul(weight, hn::LoadU(d, &centres[i]));
            centre = hn::Add(centre, term);
            size = hn::Add(size, hn::Abs(term));
            radius = hn::MulAdd(hn::Abs(weight), hn::LoadU(d, radii + i), radius);
        }
        product = {};
        if (whole > 0)
            product = {hn::GetLane(hn::SumOfLanes(d, centre)), hn::GetLane(hn::SumOfLanes(d, radius)),
                       hn::GetLane(hn::SumOfLanes(d, size))};
        for (size_t i = whole; i < centres.size(); ++i) {
            product.centre += weights[i] * centres[i];
            product.radius += std::abs(weights[i]) * radii[i];
            product.size += std::abs(weights[i] * centres[i]);
        }
        weights += centres.size();
    }
}

} // namespace jostle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jostle::kernels {

HWY_EXPORT(addProducts);
void addProducts(const float* weights, std::span<const Member> targets, float* to,
                 std::span<const Member> sources, const float* from) {
    HWY_DYNAMIC_DISPATCH(addProducts)(weights, targets, to, sources, from);
}

HWY_EXPORT(fillRows);
void fillRows(std::span<const uint32_t> neurons, const float* values, float* rows) {
    HWY_DYNAMIC_DISPATCH(fillRows)(neurons, values, rows);
}

HWY_EXPORT(relaxRows);
void relaxRows(const NeuronRows& rows, const float* biases, double* sums) {
    HWY_DYNAMIC_DISPATCH(relaxRows)(rows, biases, sums);
}

HWY_EXPORT(followRows);
void followRows(const NeuronRows& rows, const AdamStep* step) {
    HWY_DYNAMIC_DISPATCH(followRows)(rows, step);
}

HWY_EXPORT(multiplyIntervals);
void multiplyIntervals(const float* weights, std::span<const float> centres, const float* radii,
                       std::span<IntervalProduct> products) {
    HWY_DYNAMIC_DISPATCH(multiplyIntervals)(weights, centres, radii, products);
}

} // namespace jostle::kernels
#endif
