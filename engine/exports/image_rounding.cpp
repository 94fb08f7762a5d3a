#include "exports/image_rounding.h"

#include "kernels/kernels.h"

#include <algorithm>

namespace jostle {
namespace {

// Lets ε = 8/255 reach eight levels though neither is exact in binary.
constexpr double slack = 1e-6;

void roundScaled(const Image& original, std::span<const float> change, float scale, double eps,
                 Image& rounded) {
    std::vector<uint8_t> levels(change.size());
    kernels::addScaled(original.pixels, scale, change, rounded.pixels);
    kernels::toLevels(rounded.pixels, levels);
    kernels::fromLevels(levels, rounded.pixels);
    const auto reach = static_cast<float>(eps + slack);
    for (size_t i = 0; i < levels.size(); ++i) {
        if (std::abs(rounded.pixels[i] - original.pixels[i]) > reach) {
            const int nearest = toLevel(original.pixels[i]);
            int level = levels[i];
            while (level != nearest && std::abs(fromLevel(level) - original.pixels[i]) > reach)
                level += level > nearest ? -1 : 1;
            rounded.pixels[i] = fromLevel(level);
        }
    }
}

/// Unless the norm bounds each value by itself, rounding changes the length. This then takes the largest
/// scale up to `most` that fits.
Image roundAtLargestScale(const Image& original, std::span<const float> point, const Norm* norm, double eps,
                          float most) {
    std::vector<float> change(point.size());
    kernels::addScaled(point, -1, original.pixels, change);
    Image rounded = original;
    rounded.eightBit = true;
    const auto fits = [&](float scale) {
        roundScaled(original, change, scale, eps, rounded);
        return norm->boundsEachValue() || norm->distance(rounded.pixels, original.pixels) <= eps + slack;
    };
    if (fits(norm->boundsEachValue() ? 1 : most))
        return rounded;
    float low = 0;
    float high = most;
    for (int round = 0; round < 14; ++round) {
        const float middle = (low + high) / 2;
        if (fits(middle))
            low = middle;
        else
            high = middle;
    }
    roundScaled(original, change, low, eps, rounded);
    return rounded;
}

/// The source's pixels that the model sees and that the mask, if there is one, lets change.
std::vector<float> maskAtSource(const Study& study, const Image& source, const Image* mask) {
    InputSpec plane = study.classifier.input();
    plane.channels = 1;
    const Resampler resampler({source.height, source.width, 1}, plane, study.samples.store->fit());
    std::vector<float> seen(static_cast<size_t>(source.height * source.width));
    std::vector<float> allowed(seen.size());
    std::vector<float> weights(plane.count(), 1);
    resampler.pullBack(weights, seen);
    for (size_t i = 0; i < weights.size() && mask != nullptr; ++i)
        weights[i] = mask->pixels[i] < 0.5F ? 0 : 1;
    resampler.pullBack(weights, allowed);
    for (size_t i = 0; i < seen.size(); ++i)
        allowed[i] = seen[i] > 0 ? allowed[i] / seen[i] : 0;
    return allowed;
}

class RoundingSearch {
public:
    RoundingSearch(Explorer& explorer, const Comparison& comparison, const Encoding& encoding,
                   const Control& control)
        : study_(explorer.study()), comparison_(comparison), request_(comparison.request),
          encoding_(encoding), control_(control), explorer_(explorer),
          original_(encoding.sourceSize
                        ? std::make_shared<const Image>(study_.samples.source(request_.sample))
                        : comparison.original),
          lens_(*original_, study_.classifier.input(), study_.samples.store->fit()),
          resampled_(original_->height != comparison.original->height ||
                     original_->width != comparison.original->width ||
                     original_->channels != comparison.original->channels) {
        if (resampled_)
            mask_ = maskAtSource(study_, *original_, request_.mask.get());
        else if (request_.mask)
            mask_ = request_.mask->pixels;
    }

