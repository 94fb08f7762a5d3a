#pragma once

#include "corruptions/corruption.h"
#include "data/images/fit.h"

#include <optional>
#include <span>

namespace jostle {

/// The random changes that each training image gets, anew in every epoch.
class Augmentation {
public:
    /// This word stands for all the corruptions that have a severity.
    static constexpr std::string_view all = "all";

    /// A corruption, and the highest level that is drawn for it.
    struct Step {
        const Corruption* corruption;
        double level;
    };

    Augmentation() = default;
    /// Each text is "flip", "crop", "all" or a corruption's name. All but "flip" may end in ":LEVEL".
    explicit Augmentation(const std::vector<std::string>& texts);

    bool isOn() const { return flips_ || crops_ || !warps_.empty() || !degradations_.empty(); }
    /// These are the geometric corruptions, each of which every image gets.
    const std::vector<Step>& warps() const { return warps_; }
    /// These are the other corruptions. Half of the images get one of them.
    const std::vector<Step>& degradations() const { return degradations_; }

    /// Refuses a crop that could leave nothing of the image.
    void checkSize(const InputSpec& input) const;
    void apply(std::span<float> pixels, const InputSpec& input, const RandomKey& key) const;

private:
    void add(const std::string& name, std::optional<double> level);

    bool flips_ = false;
    bool crops_ = false;
    std::optional<double> cropMargin_; ///< Without it, the margin is an eighth of the shorter side.
    std::vector<Step> warps_;
    std::vector<Step> degradations_;
};

/// Splits lists with commas into their texts, and refuses any that `Augmentation` would.
std::vector<std::string> augmentationTexts(const std::vector<std::string>& lists);

} // namespace jostle
