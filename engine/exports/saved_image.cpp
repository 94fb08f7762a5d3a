#include "exports/saved_image.h"

#include "core/limits.h"
#include "core/memory.h"
#include "data/images/image_headers.h"
#include "data/tables/npy.h"
#include "experiments/common/scales.h"
#include "exports/cell_grid.h"
#include "exports/image_rounding.h"
#include "io/files.h"
#include "io/text.h"
#include "kernels/kernels.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <numeric>

namespace jostle {
namespace {

bool isJpeg(const std::string& path) {
    return fileExtension(path) == ".jpg" || fileExtension(path) == ".jpeg";
}

/// A grey image with alpha comes back from its file in colour.
Distance distanceFromOriginal(const Image& readBack, const Image& original) {
    if (readBack.channels == original.channels)
        return distanceBetween(readBack.pixels, original.pixels);
    const InputSpec size{.height = original.height, .width = original.width, .channels = original.channels};
    return distanceBetween(fitImage(readBack, size, {}).pixels, original.pixels);
}

std::optional<double> smallestSurvivingEps(Explorer& explorer, ComparisonRequest request,
                                           const Encoding& encoding, const Control& control) {
    // The steps are whole grey levels where ε is counted in those, and otherwise about 6%.
    const bool inLevels = request.attack.norm->boundsEachValue();
    const double from = request.eps;
    const int last = inLevels ? 255 - static_cast<int>(255 * from + 1e-4) : 160;
    const auto epsAt = [&](int step) {
        if (inLevels)
            return (255 - last + step) / 255.0;
        const double eps = roundToDigits(from * std::pow(1.06, step), 2);
        return request.attack.norm->countsValues() ? std::max(std::ceil(eps), from + step) : eps;
    };
    const auto survives = [&](int step) {
        control.checkpoint();
        request.eps = epsAt(step);
        const Comparison attempt = explorer.compare(request, [&](double) { control.checkpoint(); });
        return roundForStoring(explorer, attempt, encoding, control).success;
    };

    int failed = 0;
    int worked = 1;
    if (last < 1)
        return std::nullopt;
    while (!survives(worked)) {
        if (worked == last)
            return std::nullopt;
        failed = worked;
        worked = std::min(2 * worked, last);
    }
    while (worked - failed > 1) {
        const int middle = (failed + worked) / 2;
        if (survives(middle))
            worked = middle;
        else
            failed = middle;
    }
    return epsAt(worked);
}

std::string suggestEps(Explorer& explorer, const ComparisonRequest& request, const Encoding& encoding,
                       const ExportOptions& options, const Control& control, SavedImage& saved) {
    if (options.onSuggesting)
        options.onSuggesting();
    try {
        saved.survivingEps = smallestSurvivingEps(explorer, request, encoding, control);
    } catch (const Stopped&) {
        return " The search for a larger ε was stopped.";
    }
    return saved.survivingEps ? fmt::format(" The smallest ε found that survives is {}.",
                                            request.attack.norm->format(*saved.survivingEps))
                              : " No larger ε was found that survives.";
}

} // namespace

std::string describeOutcome(const Goal& goal, bool success) {
    const bool several = goal.aims.size() > 1;
    if (!goal.aims.front().target)
        return fmt::format("{} {}", success ? "fools" : "doesn't fool", several ? "every head" : "the model");
    if (success)
        return several ? "reaches the target and fools the other heads" : "reaches the target";
    return several ? "misses the target or leaves a head right" : "misses the target";
}

Perturbation perturbationOf(const Comparison& comparison) {
    const Image& original = *comparison.original;
    const double largest = comparison.distance.linf;
    const double magnification = largest > 0 ? roundToDigits(0.5 / largest, 2) : 1;
    Image picture{original.height, original.width, original.channels,
                  std::vector<float>(original.pixels.size(), 0.5F)};
    std::vector<float> change(original.pixels.size());
    kernels::addScaled(comparison.adversarial->pixels, -1, original.pixels, change);
    kernels::addScaled(picture.pixels, static_cast<float>(magnification), change, picture.pixels);
    return {std::move(picture), magnification};
}

void checkPerturbationFormat(const std::string& path) {
    if (fileExtension(path) != ".png")
        refuse("Can't write {}: the perturbation is saved as .png.", fileName(path));
}

void savePerturbation(const Comparison& comparison, const std::string& path) {
    checkPerturbationFormat(path);
    writeFile(path, encodePng(perturbationOf(comparison).picture));
}

void checkAdversarialFormat(const Study& study, const std::string& path, const ExportOptions& options) {
    const std::string extension = fileExtension(path);
    if (extension != ".png" && extension != ".npy" && !isJpeg(path))
        refuse("Can't write {}: an adversarial image is saved as .png or .jpg, or unrounded as .npy.",
               fileName(path));
    if (extension != ".npy" && !study.classifier.input().isImage)
        refuse("Can't write {}: the model's input is not an image. Save it as .npy.", fileName(path));
    if (const int64_t channels = study.classifier.input().channels;
        extension != ".npy" && channels != 1 && channels != 3)
        refuse("Can't write {}: such a file can't hold the model's {} channels. Save one sample as .npy.",
               fileName(path), channels);
    if (extension == ".npy" && options.sourceSize)
        refuse("Can't write {} at the source's size: a .npy file has the model's own shape.", fileName(path));
}

void checkCorruptedSize(const CorruptionChoice& corruption, const ExportOptions& options) {
    if (corruption.isOn() && options.sourceSize)
        refuse("A corruption is applied at the model's size, so the image can't be saved at its source's.");
}

void checkRoomForSources(const Study& study, const std::vector<size_t>& samples, size_t atOnce) {
    std::vector<double> needs;
    for (const size_t sample : samples) {
        // A sample without a file of its own is a row of an array, which is in memory already.
        const std::string path = study.samples.path(sample);
        if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
            continue;
        const ClaimedSize size = claimedSize(readFile(path));
        // A file that states an impossible size is refused as damaged when it is read.
        if (size.width * size.height <= std::min<double>(size.mostPixels, limits::imagePixels))
            needs.push_back(bytesForStoring(size.height, size.width, study.classifier.input()));
    }
    std::ranges::sort(needs, std::greater());
    needs.resize(std::min(needs.size(), atOnce));
    const std::string what = needs.size() > 1 ? fmt::format("Saving {} at once, at their sources' size,",
                                                            counted(needs.size(), "image"))
                                              : "Saving the image at its source's size";
    requireMemory(std::accumulate(needs.begin(), needs.end(), 0.0), what);
}

SavedImage saveAdversarial(Explorer& explorer, const Comparison& comparison, const std::string& path,
                           const ExportOptions& options, const Control& control) {
    const Study& study = explorer.study();
    const InputSpec& input = study.classifier.input();
    checkAdversarialFormat(study, path, options);
    checkCorruptedSize(comparison.request.corruption, options);
    if (std::error_code ignored; std::filesystem::exists(path, ignored))
        protectSources(study, path);
    if (options.sourceSize)
        checkRoomForSources(study, {comparison.request.sample});
    const Encoding encoding{options.sourceSize,
                            isJpeg(path) ? std::optional(options.jpegQuality) : std::nullopt};

    SavedImage saved;
    if (fileExtension(path) == ".npy") {
        writeFile(path, encodeNpy(toModelLayout(*comparison.adversarial, input)));
        const Image readBack = fromModelLayout(readNpy(path).tensor.values, input);
        saved.prediction = explorer.predict(readBack);
        saved.distance = distanceBetween(readBack.pixels, comparison.original->pixels);
    } else if (comparison.request.corruption.isOn()) {
        // A corrupted image has 8 bits already, and no budget to keep.
        Image opaque = *comparison.adversarial;
        opaque.alpha.clear();
        writeFile(path, encoding.encode(opaque));
        const Image readBack = fitImage(readImage(path), input, {});
        saved.prediction = explorer.predict(readBack);
        saved.distance = distanceBetween(readBack.pixels, comparison.original->pixels);
        if (encoding.jpegQuality)
            saved.warnings.push_back(
                {"compressed-again",
                 "JPEG changes the corrupted image further. PNG keeps it as it was measured."});
    } else {
        if (const auto [least, most] = std::ranges::minmax(comparison.original->pixels);
            least < 0 || most > 1)
            refuse("Can't write {}: the values are not pixels in 0..1. Save them as .npy.", fileName(path));
        RoundedImage found = roundForStoring(explorer, comparison, encoding, control);
        const Image& original = *found.original;
        writeFile(path, encoding.encode(found.image));
        saved.undone = found.unroundedSuccess;
        if (encoding.jpegQuality)
            saved.encoderDistance = distanceBetween(found.image.pixels, original.pixels);
        if (comparison.request.attack.norm->distance(found.image.pixels, original.pixels) >
            comparison.request.eps + 2e-6)
            saved.warnings.push_back(
                {"over-budget",
                 "The source is finer than 8 bits, and rounding it is by itself a change of more than ε."});
        if (encoding.jpegQuality && !original.alpha.empty())
            saved.warnings.push_back({"alpha-dropped", "JPEG has no transparency, so the image's is lost."});

        // The image may be very large, so it makes room for the one that is read back.
        found.image = Image();
        Image readBack = readImage(path);
        saved.distance = distanceFromOriginal(readBack, original);
        if (const Norm* norm = comparison.request.attack.norm; encoding.jpegQuality && norm->isSparse())
            saved.warnings.push_back(
                {"jpeg-not-sparse",
                 fmt::format("JPEG changes most values a little, so in {} only the image that "
                             "was compressed is within ε. A PNG keeps the budget.",
                             norm->title())});
        saved.prediction = explorer.predict(fitImage(std::move(readBack), input, study.samples.store->fit()));
    }
    saved.success = comparison.goal.isMetBy(study.classifier.heads, saved.prediction);
    saved.undone = saved.undone && !saved.success;

    if (saved.undone) {
        const std::string message =
            fmt::format("No {} within ε was found that {}.", encoding.jpegQuality ? "JPEG" : "8-bit image",
                        describeOutcome(comparison.goal, true));
        const std::string advice =
            options.suggestEps ? suggestEps(explorer, comparison.request, encoding, options, control, saved)
                               : "";
        saved.warnings.push_back({"lost-on-saving", message + advice});
    } else if (comparison.success && !saved.success &&
               (comparison.request.level != 0 || !comparison.request.corruption.isOn())) {
        saved.warnings.push_back({"needs-noise", "The saved image doesn't fool the model as loaded: it needs "
                                                 "the weight noise too, which is not in the file."});
    }
    return saved;
}

} // namespace jostle
