// Highway includes this once for each instruction set, so the guard toggles.
#if defined(JOSTLE_CORE_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOSTLE_CORE_LANES_INL_H
#undef JOSTLE_CORE_LANES_INL_H
#else
#define JOSTLE_CORE_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

HWY_BEFORE_NAMESPACE();
namespace jostle::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Full = hn::ScalableTag<float>;

/// Calls `body(tag, index)` with ever narrower vectors until `count` is covered.
template <class Body>
HWY_INLINE void forLanes(size_t count, Body body) {
    const Full full;
    const hn::CappedTag<float, 4> four;
    const hn::CappedTag<float, 1> one;
    size_t i = 0;
    for (; i + hn::Lanes(full) <= count; i += hn::Lanes(full))
        body(full, i);
    for (; i + hn::Lanes(four) <= count; i += hn::Lanes(four))
        body(four, i);
    for (; i < count; ++i)
        body(one, i);
}

/// Sums `term(tag, index)` in floats over short blocks, and in double across them.
template <class Term>
HWY_INLINE double sumOfTerms(size_t count, Term term) {
    const Full d;
    constexpr size_t block = 1024;
    double total = 0;
    size_t i = 0;
    while (i + hn::Lanes(d) <= count) {
        auto lanes = hn::Zero(d);
        for (const size_t end = std::min(i + block, count); i + hn::Lanes(d) <= end; i += hn::Lanes(d))
            lanes = hn::Add(lanes, term(d, i));
        total += hn::GetLane(hn::SumOfLanes(d, lanes));
    }
    for (; i < count; ++i)
        total += hn::GetLane(term(hn::CappedTag<float, 1>(), i));
    return total;
}

} // namespace jostle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
