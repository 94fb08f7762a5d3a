#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace jostle {

enum class NumberType {
    Float16,
    BFloat16,
    Float32,
    Float64,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64
};

size_t byteWidth(NumberType type);

/// Returns the bits of the nearest number in IEEE half precision.
uint16_t toHalf(float value);
float fromHalf(uint16_t bits);

/// Reads packed little-endian numbers, as model and array files store them. `Number` is float or double.
template <class Number>
std::vector<Number> unpackNumbers(std::string_view bytes, NumberType type);

} // namespace jostle
