#include "noise/number_format.h"

#include "core/error.h"
#include "io/binary_numbers.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

namespace jostle {
namespace {

struct FormatLayout {
    std::string_view name;
    int bits;
    int mantissaBits;
};

constexpr FormatLayout formatLayouts[] = {
    {"int8", 8, 7}, {"fp16", 16, 10}, {"fp32", 32, 23}, {"bf16", 16, 7}};

const FormatLayout& layoutOf(NumberFormat format) {
    return formatLayouts[static_cast<size_t>(format)];
}

/// A bf16 is the upper half of an fp32, rounded to the nearest and to the even one in a tie.
uint32_t toBf16(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    if (std::isnan(value))
        return bits >> 16 | 0x40;
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

} // namespace

Setting formatSetting() {
    Setting setting{.name = "format",
                    .title = "Stored as",
                    .help = "Each weight is stored in this number format.",
                    .kind = Setting::Kind::Choice,
                    .maximum = std::size(formatLayouts) - 1};
    for (const FormatLayout& layout : formatLayouts)
        setting.choices.emplace_back(layout.name);
    return setting;
}

NumberFormat formatIn(const SettingValues& settings) {
    return static_cast<NumberFormat>(static_cast<int>(valueOf(formatSetting(), settings)));
}

std::string nameOf(NumberFormat format) {
    return std::string(layoutOf(format).name);
}

int bitsOf(NumberFormat format) {
    return layoutOf(format).bits;
}

std::string_view roleOfBit(NumberFormat format, int bit) {
    if (bit == bitsOf(format) - 1)
        return "sign";
    if (format == NumberFormat::Int8)
        return "value";
    return bit < layoutOf(format).mantissaBits ? "mantissa" : "exponent";
}

FaultyBits FaultyBits::of(const SettingValues& settings) {
    const NumberFormat format = formatIn(settings);
    const auto lowest = static_cast<int>(settings.at("lowest_bit"));
    const int highest = std::min(static_cast<int>(settings.at("highest_bit")), bitsOf(format) - 1);
    if (lowest > highest)
        refuse("No bit can fail: lowest_bit is {}, and the highest bit in use of {} is {}.", lowest,
               nameOf(format), highest);
    return {format, static_cast<size_t>(lowest), static_cast<size_t>(highest - lowest) + 1};
}

float stepFor(float largest, int bits) {
    return std::max(largest / static_cast<float>((1 << (bits - 1)) - 1), FLT_MIN);
}

float largestMagnitude(const Tensor& tensor) {
    const auto [least, most] = std::ranges::minmax(tensor.values);
    return std::max(-least, most);
}

WordCodec::WordCodec(NumberFormat format, const Tensor& tensor)
    : format_(format), step_(stepFor(largestMagnitude(tensor), 8)) {}

uint32_t WordCodec::encode(float value) const {
    switch (format_) {
    case NumberFormat::Int8:
        if (!std::isfinite(value) || !std::isfinite(step_))
            refuse("A weight is not finite, so its tensor can't be stored as int8.");
        return static_cast<uint8_t>(std::lrint(std::clamp(value / step_, -128.0F, 127.0F)));
    case NumberFormat::Fp16:
        return toHalf(value);
    case NumberFormat::Bf16:
        return toBf16(value);
    case NumberFormat::Fp32:
        break;
    }
    return std::bit_cast<uint32_t>(value);
}

float WordCodec::decode(uint32_t word) const {
    switch (format_) {
    case NumberFormat::Int8:
        return static_cast<float>(static_cast<int8_t>(word)) * step_;
    case NumberFormat::Fp16:
        return fromHalf(static_cast<uint16_t>(word));
    case NumberFormat::Bf16:
        return std::bit_cast<float>(word << 16);
    case NumberFormat::Fp32:
        break;
    }
    return std::bit_cast<float>(word);
}

} // namespace jostle
