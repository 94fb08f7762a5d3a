#include "kernels/sparse_kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sparse_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace jostle::kernels::HWY_NAMESPACE {

template <class Tag>
HWY_INLINE auto loadLimit(Tag d, std::span<const float> each, float shared, size_t i) {
    return each.empty() ? hn::Set(d, shared) : hn::LoadU(d, each.data() + i);
}

template <class Tag, class Vector>
HWY_INLINE Vector shrunk(Tag d, Vector value, Vector threshold) {
    return hn::CopySign(hn::Max(hn::Sub(hn::Abs(value), threshold), hn::Zero(d)), value);
}

double sumOfGaps(const float* first, const float* second, size_t count) {
    return sumOfTerms(count, [=](auto d, size_t i) HWY_ATTR {
        return hn::Abs(hn::Sub(hn::LoadU(d, first + i), hn::LoadU(d, second + i)));
    });
}

float largestMagnitude(const float* values, size_t count) {
    const Full d;
    auto lanes = hn::Zero(d);
    size_t i = 0;
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d))
        lanes = hn::Max(lanes, hn::Abs(hn::LoadU(d, values + i)));
    float largest = hn::GetLane(hn::MaxOfLanes(d, lanes));
    for (; i < count; ++i)
        largest = std::max(largest, std::abs(values[i]));
    return largest;
}

PartialSum sumAbove(const float* keys, const float* amounts, float threshold, size_t count) {
    size_t above = 0;
    const double sum = sumOfTerms(count, [=, &above](auto d, size_t i) HWY_ATTR {
        const auto isAbove = hn::Gt(hn::Abs(hn::LoadU(d, keys + i)), hn::Set(d, threshold));
        above += hn::CountTrue(d, isAbove);
        return hn::IfThenElseZero(isAbove, hn::LoadU(d, amounts + i));
    });
    return {sum, above};
}

void dropUpTo(const float* keys, float* amounts, float low, float high, std::vector<size_t>& places,
              size_t count) {
    forLanes(count, [=, &places](auto d, size_t i) HWY_ATTR {
        const auto key = hn::Abs(hn::LoadU(d, keys + i));
        const auto isKept = hn::Gt(key, hn::Set(d, low));
        hn::StoreU(hn::IfThenElseZero(isKept, hn::LoadU(d, amounts + i)), d, amounts + i);
        if (hn::AllFalse(d, hn::And(isKept, hn::Le(key, hn::Set(d, high)))))
            return;
        for (size_t place = i; place < i + hn::Lanes(d); ++place)
            if (std::abs(keys[place]) > low && std::abs(keys[place]) <= high)
                places.push_back(place);
    });
}

PartialSum softThreshold(const float* point, const float* centre, float threshold, const Limits& limits,
                         float* out, size_t count) {
    size_t free = 0;
    const double sum = sumOfTerms(count, [=, &free](auto d, size_t i) HWY_ATTR {
        const auto middle = hn::LoadU(d, centre + i);
        const auto change = shrunk(d, hn::Sub(hn::LoadU(d, point + i), middle), hn::Set(d, threshold));
        const auto wanted = hn::Add(middle, change);
        const auto allowed = hn::Min(hn::Max(wanted, loadLimit(d, limits.lows, limits.low, i)),
                                     loadLimit(d, limits.highs, limits.high, i));
        hn::StoreU(allowed, d, out + i);
        free += hn::CountTrue(d, hn::AndNot(hn::Eq(change, hn::Zero(d)), hn::Eq(wanted, allowed)));
        return hn::Abs(hn::Sub(allowed, middle));
    });
    return {sum, free};
}

void hardThreshold(float* values, float threshold, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const auto value = hn::LoadU(d, values + i);
        hn::StoreU(hn::IfThenZeroElse(hn::Lt(hn::Abs(value), hn::Set(d, threshold)), value), d, values + i);
    });
}

void adamSpreads(const float* variance, float correction, float* spreads, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const auto root = hn::Sqrt(hn::Mul(hn::LoadU(d, variance + i), hn::Set(d, correction)));
        hn::StoreU(hn::Add(root, hn::Set(d, 1e-8F)), d, spreads + i);
    });
}

void proximalStep(float* values, const float* targets, const float* spreads, float scale,
                  const float* weights, float threshold, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const auto value = hn::LoadU(d, values + i);
        const auto share = hn::Mul(hn::Set(d, scale), hn::LoadU(d, spreads + i));
        const auto moved = hn::MulAdd(share, hn::Sub(hn::LoadU(d, targets + i), value), value);
        hn::StoreU(shrunk(d, moved, hn::Mul(hn::Set(d, threshold), hn::LoadU(d, weights + i))), d,
                   values + i);
    });
}

