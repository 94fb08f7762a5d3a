#include "exports/image_rounding.h"

#include "exports/cell_grid.h"
#include "kernels/kernels.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

// Lets ε = 8/255 reach eight levels though neither is exact in binary.
constexpr double slack = 1e-6;

/// Moves each rounded value that is more than ε from the original back towards it, level by level.
void pullWithin(double eps, std::span<const float> original, std::span<const uint8_t> levels,
                std::span<float> rounded) {
    const auto reach = static_cast<float>(eps + slack);
    for (size_t i = 0; i < levels.size(); ++i) {
        if (std::abs(rounded[i] - original[i]) > reach) {
            const int nearest = toLevel(original[i]);
            int level = levels[i];
            while (level != nearest && std::abs(fromLevel(level) - original[i]) > reach)
                level += level > nearest ? -1 : 1;
            rounded[i] = fromLevel(level);
        }
    }
}

/// `change` has the values of the grid's cells.
void roundScaled(const Image& original, const CellGrid& grid, std::span<const float> change, float scale,
                 double eps, Image& rounded) {
    const auto length = static_cast<size_t>(original.width * original.channels);
    std::vector<uint8_t> levels(length);
    std::vector<float> buffer;
    for (int64_t row = 0; row < original.height; ++row) {
        const std::span<const float> from = std::span(original.pixels).subspan(row * length, length);
        const std::span<float> to = std::span(rounded.pixels).subspan(row * length, length);
        kernels::addScaled(from, scale, grid.spreadRow(change, row, buffer), to);
        kernels::toLevels(to, levels);
        kernels::fromLevels(levels, to);
        pullWithin(eps, from, levels, to);
    }
}

std::vector<float> changeFrom(const Image& start, std::span<const float> point) {
    std::vector<float> change(point.size());
    kernels::addScaled(point, -1, start.pixels, change);
    return change;
}

