#include "experiments/saving.h"

#include "core/files.h"
#include "core/kernels.h"
#include "data/npy.h"
#include "experiments/scales.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

// Lets ε = 8/255 reach eight levels though neither is exact in binary.
constexpr double slack = 1e-6;

void roundScaled(const Comparison& comparison, float scale, Image& rounded) {
    const std::vector<float>& original = comparison.original->pixels;
    const double reach = comparison.request.eps + slack;
    for (size_t i = 0; i < original.size(); ++i) {
        int level = toLevel(std::lerp(original[i], comparison.adversarial->pixels[i], scale));
        if (std::abs(fromLevel(level) - original[i]) > reach) {
            const int nearest = toLevel(original[i]);
            level += level > nearest ? -1 : level < nearest ? 1 : 0;
        }
        rounded.pixels[i] = fromLevel(level);
    }
}

bool succeeds(Explorer& explorer, const Comparison& comparison, const Prediction& prediction) {
    const Study& study = explorer.study();
    return comparison.goal().isMetBy(study.head().predictedClass(prediction[study.headIndex]));
}

std::optional<double> smallestSurvivingEps(Explorer& explorer, ComparisonRequest request,
                                           const Control& control) {
    // Whole grey levels for L∞, and steps of about 6% for L2.
    const bool linf = request.attack.norm == Norm::Linf;
    const double from = request.eps;
    const int last = linf ? 255 - static_cast<int>(255 * (from + slack)) : 160;
    const auto epsAt = [&](int step) {
        return linf ? (255 - last + step) / 255.0 : roundToDigits(from * std::pow(1.06, step), 2);
    };
    const auto survives = [&](int step) {
        control.checkpoint();
        request.eps = epsAt(step);
        const Comparison attempt = explorer.compare(request, [&](double) { control.checkpoint(); });
        return succeeds(explorer, attempt, explorer.predict(roundWithinEps(attempt)));
    };

    int failed = 0;
    int worked = 1;
    for (; worked <= last && !survives(worked);
         worked = worked == last ? last + 1 : std::min(2 * worked, last))
        failed = worked;
    if (worked > last)
        return std::nullopt;
    while (worked - failed > 1) {
        const int middle = (failed + worked) / 2;
        (survives(middle) ? worked : failed) = middle;
    }
    return epsAt(worked);
}

} // namespace

Image roundWithinEps(const Comparison& comparison) {
    Image rounded = *comparison.adversarial;
    rounded.eightBit = true;
    const auto fits = [&](float scale) {
        roundScaled(comparison, scale, rounded);
        return comparison.request.attack.norm == Norm::Linf ||
               distanceBetween(rounded.pixels, comparison.original->pixels).l2 <=
                   comparison.request.eps + slack;
    };
    if (fits(1))
        return rounded;
    // Rounding has lengthened the perturbation: shrink it until it fits again.
    float low = 0;
    float high = 1;
    for (int round = 0; round < 12; ++round) {
        const float middle = (low + high) / 2;
        (fits(middle) ? low : high) = middle;
    }
    fits(low);
    return rounded;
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

void savePerturbation(const Comparison& comparison, const std::string& path) {
    if (fileExtension(path) != ".png")
        refuse("Can't write {}: the perturbation is saved as .png.", fileName(path));
    writeFile(path, encodePng(perturbationOf(comparison).picture));
}

void protectSources(const Study& study, const std::string& path) {
    std::vector<std::string> sources = study.request.data;
    sources.insert(sources.end(), {study.request.model, study.request.classesFile});
    if (!study.request.data.empty())
        sources.push_back(study.request.data.front() + "/labels.csv");
    const std::string name = fileName(path);
    for (size_t index = 0; study.samples.store && index < study.samples.store->source().size(); ++index)
        if (const std::string source = study.samples.store->source().path(index); source.ends_with(name))
            sources.push_back(source);
    if (std::ranges::any_of(sources, [&](const std::string& source) { return isSameFile(source, path); }))
        refuse("{} is one of the files being studied. Choose another name.", fileName(path));
}

void checkAdversarialPath(const Study& study, const std::string& path) {
    const std::string extension = fileExtension(path);
    if (extension != ".png" && extension != ".npy")
        refuse("Can't write {}: an adversarial image is saved as .png, or unrounded as .npy.",
               fileName(path));
    if (extension == ".png" && !study.classifier.input().isImage)
        refuse("Can't write {}: the model's input is not an image. Save it as .npy.", fileName(path));
    protectSources(study, path);
}

SavedImage saveAdversarial(Explorer& explorer, const Comparison& comparison, const std::string& path,
                           const Control& control) {
    const Study& study = explorer.study();
    const InputSpec& input = study.classifier.input();
    checkAdversarialPath(study, path);
    const bool png = fileExtension(path) == ".png";
    if (const auto [least, most] = std::ranges::minmax(comparison.original->pixels);
        png && (least < 0 || most > 1))
        refuse("Can't write {}: the values are not pixels in 0..1. Save them as .npy.", fileName(path));
    writeFile(path, png ? encodePng(roundWithinEps(comparison))
                        : encodeNpy(toModelLayout(*comparison.adversarial, input)));
    const Image readBack =
        png ? fitImage(readImage(path), input, {}) : fromModelLayout(readNpy(path).tensor.values, input);

    SavedImage saved{.prediction = explorer.predict(readBack),
                     .distance = distanceBetween(readBack.pixels, comparison.original->pixels)};
    saved.success = succeeds(explorer, comparison, saved.prediction);
    saved.undone =
        !saved.success && succeeds(explorer, comparison, explorer.predict(*comparison.adversarial));
    if (saved.undone) {
        saved.survivingEps = smallestSurvivingEps(explorer, comparison.request, control);
        saved.warnings.push_back(
            {"lost-on-saving",
             "Rounding to 8 bits undid the attack: the saved image doesn't fool the model. " +
                 (saved.survivingEps
                      ? fmt::format("The smallest ε found that survives is {}.",
                                    formatEps(*saved.survivingEps, comparison.request.attack.norm))
                      : "No larger ε was found that survives.")});
    } else if (comparison.success && !saved.success) {
        saved.warnings.push_back({"needs-noise", "The saved image doesn't fool the model as loaded: it needs "
                                                 "the weight noise too, which is not in the file."});
    }
    return saved;
}

} // namespace jostle
