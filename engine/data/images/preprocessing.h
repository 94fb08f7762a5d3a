#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jostle {

/// The model gets (pixel − mean) / deviation, with the pixel in 0..1.
struct Preprocessing {
    std::string name = "unit"; ///< The name of a preset, or "custom".
    /// Both have a value for each channel, and at least three. Colours are red, green and blue, whatever the
    /// model's own order. A grey model takes the first.
    std::vector<float> mean{0, 0, 0};
    std::vector<float> deviation{1, 1, 1};
    bool blueFirst = false;
    bool bounded = true; ///< Attacks keep values in 0..1.

    bool operator==(const Preprocessing&) const = default;
};

struct PreprocessingPreset {
    Preprocessing values;
    std::string help;
    bool needsColour = false;
};

const std::vector<PreprocessingPreset>& preprocessingPresets();

/// Refuses an unknown name, and a colour preset for a grey model.
Preprocessing presetNamed(std::string_view name, int64_t channels);

/// Returns `base` with another mean, deviation or both. Each has one number for all channels, or one for
/// each.
Preprocessing customised(Preprocessing base, const std::vector<double>& mean,
                         const std::vector<double>& deviation, int64_t channels);

} // namespace jostle
