#include "kernels/training_kernels.h"

#include <algorithm>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/training_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace jostle::kernels::HWY_NAMESPACE {

void momentumStep(float* parameters, const float* gradient, float* velocity, float momentum, float rate,
                  size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR {
        const auto speed =
            hn::MulAdd(hn::Set(d, momentum), hn::LoadU(d, velocity + i), hn::LoadU(d, gradient + i));
        hn::StoreU(speed, d, velocity + i);
        hn::StoreU(hn::NegMulAdd(hn::Set(d, rate), speed, hn::LoadU(d, parameters + i)), d, parameters + i);
    });
}

void columnSums(Centred first, Centred second, size_t rows, size_t columns, float* sums, float* products) {
    // Summing in blocks keeps the rounding small, and the rows in cache from one vector to the next.
    constexpr size_t block = 128;
    std::fill_n(sums, columns, 0.0F);
    std::fill_n(products, columns, 0.0F);
    for (size_t begin = 0; begin < rows; begin += block) {
        forLanes(columns, [=](auto d, size_t i) HWY_ATTR {
            const auto firstCentre = hn::LoadU(d, first.centres + i);
            const auto secondCentre = hn::LoadU(d, second.centres + i);
            auto sum = hn::Zero(d);
            auto product = hn::Zero(d);
            for (size_t row = begin; row < std::min(begin + block, rows); ++row) {
                const size_t at = row * columns + i;
                const auto value = hn::Sub(hn::LoadU(d, first.values + at), firstCentre);
                sum = hn::Add(sum, value);
                product = hn::MulAdd(value, hn::Sub(hn::LoadU(d, second.values + at), secondCentre), product);
            }
            hn::StoreU(hn::Add(sum, hn::LoadU(d, sums + i)), d, sums + i);
            hn::StoreU(hn::Add(product, hn::LoadU(d, products + i)), d, products + i);
        });
    }
}

void columnAffine(const float* first, const float* firstScales, Centred second, const float* secondScales,
                  const float* shifts, size_t rows, size_t columns, float* out) {
    for (size_t start = 0; start < rows * columns; start += columns) {
        forLanes(columns, [=](auto d, size_t i) HWY_ATTR {
            const auto centred =
                hn::Sub(hn::LoadU(d, second.values + start + i), hn::LoadU(d, second.centres + i));
            const auto rest = hn::MulAdd(centred, hn::LoadU(d, secondScales + i), hn::LoadU(d, shifts + i));
            hn::StoreU(hn::MulAdd(hn::LoadU(d, first + start + i), hn::LoadU(d, firstScales + i), rest), d,
                       out + start + i);
        });
    }
}

} // namespace jostle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jostle::kernels {

HWY_EXPORT(momentumStep);
void momentumStep(std::span<float> parameters, std::span<const float> gradient, std::span<float> velocity,
                  float momentum, float rate) {
    HWY_DYNAMIC_DISPATCH(momentumStep)(parameters.data(), gradient.data(), velocity.data(), momentum, rate,
                                       parameters.size());
}

HWY_EXPORT(columnSums);
void columnSums(Centred first, Centred second, size_t rows, size_t columns, float* sums, float* products) {
    HWY_DYNAMIC_DISPATCH(columnSums)(first, second, rows, columns, sums, products);
}

HWY_EXPORT(columnAffine);
void columnAffine(const float* first, const float* firstScales, Centred second, const float* secondScales,
                  const float* shifts, size_t rows, size_t columns, float* out) {
    HWY_DYNAMIC_DISPATCH(columnAffine)(first, firstScales, second, secondScales, shifts, rows, columns, out);
}

#ifdef __SSE2__
FlushDenormals::FlushDenormals() : before_(_mm_getcsr()) {
    constexpr unsigned resultsAndOperands = 0x8040;
    _mm_setcsr(before_ | resultsAndOperands);
}

FlushDenormals::~FlushDenormals() {
    _mm_setcsr(before_);
}
#else
FlushDenormals::FlushDenormals() = default;
FlushDenormals::~FlushDenormals() = default;
#endif

} // namespace jostle::kernels
#endif
