#include "training/augmentation.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

/// Draws a whole number from 0 to `count` − 1.
size_t drawBelow(size_t count, const RandomKey& key) {
    return static_cast<size_t>(key.uniform(0) * static_cast<double>(count));
}

bool tossCoin(const RandomKey& key) {
    return drawBelow(2, key) == 1;
}

void mirror(Image& image) {
    for (int64_t y = 0; y < image.height; ++y) {
        float* row = &image.pixels[y * image.width * image.channels];
        for (int64_t x = 0; x < image.width / 2; ++x)
            std::swap_ranges(row + x * image.channels, row + (x + 1) * image.channels,
                             row + (image.width - 1 - x) * image.channels);
    }
}

/// Pads the image with `margin` black pixels on each side, and cuts a window of its own size from that.
void cropAtRandom(Image& image, int64_t margin, const RandomKey& key) {
    const auto offset = [&](std::string_view axis) {
        return static_cast<int64_t>(drawBelow(2 * margin + 1, key.with(axis))) - margin;
    };
    const int64_t down = offset("down");
    const int64_t across = offset("across");
    const int64_t left = std::max<int64_t>(0, -across);
    std::vector<float> window(image.pixels.size(), 0);
    for (int64_t y = std::max<int64_t>(0, -down); y < std::min(image.height, image.height - down); ++y)
        std::copy_n(&image.pixels[((y + down) * image.width + left + across) * image.channels],
                    (image.width - std::abs(across)) * image.channels,
                    &window[(y * image.width + left) * image.channels]);
    image.pixels = std::move(window);
}

} // namespace

Augmentation::Augmentation(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
        const size_t colon = text.find(':');
        std::optional<double> level;
        if (colon != std::string::npos) {
            level = parseNumber(trim(text.substr(colon + 1)));
            if (!level || *level <= 0)
                refuse("The augmentation \"{}\" needs a number above 0 after its colon.", text);
        }
        add(lowerCase(trim(text.substr(0, colon))), level);
    }
}

void Augmentation::add(const std::string& name, std::optional<double> level) {
    if (name == "flip") {
        if (level)
            refuse("The augmentation \"flip\" has no level. It mirrors half of the images.");
        flips_ = true;
        return;
    }
    if (name == "crop") {
        if (level && *level != std::floor(*level))
            refuse("The augmentation \"crop\" takes a whole number of pixels, not {}.", *level);
        crops_ = true;
        cropMargin_ = level;
        return;
    }
    std::vector<std::string> known{"flip", "crop", std::string(all)};
    for (const Corruption& corruption : allCorruptions()) {
        known.push_back(corruption.name);
        if (corruption.name != name && (name != all || corruption.isGeometric()))
            continue;
        const std::vector<double>& standard = corruption.scale.standard;
        const Step step{&corruption,
                        level.value_or(corruption.isGeometric() ? standard[1] : standard.back())};
        validateLevel(corruption, step.level);
        std::vector<Step>& steps = corruption.isGeometric() ? warps_ : degradations_;
        // A later mention sets the level, so that "all,fog:2" is milder in fog alone.
        std::erase_if(steps, [&](const Step& other) { return other.corruption == &corruption; });
        steps.push_back(step);
    }
    if (std::ranges::count(known, name) == 0)
        refuse("There is no augmentation \"{}\". Choose from: {}.", name, join(known));
}

void Augmentation::checkSize(const InputSpec& input) const {
    if (cropMargin_ && *cropMargin_ >= static_cast<double>(std::min(input.height, input.width)))
        refuse("A crop that moves by {} pixels could leave nothing of a {} × {} image.", *cropMargin_,
               input.height, input.width);
}

void Augmentation::apply(std::span<float> pixels, const InputSpec& input, const RandomKey& key) const {
    Image image{input.height, input.width, input.channels, {pixels.begin(), pixels.end()}};
    if (flips_ && tossCoin(key.with("flip")))
        mirror(image);
    if (crops_) {
        const double eighth = std::round(static_cast<double>(std::min(input.height, input.width)) / 8);
        cropAtRandom(image, static_cast<int64_t>(cropMargin_.value_or(eighth)), key.with("crop"));
    }
    for (const auto& [corruption, level] : warps_)
        image = corruptAt(image, *corruption, level,
                          drawBelow(corruption->gridPoints, key.with(corruption->name)));
    if (!degradations_.empty() && tossCoin(key.with("degrades"))) {
        const auto& [corruption, highest] = degradations_[drawBelow(degradations_.size(), key.with("which"))];
        const double severity = std::ceil(highest * key.with("severity").uniform(0));
        image = corrupt(image, *corruption, std::min(severity, highest), key.with("draws"));
    }
    std::ranges::copy(image.pixels, pixels.begin());
}

std::vector<std::string> augmentationTexts(const std::vector<std::string>& lists) {
    std::vector<std::string> texts;
    for (const std::string& list : lists)
        for (const std::string& text : split(list, ','))
            if (!trim(text).empty())
                texts.emplace_back(trim(text));
    const Augmentation checked(texts);
    return texts;
}

} // namespace jostle
