#include "io/binary_numbers.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace jostle {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Half {
    uint16_t bits;

    explicit operator float() const {
        const int exponent = (bits >> 10) & 0x1f;
        const int fraction = bits & 0x3ff;
        float magnitude = fraction == 0 ? INFINITY : NAN;
        if (exponent == 0)
            magnitude = std::ldexp(static_cast<float>(fraction), -24);
        else if (exponent < 31)
            magnitude = std::ldexp(static_cast<float>(fraction + 1024), exponent - 25);
        return (bits & 0x8000) != 0 ? -magnitude : magnitude;
    }
    explicit operator double() const { return static_cast<float>(*this); }
};

struct Brain {
    uint16_t bits;

    explicit operator float() const { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }
    explicit operator double() const { return static_cast<float>(*this); }
};

template <class Visitor>
auto withStoredType(NumberType type, Visitor visit) {
    switch (type) {
    case NumberType::Float16:
        return visit(Half{});
    case NumberType::BFloat16:
        return visit(Brain{});
    case NumberType::Float64:
        return visit(double{});
    case NumberType::Int8:
        return visit(int8_t{});
    case NumberType::Int16:
        return visit(int16_t{});
    case NumberType::Int32:
        return visit(int32_t{});
    case NumberType::Int64:
        return visit(int64_t{});
    case NumberType::UInt8:
        return visit(uint8_t{});
    case NumberType::UInt16:
        return visit(uint16_t{});
    case NumberType::UInt32:
        return visit(uint32_t{});
    case NumberType::UInt64:
        return visit(uint64_t{});
    case NumberType::Float32:
        break;
    }
    return visit(float{});
}

} // namespace

uint16_t toHalf(float value) {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    const float magnitude = std::abs(value);
    if (!(magnitude < 65520))
        return static_cast<uint16_t>(sign | (std::isnan(value) ? 0x7e00 : 0x7c00));
    // The significand's leading bit, and a carry out of it, each add one to the exponent.
    const int exponent = magnitude < 0x1p-14F ? -14 : std::ilogb(magnitude);
    const auto significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
    return static_cast<uint16_t>(sign | (((exponent + 14) << 10) + significand));
}

float fromHalf(uint16_t bits) {
    return static_cast<float>(Half{bits});
}

size_t byteWidth(NumberType type) {
    return withStoredType(type, [](auto stored) { return sizeof(stored); });
}

template <class Number>
std::vector<Number> unpackNumbers(std::string_view bytes, NumberType type) {
    return withStoredType(type, [&](auto stored) {
        std::vector<Number> numbers(bytes.size() / sizeof(stored));
        for (size_t i = 0; i < numbers.size(); ++i) {
            std::memcpy(&stored, bytes.data() + i * sizeof(stored), sizeof(stored));
            numbers[i] = static_cast<Number>(stored);
        }
        return numbers;
    });
}

template std::vector<float> unpackNumbers(std::string_view, NumberType);
template std::vector<double> unpackNumbers(std::string_view, NumberType);

} // namespace jostle