    RoundedImage run() {
        RoundedImage result{original_};
        result.unroundedSuccess =
            comparison_.goal.isMetBy(study_.classifier.heads, explorer_.predict(*comparison_.adversarial));
        std::vector<float> point = comparison_.adversarial->pixels;
        if (resampled_) {
            Attacker& attacker = explorer_.lendAttacker(request_.attack.precision);
            point.resize(original_->pixels.size());
            attacker.begin({original_, request_.attack, comparison_.goal, key(), false, mask_, &lens_})
                .run(request_.eps, point, [&](double) { control_.checkpoint(); });
            result.unroundedSuccess = result.unroundedSuccess || attacker.victim().query(point).success;
        }
        result.image = roundAtLargestScale(*original_, point, request_.attack.norm, request_.eps, 1);
        result.success =
            comparison_.goal.isMetBy(study_.classifier.heads, explorer_.predict(asOpened(result.image)));
        if (!result.success && result.unroundedSuccess && request_.eps + slack >= 0.5 / 255)
            searchOn(point, result);
        return result;
    }

private:
    RandomKey key() const { return attackKey(study_, request_.seed, request_.sample); }

    Image asOpened(const Image& image) const {
        return fitImage(encoding_.jpegQuality ? decodeImage(encoding_.encode(image), "the JPEG") : image,
                        study_.classifier.input(), study_.samples.store->fit());
    }

    /// A minimum-norm result should stay small, so its ball grows from its own size.
    void searchOn(std::vector<float>& point, RoundedImage& result) {
        const Norm* norm = request_.attack.norm;
        double radius = attackNamed(request_.attack.name).kind == Attack::Kind::MinimumNorm
                            ? std::max(norm->distance(point, original_->pixels), 1.0 / 255)
                            : request_.eps;
        for (; !result.success; radius *= 1.3) {
            if (norm->boundsEachValue())
                radius = std::ceil(255 * radius - 1e-4) / 255;
            if (radius + slack >= request_.eps) {
                refine(point, request_.eps, 100, result);
                return;
            }
            refine(point, radius, 15, result);
        }
    }

    /// PGD with momentum on an unrounded point. Its gradient is taken where the stored image lands, as if
    /// rounding and compression passed every change on.
    void refine(std::vector<float>& point, double radius, int steps, RoundedImage& result) {
        constexpr double comfortable = 0.25; // A margin that another decoder's rounding is unlikely to undo.
        constexpr float mostScale = 32;
        Attacker& attacker = explorer_.lendAttacker(Precision::Fp32);
        attacker.begin({comparison_.original, {}, comparison_.goal, key()});
        Victim& victim = attacker.victim();
        Box box(true);
        if (!mask_.empty())
            box.pinOutside(mask_, original_->pixels);
        const Ball ball{request_.attack.norm, original_->pixels, static_cast<float>(radius), box};

        std::vector<float> atModel(study_.classifier.input().count());
        std::vector<float> gradient(point.size());
        std::vector<float> momentum(point.size(), 0);
        Victim::Reading best{-INFINITY};
        for (int step = 0; step <= steps && (!best.success || best.objective < comfortable); ++step) {
            control_.checkpoint();
            Image image =
                roundAtLargestScale(*original_, point, ball.norm, radius, step == 0 ? 1 : mostScale);
            victim.evaluate(asOpened(image).pixels);
            victim.gradient(atModel);
            const Victim::Reading reading{victim.turnTo({Objective::Loss::Margin}), victim.isSafeSuccess()};
            if (reading.isBetterThan(best)) {
                best = reading;
                result.image = std::move(image);
                result.success = reading.success;
            }
            lens_.pullBack(atModel, gradient);
            box.keepMovable(gradient);
            const auto scale = static_cast<float>(1 / l2Norm()->length(gradient));
            if (!std::isfinite(scale))
                return;
            kernels::addScaled(momentum, -0.5F, momentum, momentum);
            kernels::addScaled(momentum, scale, gradient, momentum);
            ball.ascend(point, momentum,
                        ball.radius * std::lerp(0.25F, 0.025F, static_cast<float>(step) / steps));
        }
    }

    const Study& study_;
    const Comparison& comparison_;
    const ComparisonRequest& request_;
    const Encoding& encoding_;
    const Control& control_;
    Explorer& explorer_;
    std::shared_ptr<const Image> original_;
    Resampler lens_;
    bool resampled_;
    std::vector<float> mask_;
};

} // namespace

std::string Encoding::encode(const Image& image) const {
    return jpegQuality ? encodeJpeg(image, *jpegQuality) : encodePng(image);
}

Image roundWithinEps(const Image& original, const Image& adversarial, const Norm* norm, double eps) {
    return roundAtLargestScale(original, adversarial.pixels, norm, eps, 1);
}

RoundedImage roundForStoring(Explorer& explorer, const Comparison& comparison, const Encoding& encoding,
                             const Control& control) {
    return RoundingSearch(explorer, comparison, encoding, control).run();
}

} // namespace jostle
