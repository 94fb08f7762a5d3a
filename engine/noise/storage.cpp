#include "io/binary_numbers.h"
#include "noise/noise_model.h"

#include <algorithm>
#include <bit>
#include <cmath>

// What storing weights in few bits, or in bits that fail, does to them.

namespace jostle {
namespace {

enum class Format { Int8, Fp16, Fp32 };

/// The step between the levels of a grid that is symmetric about zero. It is never 0.
float stepOf(const Tensor& tensor, int bits) {
    const auto [least, most] = std::ranges::minmax(tensor.values);
    return std::max(std::max(-least, most) / static_cast<float>((1 << (bits - 1)) - 1), FLT_MIN);
}

Tensor quantised(Tensor tensor, int bits) {
    const float step = stepOf(tensor, bits);
    for (float& value : tensor.values)
        value = std::rint(value / step) * step;
    return tensor;
}

/// Returns the bits to flip in each word. Hits arrive as a Poisson process, so a higher probability adds to
/// the flips of a lower one, and the cost is that of the flips and not of the bits.
std::vector<uint32_t> flipsOf(size_t words, size_t width, double probability, const RandomKey& key) {
    std::vector<uint32_t> flips(words, 0);
    const auto bits = static_cast<double>(words * width);
    const double duration = -std::log1p(-std::min(probability, 1 - probability)) * bits;
    uint64_t index = 0;
    double time = -std::log(key.uniform(index++));
    while (time < duration) {
        const auto bit = static_cast<size_t>(key.uniform(index++) * bits);
        flips[bit / width] |= 1U << bit % width;
        time -= std::log(key.uniform(index++));
    }
    // Above one half, the draws have picked the bits that stay.
    if (probability > 0.5)
        for (uint32_t& word : flips)
            word = ~word;
    return flips;
}

Tensor flipped(Tensor tensor, Format format, double probability, const RandomKey& key) {
    const std::vector<uint32_t> flips =
        flipsOf(tensor.values.size(), size_t{8} << static_cast<int>(format), probability, key);
    const float step = stepOf(tensor, 8);
    for (size_t i = 0; i < flips.size(); ++i) {
        float& value = tensor.values[i];
        if (format == Format::Int8)
            value = static_cast<float>(
                        static_cast<int8_t>(static_cast<uint32_t>(std::lrint(value / step)) ^ flips[i])) *
                    step;
        else if (format == Format::Fp16)
            value = fromHalf(static_cast<uint16_t>(toHalf(value) ^ flips[i]));
        else
            value = std::bit_cast<float>(std::bit_cast<uint32_t>(value) ^ flips[i]);
    }
    return tensor;
}

} // namespace

NoiseModel quantisation() {
    return {.name = "quantize",
            .title = "Quantise",
            .help = "Rounds each tensor to evenly spaced values, symmetric about zero.",
            .unit = {.kind = LevelUnit::Kind::Bits,
                     .symbol = "b",
                     .meaning = "bits for each weight",
                     .grid = {16, 12, 10, 8, 7, 6, 5, 4, 3, 2},
                     .least = 2,
                     .most = 16},
            .draw = [](const TensorPtr& tensor, const RandomKey&, const SettingValues&) -> TensorNoise {
                return [tensor](double level) { return quantised(*tensor, static_cast<int>(level)); };
            },
            .isRandom = false};
}

NoiseModel bitFlips() {
    return {.name = "bitflip",
            .title = "Bit flips",
            .help = "Stores the weights as int8, fp16 or fp32, and flips bits at random.",
            .unit = {.kind = LevelUnit::Kind::Probability,
                     .symbol = "p",
                     .meaning = "the probability that a bit flips",
                     .grid = {1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1},
                     .most = 1},
            .draw = [](const TensorPtr& tensor, const RandomKey& key,
                       const SettingValues& settings) -> TensorNoise {
                const auto format = static_cast<Format>(static_cast<int>(settings.at("format")));
                return [=](double level) { return flipped(*tensor, format, level, key); };
            },
            .settings = {{"format",
                          "Stored as",
                          "Each weight is stored in this number format.",
                          Setting::Kind::Choice,
                          0,
                          0,
                          2,
                          {"int8", "fp16", "fp32"}}}};
}

} // namespace jostle