/// In L2 and L1, rounding changes the length, so this takes the largest scale up to `most` that fits. In L0
/// every scale fits, and L∞ needs none.
Image roundAtLargestScale(const Image& original, const CellGrid& grid, std::span<const float> change,
                          const Norm* norm, double eps, float most) {
    Image rounded = original;
    rounded.eightBit = true;
    const auto fits = [&](float scale) {
        roundScaled(original, grid, change, scale, eps, rounded);
        return norm->boundsEachValue() || norm->countsValues() ||
               norm->distance(rounded.pixels, original.pixels) <= eps + slack;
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
    roundScaled(original, grid, change, low, eps, rounded);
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
          grid_(*original_, study_.classifier.input()),
          cells_(grid_.isCoarse() ? std::make_shared<const Image>(grid_.shrink(*original_)) : original_),
          lens_(*cells_, study_.classifier.input(), study_.samples.store->fit()),
          resampled_(original_->height != comparison.original->height ||
                     original_->width != comparison.original->width ||
                     original_->channels != comparison.original->channels),
          cellWeight_(request_.attack.norm->length(std::vector<float>(grid_.mostPixelsInCell(), 1))) {
        if (resampled_)
            mask_ = maskAtSource(study_, *cells_, request_.mask.get());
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
            point.resize(cells_->pixels.size());
            attacker.begin({cells_, request_.attack, comparison_.goal, key(), false, mask_, &lens_})
                .run(request_.eps / cellWeight_, point, [&](double) { control_.checkpoint(); });
            result.unroundedSuccess = result.unroundedSuccess || attacker.victim().query(point).success;
        }
        Candidate best{.change = changeFrom(*cells_, point), .radius = request_.eps};
        best.success = comparison_.goal.isMetBy(study_.classifier.heads, explorer_.predict(asOpened(best)));
        if (!best.success && result.unroundedSuccess && request_.eps + slack >= 0.5 / 255)
            searchOn(point, best);
        result.image = imageOf(best);
        result.success = best.success;
        return result;
    }

private:
    /// What a rounded image is made from. The search keeps this, since the image itself may be very large.
    struct Candidate {
        std::vector<float> change; ///< This has the values of the cells.
        double radius = 0;
        float mostScale = 1;
        bool success = false;
    };

    RandomKey key() const { return attackKey(study_, request_.seed, request_.sample); }

    Image imageOf(const Candidate& candidate) const {
        return roundAtLargestScale(*original_, grid_, candidate.change, request_.attack.norm,
                                   candidate.radius, candidate.mostScale);
    }

    /// Returns what the model gets when the stored file is opened.
    Image asOpened(const Candidate& candidate) const {
        const InputSpec& input = study_.classifier.input();
        if (!encoding_.jpegQuality)
            return fitImage(imageOf(candidate), input, study_.samples.store->fit());
        const std::string file = encoding_.encode(imageOf(candidate));
        return fitImage(decodeImage(file, "the JPEG"), input, study_.samples.store->fit());
    }

    /// A minimum-norm result should stay small, so its ball grows from its own size.
    void searchOn(std::vector<float>& point, Candidate& result) {
        const Norm* norm = request_.attack.norm;
        double radius = attackNamed(request_.attack.name).kind == Attack::Kind::MinimumNorm
                            ? std::max(cellWeight_ * norm->distance(point, cells_->pixels), 1.0 / 255)
                            : request_.eps;
        for (; !result.success; radius *= 1.3) {
            if (norm->boundsEachValue())
                radius = std::ceil(255 * radius - 1e-4) / 255;
            else if (norm->countsValues())
                radius = std::ceil(radius);
            if (radius + slack >= request_.eps) {
                refine(point, request_.eps, 100, result);
                return;
            }
            refine(point, radius, 15, result);
        }
    }

    /// PGD with momentum on an unrounded point. Its gradient is taken where the stored image lands, as if
    /// rounding and compression passed every change on.
    void refine(std::vector<float>& point, double radius, int steps, Candidate& result) {
        constexpr double comfortable = 0.25; // A margin that another decoder's rounding is unlikely to undo.
        constexpr float mostScale = 32;
        Attacker& attacker = explorer_.lendAttacker(Precision::Fp32);
        attacker.begin({comparison_.original, {}, comparison_.goal, key()});
        Victim& victim = attacker.victim();
        Box box(true);
        if (!mask_.empty())
            box.pinOutside(mask_, cells_->pixels);
        const Ball ball{request_.attack.norm, cells_->pixels, static_cast<float>(radius / cellWeight_), box};

        std::vector<float> atModel(study_.classifier.input().count());
        std::vector<float> gradient(point.size());
        std::vector<float> momentum(point.size(), 0);
        Victim::Reading best{-INFINITY};
        for (int step = 0; step <= steps && (!best.success || best.objective < comfortable); ++step) {
            control_.checkpoint();
            Candidate candidate{.change = changeFrom(*cells_, point),
                                .radius = radius,
                                .mostScale = step == 0 ? 1 : mostScale};
            victim.evaluate(asOpened(candidate).pixels);
            victim.gradient(atModel);
            const Victim::Reading reading{victim.turnTo({Objective::Loss::Margin}), victim.isSafeSuccess()};
            if (reading.isBetterThan(best)) {
                best = reading;
                result = std::move(candidate);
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
    CellGrid grid_;
    std::shared_ptr<const Image> cells_; ///< The attack works on this, which has a pixel for each cell.
    Resampler lens_;
    bool resampled_;
    double cellWeight_; ///< A change to the cells is up to this many times as long on the pixels.
    std::vector<float> mask_;
};

} // namespace

std::string Encoding::encode(const Image& image) const {
    return jpegQuality ? encodeJpeg(image, *jpegQuality) : encodePng(image);
}

Image roundWithinEps(const Image& original, const Image& adversarial, const Norm* norm, double eps) {
    return roundAtLargestScale(original, CellGrid(original), changeFrom(original, adversarial.pixels), norm,
                               eps, 1);
}

RoundedImage roundForStoring(Explorer& explorer, const Comparison& comparison, const Encoding& encoding,
                             const Control& control) {
    return RoundingSearch(explorer, comparison, encoding, control).run();
}

} // namespace jostle
