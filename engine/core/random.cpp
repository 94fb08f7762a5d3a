#include "core/random.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace jostle {
namespace {

// SplitMix64: a Weyl sequence through a bijective mixer, which gives random access.
constexpr uint64_t weylStep = 0x9e3779b97f4a7c15;

uint64_t mix(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

/// 23 bits, centred in their cell so that neither 0 nor 1 comes out.
float openUnit(uint64_t bits) {
    return (static_cast<float>(static_cast<int32_t>(bits & 0x7fffff)) + 0.5F) * 0x1p-23F;
}

} // namespace

RandomKey::RandomKey(uint64_t seed) : state_(mix(seed + weylStep)) {}

RandomKey RandomKey::with(uint64_t part) const {
    return RandomKey(state_ ^ mix(part + 2 * weylStep));
}

RandomKey RandomKey::with(std::string_view part) const {
    RandomKey key = with(part.size());
    for (const char letter : part)
        key = key.with(static_cast<unsigned char>(letter));
    return key;
}

uint64_t RandomKey::bits(uint64_t index) const {
    return mix(state_ + (index + 1) * weylStep);
}

double RandomKey::uniform(uint64_t index) const {
    return (static_cast<double>(bits(index) >> 12) + 0.5) * 0x1p-52;
}

std::vector<size_t> RandomKey::permutation(size_t count) const {
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = count; i > 1; --i)
        std::swap(order[i - 1], order[static_cast<size_t>(uniform(i) * static_cast<double>(i))]);
    return order;
}

void RandomKey::fillSymmetric(std::span<float> values) const {
    for (size_t i = 0; i < values.size(); i += 2) {
        const uint64_t pair = bits(i / 2);
        values[i] = 2 * openUnit(pair) - 1;
        if (i + 1 < values.size())
            values[i + 1] = 2 * openUnit(pair >> 32) - 1;
    }
}

void RandomKey::fillNormal(std::span<float> values) const {
    for (size_t i = 0; i < values.size(); i += 2) {
        const uint64_t pair = bits(i / 2);
        const float radius = std::sqrt(-2 * std::log(openUnit(pair)));
        const float angle = 2 * std::numbers::pi_v<float> * openUnit(pair >> 32);
        values[i] = radius * std::cos(angle);
        if (i + 1 < values.size())
            values[i + 1] = radius * std::sin(angle);
    }
}

} // namespace jostle
