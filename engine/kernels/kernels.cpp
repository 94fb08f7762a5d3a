#include "kernels/kernels.h"

#include "core/environment.h"

#include <algorithm>
#include <cmath>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace jostle::kernels::HWY_NAMESPACE {

template <Binary Op, class Tag, class Vector>
HWY_INLINE Vector apply(Tag tag, Vector a, Vector b) {
    if constexpr (Op == Binary::Add)
        return hn::Add(a, b);
    else if constexpr (Op == Binary::Subtract)
        return hn::Sub(a, b);
    else if constexpr (Op == Binary::Multiply)
        return hn::Mul(a, b);
    else if constexpr (Op == Binary::Divide)
        return hn::Div(a, b);
    else if constexpr (Op == Binary::Maximum)
        return hn::Max(a, b);
    else if constexpr (Op == Binary::Minimum)
        return hn::Min(a, b);
    else
        return hn::IfThenElseZero(hn::Eq(a, b), hn::Set(tag, 1.0F));
}

template <Binary Op>
void binaryRow(Row first, Row second, float* out, size_t count) {
    const float* a = first.data;
    const float* b = second.data;
    if (first.stride == 1 && second.stride == 1) {
        forLanes(count, [=](auto d, size_t i) HWY_ATTR {
            hn::StoreU(apply<Op>(d, hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
        });
    } else if (first.stride == 1 && second.stride == 0) {
        forLanes(count, [=, value = *b](auto d, size_t i) HWY_ATTR {
            hn::StoreU(apply<Op>(d, hn::LoadU(d, a + i), hn::Set(d, value)), d, out + i);
        });
    } else if (first.stride == 0 && second.stride == 1) {
        forLanes(count, [=, value = *a](auto d, size_t i) HWY_ATTR {
            hn::StoreU(apply<Op>(d, hn::Set(d, value), hn::LoadU(d, b + i)), d, out + i);
        });
    } else {
        const hn::CappedTag<float, 1> d;
        for (int64_t i = 0; i < static_cast<int64_t>(count); ++i)
            out[i] =
                hn::GetLane(apply<Op>(d, hn::Set(d, a[i * first.stride]), hn::Set(d, b[i * second.stride])));
    }
}

void binary(Binary op, Row first, Row second, float* out, size_t count) {
    static constexpr decltype(&binaryRow<Binary::Add>) rows[] = {
        binaryRow<Binary::Add>,    binaryRow<Binary::Subtract>, binaryRow<Binary::Multiply>,
        binaryRow<Binary::Divide>, binaryRow<Binary::Maximum>,  binaryRow<Binary::Minimum>,
        binaryRow<Binary::Equal>};
    rows[static_cast<size_t>(op)](first, second, out, count);
}

float reduce(Binary op, const float* row, size_t count, float start) {
    const Full d;
    const bool sum = op == Binary::Add;
    auto lanes = hn::Set(d, sum ? 0.0F : start);
    size_t i = 0;
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d))
        lanes = sum ? hn::Add(lanes, hn::LoadU(d, row + i)) : hn::Max(lanes, hn::LoadU(d, row + i));
    float result =
        sum ? start + hn::GetLane(hn::SumOfLanes(d, lanes)) : hn::GetLane(hn::MaxOfLanes(d, lanes));
    for (; i < count; ++i)
        result = sum ? result + row[i] : std::max(result, row[i]);
    return result;
}

void multiplyAdd(const float* x, const float* scale, const float* shift, float* out, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        hn::StoreU(hn::MulAdd(hn::LoadU(d, x + i), hn::LoadU(d, scale + i), hn::LoadU(d, shift + i)), d,
                   out + i);
    });
}

void addScaled(const float* x, float factor, const float* direction, float* out, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        hn::StoreU(hn::MulAdd(hn::LoadU(d, direction + i), hn::Set(d, factor), hn::LoadU(d, x + i)), d,
                   out + i);
    });
}

void stepBySign(float* point, const float* gradient, float step, const float* centre, float radius, float low,
                float high, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const auto slope = hn::LoadU(d, gradient + i);
        const auto move =
            hn::IfThenElseZero(hn::Gt(hn::Abs(slope), hn::Zero(d)), hn::CopySign(hn::Set(d, step), slope));
        const auto middle = hn::LoadU(d, centre + i);
        const auto least = hn::Max(hn::Sub(middle, hn::Set(d, radius)), hn::Set(d, low));
        const auto most = hn::Min(hn::Add(middle, hn::Set(d, radius)), hn::Set(d, high));
        hn::StoreU(hn::Min(hn::Max(hn::Add(hn::LoadU(d, point + i), move), least), most), d, point + i);
    });
}

