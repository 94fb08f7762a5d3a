
#include "noise/noise_model.h"
#include "noise/number_format.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

// What memory whose bits fail does to the weights that it stores.

namespace jostle {
namespace {

/// `cell` counts through the bits that can fail, word after word.
void markCell(std::vector<uint32_t>& masks, const FaultyBits& bits, size_t cell) {
    masks[cell / bits.count] |= 1U << (bits.lowest + cell % bits.count);
}

/// Returns the bits that fail in each word. Hits arrive as a Poisson process, so a higher probability adds to
/// the faults of a lower one, and the cost is that of the faults and not of the bits.
std::vector<uint32_t> faultsByChance(size_t words, const FaultyBits& bits, double probability,
                                     const RandomKey& key) {
    std::vector<uint32_t> masks(words, 0);
    const auto cells = static_cast<double>(words * bits.count);
    const double duration = -std::log1p(-std::min(probability, 1 - probability)) * cells;
    uint64_t index = 0;
    double time = -std::log(key.uniform(index++));
    while (time < duration) {
        markCell(masks, bits, static_cast<size_t>(key.uniform(index++) * cells));
        time -= std::log(key.uniform(index++));
    }
    // Above one half, the draws have picked the bits that stay.
    if (probability > 0.5)
        for (uint32_t& mask : masks)
            mask ^= bits.all();
    return masks;
}

/// Every tensor draws the same cells among those of all the chosen tensors, and keeps its own.
std::vector<uint32_t> faultsByCount(size_t words, const FaultyBits& bits, size_t count,
                                    const TensorPlace& place) {
    const size_t cells = (place.weightsBefore + words + place.weightsAfter) * bits.count;
    const size_t first = place.weightsBefore * bits.count;
    std::vector<uint32_t> masks(words, count >= cells ? bits.all() : 0);
    std::unordered_set<size_t> drawn;
    for (uint64_t index = 0; count < cells && drawn.size() < count; ++index) {
        const auto cell = static_cast<size_t>(place.sharedKey.uniform(index) * static_cast<double>(cells));
        drawn.insert(cell);
        if (cell >= first && cell - first < words * bits.count)
            markCell(masks, bits, cell - first);
    }
    return masks;
}

/// `fail` gets the index of a weight and its word, and returns the word that is read back.
Tensor readBack(Tensor tensor, NumberFormat format, const auto& fail) {
    const WordCodec codec(format, tensor);
    for (size_t i = 0; i < tensor.values.size(); ++i)
        tensor.values[i] = codec.decode(fail(i, codec.encode(tensor.values[i])));
    return tensor;
}

Tensor flipped(const Tensor& tensor, NumberFormat format, const std::vector<uint32_t>& masks) {
    return readBack(tensor, format, [&](size_t i, uint32_t word) { return word ^ masks[i]; });
}

TensorNoise flipByChance(const TensorPtr& tensor, const RandomKey& key, const SettingValues& settings,
                         const TensorPlace&) {
    return [=, bits = FaultyBits::of(settings)](double level) {
        return flipped(*tensor, bits.format, faultsByChance(tensor->values.size(), bits, level, key));
    };
}

TensorNoise flipByCount(const TensorPtr& tensor, const RandomKey&, const SettingValues& settings,
                        const TensorPlace& place) {
    return [=, bits = FaultyBits::of(settings)](double level) {
        return flipped(*tensor, bits.format,
                       faultsByCount(tensor->values.size(), bits, static_cast<size_t>(level), place));
    };
}

TensorNoise stick(const TensorPtr& tensor, const RandomKey& key, const SettingValues& settings,
                  const TensorPlace&) {
    return [=, bits = FaultyBits::of(settings), ones = settings.at("ones")](double level) {
        const std::vector<uint32_t> masks = faultsByChance(tensor->values.size(), bits, level, key);
        const RandomKey valueKey = key.with("stuck at");
        return readBack(*tensor, bits.format, [&](size_t i, uint32_t word) {
            word &= ~masks[i];
            for (size_t bit = 0; bit < 32 && masks[i] >> bit != 0; ++bit)
                if ((masks[i] >> bit & 1) != 0 && valueKey.uniform(32 * i + bit) < ones)
                    word |= 1U << bit;
            return word;
        });
    };
}

std::vector<Setting> faultSettings() {
    return {formatSetting(),
            {.name = "lowest_bit",
             .title = "Lowest bit",
             .help = "Only the bits from this one up fail. Bit 0 is the least significant.",
             .kind = Setting::Kind::Integer,
             .maximum = 31,
             .sinceVersion = 4},
            {.name = "highest_bit",
             .title = "Highest bit",
             .help = "Only the bits up to this one fail. The sign is bit 7, 15 or 31.",
             .kind = Setting::Kind::Integer,
             .defaultValue = 31,
             .maximum = 31,
             .sinceVersion = 4}};
}

LevelUnit chanceUnit(const std::string& meaning) {
    return {.kind = LevelUnit::Kind::Probability,
            .symbol = "p",
            .meaning = meaning,
            .grid = {1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1},
            .most = 1};
}

} // namespace

NoiseModel bitFlips() {
    return {.name = "bitflip",
            .title = "Bit flips",
            .help = "Stores the weights as int8, fp16, bf16 or fp32, and flips bits at random.",
            .unit = chanceUnit("the probability that a bit flips"),
            .draw = flipByChance,
            .settings = faultSettings()};
}

NoiseModel countedBitFlips() {
    return {.name = "bitflip-count",
            .title = "Bit flips, counted",
            .help = "Flips exactly this many bits among all the chosen tensors, or all if there are fewer.",
            .unit = {.kind = LevelUnit::Kind::Count,
                     .symbol = "n",
                     .meaning = "the number of bits that flip",
                     .grid = {1, 3, 10, 30, 100, 300, 1000, 3000, 10000, 30000},
                     .most = 1e6},
            .draw = flipByCount,
            .settings = faultSettings(),
            .sinceVersion = 4};
}

NoiseModel stuckCells() {
    std::vector<Setting> settings = faultSettings();
    settings.push_back({.name = "ones",
                        .title = "Stuck at 1",
                        .help = "This share of the stuck cells reads 1, and the rest read 0.",
                        .defaultValue = 0.5});
    return {.name = "stuck-at",
            .title = "Stuck-at cells",
            .help = "Stores the weights in cells of one bit, of which some always read 0 or 1.",
            .unit = chanceUnit("the probability that a cell is stuck"),
            .draw = stick,
            .settings = settings,
            .sinceVersion = 4};
}

} // namespace jostle
