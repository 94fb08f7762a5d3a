#pragma once

#include "core/tensor.h"
#include "settings/setting.h"

namespace jostle {

/// How a weight is stored in memory. Experiment files keep the names, so the order is free to grow.
enum class NumberFormat { Int8, Fp16, Fp32, Bf16 };

/// The setting "format", whose value is a `NumberFormat`.
Setting formatSetting();
NumberFormat formatIn(const SettingValues& settings);
std::string nameOf(NumberFormat format);
int bitsOf(NumberFormat format);
/// Returns "sign", "exponent" or "mantissa", or for the other bits of an integer "value". Bit 0 is the
/// lowest.
std::string_view roleOfBit(NumberFormat format, int bit);

/// The bits of each word that can fail.
struct FaultyBits {
    NumberFormat format;
    size_t lowest;
    size_t count;

    /// Reads all the settings of a noise model of faults, and refuses those that leave no bit.
    static FaultyBits of(const SettingValues& settings);
    uint32_t all() const { return (~0U >> (32 - count)) << lowest; }
};

/// Returns the step between the levels of a grid that is symmetric about zero and reaches `largest`. It is
/// never 0.
float stepFor(float largest, int bits);
float largestMagnitude(const Tensor& tensor);

/// Turns the weights of one tensor into the words that memory holds, and back. An int8 is in two's
/// complement, and the tensor's largest magnitude is 127.
class WordCodec {
public:
    WordCodec(NumberFormat format, const Tensor& tensor);

    uint32_t encode(float value) const;
    float decode(uint32_t word) const;

private:
    NumberFormat format_;
    float step_;
};

} // namespace jostle