void clamp(float* values, float low, float high, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        hn::StoreU(hn::Min(hn::Max(hn::LoadU(d, values + i), hn::Set(d, low)), hn::Set(d, high)), d,
                   values + i);
    });
}

void hyperbolicTangent(const float* values, float* out, size_t count) {
    forLanes(count, [=](auto d, size_t i)
                        HWY_ATTR { hn::StoreU(hn::Tanh(d, hn::LoadU(d, values + i)), d, out + i); });
}

void errorFunction(const float* values, float* out, size_t count) {
    // Abramowitz and Stegun's formula 7.1.26.
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const auto one = hn::Set(d, 1.0F);
        const auto x = hn::LoadU(d, values + i);
        const auto size = hn::Min(hn::Set(d, 6.0F), hn::Abs(x));
        const auto t = hn::Div(one, hn::MulAdd(hn::Set(d, 0.3275911F), size, one));
        auto sum = hn::Zero(d);
        for (const float term : {1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F})
            sum = hn::Mul(hn::Add(sum, hn::Set(d, term)), t);
        hn::StoreU(hn::CopySign(hn::NegMulAdd(sum, hn::Exp(d, hn::Neg(hn::Mul(size, size))), one), x), d,
                   out + i);
    });
}

void roundToEven(const float* values, float* out, size_t count) {
    forLanes(count,
             [=](auto d, size_t i) HWY_ATTR { hn::StoreU(hn::Round(hn::LoadU(d, values + i)), d, out + i); });
}

void adamStep(float* parameters, const float* gradient, float* mean, float* variance, float rate,
              float correction, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const auto slope = hn::LoadU(d, gradient + i);
        const auto first =
            hn::MulAdd(hn::Set(d, 0.9F), hn::LoadU(d, mean + i), hn::Mul(hn::Set(d, 0.1F), slope));
        const auto second = hn::MulAdd(hn::Set(d, 0.999F), hn::LoadU(d, variance + i),
                                       hn::Mul(hn::Set(d, 0.001F), hn::Mul(slope, slope)));
        const auto spread = hn::Add(hn::Sqrt(hn::Mul(second, hn::Set(d, correction))), hn::Set(d, 1e-8F));
        hn::StoreU(first, d, mean + i);
        hn::StoreU(second, d, variance + i);
        hn::StoreU(hn::NegMulAdd(hn::Set(d, rate), hn::Div(first, spread), hn::LoadU(d, parameters + i)), d,
                   parameters + i);
    });
}

double sumOfSquares(const float* values, size_t count) {
    double total = 0;
    size_t i = 0;
#if HWY_HAVE_FLOAT64
    // The sum is in double, since the squares of small gradients underflow a float.
    const hn::ScalableTag<double> wide;
    const hn::Rebind<float, decltype(wide)> narrow;
    auto lanes = hn::Zero(wide);
    for (; i + hn::Lanes(wide) <= count; i += hn::Lanes(wide)) {
        const auto value = hn::PromoteTo(wide, hn::LoadU(narrow, values + i));
        lanes = hn::MulAdd(value, value, lanes);
    }
    total = hn::GetLane(hn::SumOfLanes(wide, lanes));
#endif
    for (; i < count; ++i)
        total += static_cast<double>(values[i]) * values[i];
    return total;
}

double sumOfMagnitudes(const float* values, size_t count) {
    return sumOfTerms(count, [=](auto d, size_t i) HWY_ATTR { return hn::Abs(hn::LoadU(d, values + i)); });
}

double dot(const float* first, const float* second, size_t count) {
    return sumOfTerms(count, [=](auto d, size_t i) HWY_ATTR {
        return hn::Mul(hn::LoadU(d, first + i), hn::LoadU(d, second + i));
    });
}

Climb climb(const float* point, const float* normal, bool bySign, float length, const float* lows,
            const float* highs, float* move, size_t count) {
    const double slope = sumOfTerms(count, [=](auto d, size_t i) HWY_ATTR {
        const auto w = hn::LoadU(d, normal + i);
        const auto direction =
            bySign ? hn::IfThenZeroElse(hn::Eq(w, hn::Zero(d)), hn::CopySign(hn::Set(d, 1.0F), w)) : w;
        const auto at = hn::LoadU(d, point + i);
        const auto wanted = hn::Mul(direction, hn::Set(d, length));
        const auto allowed = hn::Min(hn::Max(wanted, hn::Sub(hn::LoadU(d, lows + i), at)),
                                     hn::Sub(hn::LoadU(d, highs + i), at));
        hn::StoreU(allowed, d, move + i);
        return hn::IfThenElseZero(hn::Eq(wanted, allowed), hn::Mul(w, direction));
    });
    return {dot(normal, move, count), slope};
}