void addSlopeOfCount(const float* values, float sigma, float weight, float* slopes, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const auto value = hn::LoadU(d, values + i);
        const auto below = hn::MulAdd(value, value, hn::Set(d, sigma));
        const auto slope = hn::Div(hn::Mul(hn::Set(d, 2 * sigma * weight), value), hn::Mul(below, below));
        hn::StoreU(hn::Add(hn::LoadU(d, slopes + i), slope), d, slopes + i);
    });
}

void roomAlong(const float* point, const float* direction, const Limits& limits, float most, float* room,
               size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const auto at = hn::LoadU(d, point + i);
        const auto way = hn::LoadU(d, direction + i);
        const auto above = hn::Sub(loadLimit(d, limits.highs, limits.high, i), at);
        const auto below = hn::Sub(at, loadLimit(d, limits.lows, limits.low, i));
        const auto ahead = hn::IfThenElse(hn::Gt(way, hn::Zero(d)), above,
                                          hn::IfThenElseZero(hn::Lt(way, hn::Zero(d)), below));
        hn::StoreU(hn::Min(hn::Max(ahead, hn::Zero(d)), hn::Set(d, most)), d, room + i);
    });
}

void moveAlong(float* point, const float* direction, const float* lengths, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const auto move = hn::CopySign(hn::LoadU(d, lengths + i), hn::LoadU(d, direction + i));
        hn::StoreU(hn::Add(hn::LoadU(d, point + i), move), d, point + i);
    });
}

} // namespace jostle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jostle::kernels {

HWY_EXPORT(sumOfGaps);
double sumOfGaps(std::span<const float> first, std::span<const float> second) {
    return HWY_DYNAMIC_DISPATCH(sumOfGaps)(first.data(), second.data(), first.size());
}

HWY_EXPORT(largestMagnitude);
float largestMagnitude(std::span<const float> values) {
    return HWY_DYNAMIC_DISPATCH(largestMagnitude)(values.data(), values.size());
}

HWY_EXPORT(sumAbove);
PartialSum sumAbove(std::span<const float> keys, std::span<const float> amounts, float threshold) {
    return HWY_DYNAMIC_DISPATCH(sumAbove)(keys.data(), amounts.data(), threshold, keys.size());
}

HWY_EXPORT(dropUpTo);
void dropUpTo(std::span<const float> keys, std::span<float> amounts, float low, float high,
              std::vector<size_t>& places) {
    HWY_DYNAMIC_DISPATCH(dropUpTo)(keys.data(), amounts.data(), low, high, places, keys.size());
}

HWY_EXPORT(softThreshold);
PartialSum softThreshold(std::span<const float> point, std::span<const float> centre, float threshold,
                         const Limits& limits, std::span<float> out) {
    return HWY_DYNAMIC_DISPATCH(softThreshold)(point.data(), centre.data(), threshold, limits, out.data(),
                                               out.size());
}

HWY_EXPORT(hardThreshold);
void hardThreshold(std::span<float> values, float threshold) {
    HWY_DYNAMIC_DISPATCH(hardThreshold)(values.data(), threshold, values.size());
}

HWY_EXPORT(adamSpreads);
void adamSpreads(std::span<const float> variance, float correction, std::span<float> spreads) {
    HWY_DYNAMIC_DISPATCH(adamSpreads)(variance.data(), correction, spreads.data(), spreads.size());
}

HWY_EXPORT(proximalStep);
void proximalStep(std::span<float> values, std::span<const float> targets, std::span<const float> spreads,
                  float scale, std::span<const float> weights, float threshold) {
    HWY_DYNAMIC_DISPATCH(proximalStep)(values.data(), targets.data(), spreads.data(), scale, weights.data(),
                                       threshold, values.size());
}

HWY_EXPORT(addSlopeOfCount);
void addSlopeOfCount(std::span<const float> values, float sigma, float weight, std::span<float> slopes) {
    HWY_DYNAMIC_DISPATCH(addSlopeOfCount)(values.data(), sigma, weight, slopes.data(), values.size());
}

HWY_EXPORT(roomAlong);
void roomAlong(std::span<const float> point, std::span<const float> direction, const Limits& limits,
               float most, std::span<float> room) {
    HWY_DYNAMIC_DISPATCH(roomAlong)(point.data(), direction.data(), limits, most, room.data(), room.size());
}

HWY_EXPORT(moveAlong);
void moveAlong(std::span<float> point, std::span<const float> direction, std::span<const float> lengths) {
    HWY_DYNAMIC_DISPATCH(moveAlong)(point.data(), direction.data(), lengths.data(), point.size());
}

} // namespace jostle::kernels
#endif
