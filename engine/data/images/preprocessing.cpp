#include "data/images/preprocessing.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>

namespace jostle {

const std::vector<PreprocessingPreset>& preprocessingPresets() {
    constexpr float level = 1.0F / 255;
    static const std::vector<PreprocessingPreset> presets = {
        {{"unit"}, "0 to 1"},
        {{"symmetric", {0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}}, "−1 to 1"},
        {.values = {.name = "imagenet",
                    .mean = {0.485F, 0.456F, 0.406F},
                    .deviation = {0.229F, 0.224F, 0.225F}},
         .help = "ImageNet's mean and std",
         .needsColour = true},
        {.values = {.name = "caffe",
                    .mean = {123.68F * level, 116.779F * level, 103.939F * level},
                    .deviation = {level, level, level},
                    .blueFirst = true},
         .help = "BGR, 0 to 255 less the means",
         .needsColour = true},
        {{"bytes", {0, 0, 0}, {level, level, level}}, "0 to 255"},
        {{"signed-bytes", {128 * level, 128 * level, 128 * level}, {level, level, level}}, "−128 to 127"},
        {{"mnist", {0.1307F, 0.1307F, 0.1307F}, {0.3081F, 0.3081F, 0.3081F}}, "MNIST's mean and std"},
        {.values = {.name = "cifar10",
                    .mean = {0.4914F, 0.4822F, 0.4465F},
                    .deviation = {0.2471F, 0.2435F, 0.2616F}},
         .help = "CIFAR-10's mean and std",
         .needsColour = true},
        {{.name = "none", .bounded = false}, "as they are, unbounded"},
    };
    return presets;
}

Preprocessing presetNamed(std::string_view name, int64_t channels) {
    std::vector<std::string> names;
    for (const PreprocessingPreset& preset : preprocessingPresets()) {
        if (preset.values.name == name && preset.needsColour && channels != 3)
            refuse("The preprocessing \"{}\" is for colour models, and this one takes {}.", name,
                   channels == 1 ? "one channel" : counted(static_cast<size_t>(channels), "channel"));
        if (preset.values.name == name) {
            Preprocessing values = preset.values;
            const size_t count = std::max(values.mean.size(), static_cast<size_t>(channels));
            values.mean.resize(count, preset.values.mean[0]);
            values.deviation.resize(count, preset.values.deviation[0]);
            return values;
        }
        names.push_back(preset.values.name);
    }
    refuse("There is no preprocessing \"{}\". Choose from: {}.", name, join(names));
}

Preprocessing customised(Preprocessing base, const std::vector<double>& mean,
                         const std::vector<double>& deviation, int64_t channels) {
    const auto assign = [&](std::vector<float>& target, const std::vector<double>& values,
                            std::string_view what) {
        if (values.size() > 1 && std::ssize(values) != channels)
            refuse("The {} has {} numbers, but the model takes {}.", what, values.size(),
                   counted(static_cast<size_t>(channels), "channel"));
        for (size_t channel = 0; channel < target.size() && !values.empty(); ++channel)
            target[channel] = static_cast<float>(values[channel % values.size()]);
    };
    assign(base.mean, mean, "mean");
    assign(base.deviation, deviation, "std");
    if (std::ranges::min(base.deviation) <= 0)
        refuse("The std must be above 0.");
    if (base.bounded && std::ranges::max(base.mean) > 1)
        refuse("The mean is for pixels in 0..1, so {0:g} is too large. Did you mean {0:g}/255? Divide the "
               "std likewise.",
               std::ranges::max(base.mean));
    base.name = "custom";
    return base;
}

} // namespace jostle