Difference difference(const float* first, const float* second, size_t count) {
    const Full d;
    // Summed in floats over short blocks, and in double across them.
    constexpr size_t block = 1024;
    Difference result;
    size_t i = 0;
    while (i + hn::Lanes(d) <= count) {
        auto squares = hn::Zero(d);
        auto largest = hn::Zero(d);
        for (const size_t end = std::min(i + block, count); i + hn::Lanes(d) <= end; i += hn::Lanes(d)) {
            const auto gap = hn::Abs(hn::Sub(hn::LoadU(d, first + i), hn::LoadU(d, second + i)));
            squares = hn::MulAdd(gap, gap, squares);
            largest = hn::Max(largest, gap);
            result.count += hn::CountTrue(d, hn::Not(hn::Eq(gap, hn::Zero(d))));
        }
        result.sumOfSquares += hn::GetLane(hn::SumOfLanes(d, squares));
        result.largest = std::max<double>(result.largest, hn::GetLane(hn::MaxOfLanes(d, largest)));
    }
    for (; i < count; ++i) {
        const double gap = std::abs(first[i] - second[i]);
        result.sumOfSquares += gap * gap;
        result.largest = std::max(result.largest, gap);
        result.count += gap != 0 ? 1 : 0;
    }
    return result;
}

void fromLevels(const uint8_t* levels, float* values, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const auto whole = hn::PromoteTo(hn::Rebind<int32_t, decltype(d)>(),
                                         hn::LoadU(hn::Rebind<uint8_t, decltype(d)>(), levels + i));
        hn::StoreU(hn::Div(hn::ConvertTo(d, whole), hn::Set(d, 255.0F)), d, values + i);
    });
}

void toLevels(const float* values, uint8_t* levels, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const hn::Rebind<uint8_t, decltype(d)> bytes;
        const auto scaled = hn::MulAdd(hn::LoadU(d, values + i), hn::Set(d, 255.0F), hn::Set(d, 0.5F));
        const auto bounded = hn::Min(hn::Max(scaled, hn::Zero(d)), hn::Set(d, 255.0F));
        hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(hn::Rebind<int32_t, decltype(d)>(), bounded)), bytes,
                   levels + i);
    });
}

// A mask has whole bytes for each full vector, then a byte for each value left over.
size_t maskBytes(size_t count) {
    const size_t lanes = hn::Lanes(Full());
    return count / lanes * ((lanes + 7) / 8) + count % lanes;
}

void storeMask(const float* values, float low, float high, uint8_t* mask, size_t count) {
    const Full d;
    size_t i = 0;
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
        const auto value = hn::LoadU(d, values + i);
        mask += hn::StoreMaskBits(d, hn::And(hn::Gt(value, hn::Set(d, low)), hn::Lt(value, hn::Set(d, high))),
                                  mask);
    }
    for (; i < count; ++i)
        *mask++ = values[i] > low && values[i] < high ? 1 : 0;
}

void applyMask(const float* values, const uint8_t* mask, float* out, size_t count) {
    const Full d;
    size_t i = 0;
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d), mask += (hn::Lanes(d) + 7) / 8)
        hn::StoreU(hn::IfThenElseZero(hn::LoadMaskBits(d, mask), hn::LoadU(d, values + i)), d, out + i);
    for (; i < count; ++i)
        out[i] = *mask++ != 0 ? values[i] : 0;
}

} // namespace jostle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jostle::kernels {

namespace {

/// oneDNN's own switch for staying within AVX2 holds for these kernels too.
[[maybe_unused]] const bool limited = [] {
    for (const char* name : {"ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"})
        if (environmentVariable(name) == "AVX2")
            hwy::DisableTargets(HWY_AVX2 - 1); // Better targets have lower bits.
    return true;
}();

} // namespace

HWY_EXPORT(binary);
void binary(Binary op, Row first, Row second, float* out, size_t count) {
    HWY_DYNAMIC_DISPATCH(binary)(op, first, second, out, count);
}

HWY_EXPORT(reduce);
float reduce(Binary op, const float* row, size_t count, float start) {
    return HWY_DYNAMIC_DISPATCH(reduce)(op, row, count, start);
}

