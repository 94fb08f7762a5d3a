#include "data/sets/derived_sources.h"

#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

namespace jostle {
namespace {

constexpr float sixteenBitWhite = 65535;

class SomeSamples final : public SampleSource {
public:
    SomeSamples(std::shared_ptr<const SampleSource> source, std::vector<size_t> indices)
        : source_(std::move(source)), indices_(std::move(indices)) {}

    size_t size() const override { return indices_.size(); }
    std::string name(size_t index) const override { return source_->name(indices_[index]); }
    std::string path(size_t index) const override { return source_->path(indices_[index]); }
    Image read(size_t index) const override { return source_->read(indices_[index]); }

private:
    std::shared_ptr<const SampleSource> source_;
    std::vector<size_t> indices_;
};

void stretchRange(Image& image, int bits, const std::string& name) {
    const float stored = image.eightBit ? 255 : sixteenBitWhite;
    const auto white = static_cast<float>((1 << bits) - 1);
    if (white >= stored)
        return;
    for (float& value : image.pixels) {
        const float level = std::round(value * stored);
        if (level > white)
            refuse("{} has the level {}, which is more than {} bits hold.", name, level, bits);
        value = level / white;
    }
    image.eightBit = false;
}

void putOnBackground(Image& image, float background) {
    const auto channels = static_cast<size_t>(image.channels);
    for (size_t at = 0; at < image.pixels.size() && !image.alpha.empty(); ++at) {
        const float blended = std::lerp(background, image.pixels[at], image.alpha[at / channels]);
        image.pixels[at] = image.eightBit ? fromLevel(toLevel(blended)) : blended;
    }
    image.alpha.clear();
}

std::vector<float> transposed(const std::vector<float>& plane, const Image& image, int64_t channels) {
    std::vector<float> result;
    result.reserve(plane.size());
    for (int64_t column = 0; column < image.width && !plane.empty(); ++column)
        for (int64_t row = 0; row < image.height; ++row)
            std::copy_n(plane.begin() + (row * image.width + column) * channels, channels,
                        std::back_inserter(result));
    return result;
}

class AdjustedImages final : public SampleSource {
public:
    AdjustedImages(std::shared_ptr<const SampleSource> source, DataReading reading)
        : source_(std::move(source)), reading_(std::move(reading)) {}

    size_t size() const override { return source_->size(); }
    std::string name(size_t index) const override { return source_->name(index); }
    std::string path(size_t index) const override { return source_->path(index); }

    Image read(size_t index) const override {
        Image image = source_->read(index);
        if (reading_.bits)
            stretchRange(image, *reading_.bits, name(index));
        if (reading_.background == "white" || reading_.background == "black")
            putOnBackground(image, reading_.background == "white" ? 1 : 0);
        if (reading_.invert)
            for (float& value : image.pixels)
                value = image.eightBit ? fromLevel(255 - toLevel(value)) : 1 - value;
        if (reading_.transpose) {
            image.pixels = transposed(image.pixels, image, image.channels);
            image.alpha = transposed(image.alpha, image, 1);
            std::swap(image.height, image.width);
        }
        return image;
    }

private:
    std::shared_ptr<const SampleSource> source_;
    DataReading reading_;
};

/// Returns "train", "validation" or "test", or an empty text if the cell names none of them.
std::string partSpelled(const std::string& cell) {
    const std::string word = lowerCase(cell);
    if (word.starts_with("train"))
        return "train";
    if (word.starts_with("val") || word == "dev")
        return "validation";
    return word.find("test") != std::string::npos ? "test" : "";
}

bool hasSixteenBits(const Image& image) {
    return !image.eightBit && std::ranges::all_of(image.pixels, [](float value) {
        const float level = value * sixteenBitWhite;
        return level >= 0 && level <= sixteenBitWhite && std::abs(level - std::round(level)) < 0.02F;
    });
}

/// What some images show about their pixels.
struct PixelFindings {
    float brightestOfSixteenBits = 0;
    float mostTransparent = 0; ///< This is the largest share of an image that is see-through.

