#pragma once

#include "core/random.h"
#include "core/tensor.h"
#include "settings/setting.h"

#include <cfloat>
#include <functional>

namespace jostle {

/// Level 0 is always Off. This stands for a level of 0 with the noise on, where the two differ.
constexpr double barelyOn = DBL_MIN;

/// What a noise model's slider measures.
struct LevelUnit {
    enum class Kind { Share, Amount, Bits, Probability, Seconds, Count };

    Kind kind = Kind::Share;
    std::string symbol;
    std::string meaning;
    /// The levels of a curve, the mildest first. If there are none, a range is estimated for each model.
    std::vector<double> grid;
    double least = 0;
    double most = 1e9;

    /// Whether storing or programming the weights changes them by itself.
    bool zeroIsOn() const { return kind == Kind::Probability || kind == Kind::Seconds; }
    /// Writes a level, as in "5%", "4 bits", "1 h" or "Off".
    std::string format(double level) const;
    /// Takes what `format` gives, and plain numbers. Refuses the rest, and levels out of range.
    double parse(std::string_view text) const;
    void check(double level) const;
};

/// One random draw for one tensor, which gives the perturbed tensor at any level.
using TensorNoise = std::function<Tensor(double level)>;

/// What a draw knows of a tensor besides its values.
struct TensorPlace {
    size_t filterAxis = 0; ///< This axis runs over the layer's output channels.
    /// The chosen tensors ahead of this one and behind it have this many weights.
    size_t weightsBefore = 0;
    size_t weightsAfter = 0;
    RandomKey sharedKey{0}; ///< All the chosen tensors get this same key.
};

struct NoiseModel {
    std::string name;
    std::string title;
    std::string help;
    LevelUnit unit;
    /// This is null for worst-case noise, which needs the model and its samples.
    TensorNoise (*draw)(const TensorPtr& tensor, const RandomKey& key, const SettingValues& settings,
                        const TensorPlace& place);
    bool isRandom = true;
    std::vector<Setting> settings;
    int sinceVersion = 1; ///< This is the first version of the experiment file that could name it.
};

const std::vector<NoiseModel>& allNoiseModels();
const NoiseModel& noiseModelNamed(std::string_view name);

NoiseModel gaussianNoise();
NoiseModel absoluteGaussianNoise();
NoiseModel multiplicativeNoise();
NoiseModel uniformNoise();
NoiseModel shiftNoise();
NoiseModel pruning();
NoiseModel quantisation();
NoiseModel channelQuantisation();
NoiseModel bitFlips();
NoiseModel countedBitFlips();
NoiseModel stuckCells();
NoiseModel phaseChangeMemory();
NoiseModel worstCaseNoise();

} // namespace jostle