HWY_EXPORT(multiplyAdd);
void multiplyAdd(const float* x, const float* scale, const float* shift, float* out, size_t count) {
    HWY_DYNAMIC_DISPATCH(multiplyAdd)(x, scale, shift, out, count);
}

HWY_EXPORT(addScaled);
void addScaled(std::span<const float> x, float factor, std::span<const float> direction,
               std::span<float> out) {
    HWY_DYNAMIC_DISPATCH(addScaled)(x.data(), factor, direction.data(), out.data(), out.size());
}

HWY_EXPORT(stepBySign);
void stepBySign(std::span<float> point, std::span<const float> gradient, float step,
                std::span<const float> centre, float radius, float low, float high) {
    HWY_DYNAMIC_DISPATCH(stepBySign)(point.data(), gradient.data(), step, centre.data(), radius, low, high,
                                     point.size());
}

HWY_EXPORT(clamp);
void clamp(std::span<float> values, float low, float high) {
    HWY_DYNAMIC_DISPATCH(clamp)(values.data(), low, high, values.size());
}

HWY_EXPORT(hyperbolicTangent);
void hyperbolicTangent(std::span<const float> values, std::span<float> out) {
    HWY_DYNAMIC_DISPATCH(hyperbolicTangent)(values.data(), out.data(), out.size());
}

HWY_EXPORT(errorFunction);
void errorFunction(std::span<const float> values, std::span<float> out) {
    HWY_DYNAMIC_DISPATCH(errorFunction)(values.data(), out.data(), out.size());
}

HWY_EXPORT(roundToEven);
void roundToEven(std::span<const float> values, std::span<float> out) {
    HWY_DYNAMIC_DISPATCH(roundToEven)(values.data(), out.data(), out.size());
}

HWY_EXPORT(adamStep);
void adamStep(std::span<float> parameters, std::span<const float> gradient, std::span<float> mean,
              std::span<float> variance, double rate, int step) {
    HWY_DYNAMIC_DISPATCH(adamStep)(parameters.data(), gradient.data(), mean.data(), variance.data(),
                                   static_cast<float>(rate / (1 - std::pow(0.9, step))),
                                   static_cast<float>(1 / (1 - std::pow(0.999, step))), parameters.size());
}

HWY_EXPORT(sumOfSquares);
double sumOfSquares(std::span<const float> values) {
    return HWY_DYNAMIC_DISPATCH(sumOfSquares)(values.data(), values.size());
}

HWY_EXPORT(sumOfMagnitudes);
double sumOfMagnitudes(std::span<const float> values) {
    return HWY_DYNAMIC_DISPATCH(sumOfMagnitudes)(values.data(), values.size());
}

HWY_EXPORT(dot);
double dot(std::span<const float> first, std::span<const float> second) {
    return HWY_DYNAMIC_DISPATCH(dot)(first.data(), second.data(), first.size());
}

HWY_EXPORT(climb);
Climb climb(std::span<const float> point, std::span<const float> normal, bool bySign, float length,
            std::span<const float> lows, std::span<const float> highs, std::span<float> move) {
    return HWY_DYNAMIC_DISPATCH(climb)(point.data(), normal.data(), bySign, length, lows.data(), highs.data(),
                                       move.data(), move.size());
}

HWY_EXPORT(difference);
Difference difference(std::span<const float> first, std::span<const float> second) {
    return HWY_DYNAMIC_DISPATCH(difference)(first.data(), second.data(), first.size());
}

HWY_EXPORT(fromLevels);
void fromLevels(std::span<const uint8_t> levels, std::span<float> values) {
    HWY_DYNAMIC_DISPATCH(fromLevels)(levels.data(), values.data(), values.size());
}

HWY_EXPORT(toLevels);
void toLevels(std::span<const float> values, std::span<uint8_t> levels) {
    HWY_DYNAMIC_DISPATCH(toLevels)(values.data(), levels.data(), levels.size());
}

HWY_EXPORT(maskBytes);
size_t maskBytes(size_t count) {
    return HWY_DYNAMIC_DISPATCH(maskBytes)(count);
}

HWY_EXPORT(storeMask);
void storeMask(const float* values, float low, float high, uint8_t* mask, size_t count) {
    HWY_DYNAMIC_DISPATCH(storeMask)(values, low, high, mask, count);
}

HWY_EXPORT(applyMask);
void applyMask(const float* values, const uint8_t* mask, float* out, size_t count) {
    HWY_DYNAMIC_DISPATCH(applyMask)(values, mask, out, count);
}

} // namespace jostle::kernels
#endif