    void note(const Image& image) {
        if (hasSixteenBits(image))
            brightestOfSixteenBits = std::max(brightestOfSixteenBits, std::ranges::max(image.pixels));
        if (image.alpha.empty())
            return;
        const auto seeThrough = std::ranges::count_if(image.alpha, [](float alpha) { return alpha < 0.5F; });
        mostTransparent = std::max(mostTransparent,
                                   static_cast<float>(seeThrough) / static_cast<float>(image.alpha.size()));
    }
};

} // namespace

std::shared_ptr<const SampleSource> someOf(std::shared_ptr<const SampleSource> source,
                                           std::vector<size_t> indices) {
    return std::make_shared<SomeSamples>(std::move(source), std::move(indices));
}

std::shared_ptr<const SampleSource> readAs(std::shared_ptr<const SampleSource> source,
                                           const DataReading& reading) {
    if (!reading.bits && reading.background.empty() && !reading.transpose && !reading.invert)
        return source;
    return std::make_shared<AdjustedImages>(std::move(source), reading);
}

bool namesTheSplit(std::string_view columnName) {
    static const std::set<std::string> usual{"split", "subset",   "set",    "partition",
                                             "usage", "data set", "dataset"};
    return usual.contains(lowerCase(columnName));
}

void takePartByColumn(Dataset& dataset, const std::string& stated, bool prefersTest) {
    const auto column = std::ranges::find_if(dataset.columns, namesTheSplit, &LabelColumn::name);
    if (column == dataset.columns.end())
        return;
    std::map<std::string, std::vector<size_t>> samplesByPart;
    for (size_t index = 0; index < column->cells.size(); ++index)
        samplesByPart[partSpelled(column->cells[index])].push_back(index);
    if (samplesByPart.size() < 2 || samplesByPart.contains(""))
        return;
    std::vector<std::string> parts{"all"};
    std::vector<std::string> sizes;
    for (const auto& [part, samples] : samplesByPart) {
        parts.push_back(part);
        sizes.push_back(fmt::format("{} {}", samples.size(), part));
    }
    Assumption chosen = choosePart(parts, stated);
    if (chosen.isGuess() && !prefersTest) {
        chosen =
            settled({.name = "split",
                     .value = "all",
                     .evidence = fmt::format(
                         "The column \"{}\" puts the samples into parts, and none was chosen.", column->name),
                     .alternatives = parts});
        dataset.warnings.push_back(
            {"parts-mixed",
             fmt::format("The column \"{}\" puts the samples into parts ({}), but all are used. "
                         "Choose one with --split.",
                         column->name, join(sizes))});
    }
    dataset.assumptions.push_back(chosen);
    if (chosen.value == "all")
        return;
    const std::vector<size_t>& kept = samplesByPart.at(chosen.value);
    for (LabelColumn& each : dataset.columns)
        keepOnly(each.cells, kept);
    dataset.source = someOf(dataset.source, kept);
}

void doubtPixels(Dataset& dataset, const Image& first, const DataReading& reading) {
    const SampleSource& source = *dataset.source;
    PixelFindings findings;
    findings.note(first);
    // A JPEG has neither an alpha channel nor 16 bits, so photos cost nothing here.
    std::vector<size_t> suspects;
    for (size_t index = 1; index < source.size(); ++index)
        if (const std::string kind = fileExtension(source.path(index));
            !kind.empty() && !kind.starts_with(".jp"))
            suspects.push_back(index);
    const size_t mostTried = first.pixels.size() > (1 << 20) ? 2 : 16;
    const size_t tried = std::min(suspects.size(), mostTried);
    for (size_t step = 0; step < tried; ++step) {
        try {
            findings.note(source.read(suspects[step * suspects.size() / tried]));
        } catch (const InputError&) {
            continue; // The experiment names the images that it can't read.
        }
    }

    if (findings.mostTransparent > 0 || !reading.background.empty()) {
        const Assumption& background = dataset.assumptions.emplace_back(
            settled({.name = "background",
                     .value = "none",
                     .evidence = "Most image loaders drop the alpha channel, and keep the colours behind it.",
                     .alternatives = {"none", "white", "black"}},
                    reading.background));
        if (background.isGuess())
            dataset.warnings.push_back(
                {"transparent-image",
                 "An image is partly transparent. The model gets its colours without the alpha "
                 "channel, which may hold the picture. It can be put on white or black (--background)."});
    }

    const auto brightest =
        static_cast<unsigned>(std::lround(findings.brightestOfSixteenBits * sixteenBitWhite));
    const auto bitsInUse = static_cast<int>(std::bit_width(brightest));
    constexpr int mostUnusual = 14;
    if ((bitsInUse > 0 && bitsInUse <= mostUnusual) || reading.bits) {
        const Assumption& bits = dataset.assumptions.emplace_back(settled(
            {.name = "bits",
             .value = "16",
             .evidence = fmt::format("The file has 16 bits, though its brightest level is {}.", brightest),
             .alternatives = {"8", "10", "12", "14", "16"}},
            reading.bits ? std::to_string(*reading.bits) : ""));
        if (bits.isGuess())
            dataset.warnings.push_back(
                {"low-bits",
                 fmt::format("The images use only the low {} bits of their 16, so the model gets them "
                             "nearly black. State how many bits they have (--bits).",
                             bitsInUse)});
    }
}

} // namespace jostle
