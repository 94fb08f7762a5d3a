#include "attacks/attack.h"
#include "kernels/kernels.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

namespace jostle {
namespace {

struct Patch {
    size_t top = 0;
    size_t left = 0;
    size_t rows = 0;
    size_t columns = 0;

    auto operator<=>(const Patch&) const = default;
};

class Dice {
public:
    explicit Dice(const RandomKey& key) : key_(key) {}

    size_t below(size_t count) {
        return static_cast<size_t>(key_.uniform(next_++) * static_cast<double>(count));
    }
    float sign() { return below(2) == 0 ? -1 : 1; }

private:
    RandomKey key_;
    uint64_t next_ = 0;
};

void normalise(const Norm* norm, std::span<float> values, double length) {
    const auto factor = static_cast<float>(length / (norm->length(values) + 1e-12));
    kernels::binary(kernels::Binary::Multiply, {values.data(), 1}, {&factor, 0}, values.data(),
                    values.size());
}

/// A peak beside a trough, of length 1. Each is a stack of nested rectangles, the k-th 1/k² high,
/// or 1/k⁴ in L1.
std::vector<float> peakAndTrough(const Norm* norm, size_t rows, size_t columns, bool sideBySide) {
    const size_t along = sideBySide ? columns : rows;
    const size_t across = sideBySide ? rows : columns;
    const auto gap = [](size_t a, size_t b) { return std::max(a, b) - std::min(a, b); };
    std::vector<float> pattern(rows * columns, 0);
    for (const bool trough : {false, true}) {
        const size_t first = trough ? along / 2 : 0;
        const size_t extent = trough ? along - first : along / 2;
        std::vector<float> heights(std::max(extent, across) / 2 + 2, 0);
        for (size_t ring = heights.size() - 1; ring-- > 0;) {
            const float rise = 1 / static_cast<float>((ring + 1) * (ring + 1));
            heights[ring] = heights[ring + 1] + (norm == l1Norm() ? rise * rise : rise);
        }
        std::vector<float> hill(extent * across);
        for (size_t i = 0; i < hill.size(); ++i)
            hill[i] = heights[std::max(gap(i / across, extent / 2), gap(i % across, across / 2))];
        normalise(norm, hill, trough ? -1 : 1);
        for (size_t i = 0; i < hill.size(); ++i)
            pattern[sideBySide ? i % across * columns + first + i / across : first * columns + i] = hill[i];
    }
    normalise(norm, pattern, 1);
    return pattern;
}

class Square final : public Search {
public:
    explicit Square(Problem problem)
        : Search(std::move(problem)), width_(static_cast<size_t>(problem_.original.width)),
          channels_(static_cast<size_t>(problem_.original.channels)), region_(movableRegion()),
          paintsCorners_(problem_.norm->boundsEachValue()) {}

private:
    Patch movableRegion() const {
        size_t top = SIZE_MAX;
        size_t left = SIZE_MAX;
        size_t bottom = 0;
        size_t right = 0;
        for (size_t pixel = 0; pixel * channels_ < problem_.original.pixels.size(); ++pixel) {
            if (!problem_.box.isPinned(pixel * channels_)) {
                top = std::min(top, pixel / width_);
                left = std::min(left, pixel % width_);
                bottom = pixel / width_ + 1;
                right = std::max(right, pixel % width_ + 1);
            }
        }
        return bottom == 0 ? Patch() : Patch{top, left, bottom - top, right - left};
    }

    /// Calls `body(index in the image, index in the patch)` for one channel.
    template <class Body>
    void forValues(const Patch& patch, size_t channel, Body body) const {
        for (size_t row = 0; row < patch.rows; ++row)
            for (size_t column = 0; column < patch.columns; ++column)
                body(((patch.top + row) * width_ + patch.left + column) * channels_ + channel,
                     row * patch.columns + column);
    }

    /// A square, unless the region is too narrow for one, as a row of features is.
    Patch randomPatch(int query, Dice& dice) const {
        double area =
            problem_.settings.at("first-share") * static_cast<double>(region_.rows * region_.columns);
        for (const int halving : {10, 50, 200, 500, 1000, 2000, 4000, 6000, 8000})
            area /= query > halving ? 2 : 1;
        auto side = static_cast<size_t>(std::max(std::round(std::sqrt(area)), 1.0));
        if (!paintsCorners_)
            side = std::max<size_t>(side, 3) | 1;
        const size_t rows = std::min(side, region_.rows);
        const size_t wide = std::max(side, rows < side ? static_cast<size_t>(area) / rows : 0);
        const size_t columns = std::min(wide, region_.columns);
        return {region_.top + dice.below(region_.rows - rows + 1),
                region_.left + dice.below(region_.columns - columns + 1), rows, columns};
    }

    const std::vector<float>& patternFor(const Patch& patch, Dice& dice) {
        const bool sideBySide = patch.rows == 1 || (patch.columns > 1 && dice.sign() > 0);
        std::vector<float>& pattern = patterns_[{patch.rows, patch.columns, sideBySide}];
        if (pattern.empty())
            pattern = peakAndTrough(problem_.norm, patch.rows, patch.columns, sideBySide);
        return pattern;
    }

    /// `signs` has a bit for each channel. Channels past `signBits_` use those bits again.
    void paint(const Ball& ball, const Patch& patch, size_t signs, std::span<float> point) const {
        for (size_t channel = 0; channel < channels_; ++channel) {
            const float shift = (signs >> (channel % signBits_) & 1) != 0 ? ball.radius : -ball.radius;
            forValues(patch, channel, [&](size_t at, size_t) { point[at] = ball.centre[at] + shift; });
        }
        ball.box.confine(point);
    }

    /// `point` holds a perturbation, and gets the point at which that has the ball's radius.
    static void spendBudget(const Ball& ball, std::span<float> point) {
        ball.box.keepMovable(point);
        // In L1 it overshoots, because the projection then makes it sparser.
        const bool isL1 = ball.norm == l1Norm();
        normalise(ball.norm, point, isL1 ? 3 * ball.radius : ball.radius);
        kernels::addScaled(ball.centre, 1, point, point);
        if (isL1)
            ball.project(point);
        else
            ball.box.confine(point);
    }

    void startWithTiles(const Ball& ball, Dice& dice, std::span<float> point) {
        std::ranges::fill(point, 0.0F);
        const size_t side = std::max<size_t>(std::min(region_.rows, region_.columns) / 5, 1);
        for (size_t top = region_.rows % side / 2; top + side <= region_.rows; top += side) {
            for (size_t left = region_.columns % side / 2; left + side <= region_.columns; left += side) {
                const Patch tile{region_.top + top, region_.left + left, side, side};
                const std::vector<float>& pattern = patternFor(tile, dice);
                for (size_t channel = 0; channel < channels_; ++channel)
                    forValues(tile, channel, [&, sign = dice.sign()](size_t at, size_t i) {
                        point[at] = sign * pattern[i];
                    });
            }
        }
        spendBudget(ball, point);
    }

    /// Moves what one patch has of the budget, and what is unspent, into a new pattern on another.
    void moveMass(const Ball& ball, const Patch& to, const Patch& from, Dice& dice, std::span<float> point) {
        kernels::addScaled(point, -1, ball.centre, point);
        // Mass is what adds up over the values: their squares in L2, and their magnitudes in L1.
        const bool isL1 = ball.norm == l1Norm();
        const auto massOf = isL1 ? kernels::sumOfMagnitudes : kernels::sumOfSquares;
        const double unspent =
            std::max((isL1 ? ball.radius : ball.radius * ball.radius) - massOf(point), 0.0);
        const std::vector<float>& pattern = patternFor(to, dice);
        std::vector<float> fresh(pattern.size());
        for (size_t channel = 0; channel < channels_; ++channel) {
            forValues(to, channel, [&](size_t at, size_t i) { fresh[i] = std::exchange(point[at], 0.0F); });
            double mass = unspent / static_cast<double>(channels_) + massOf(fresh);
            forValues(from, channel, [&](size_t at, size_t) {
                const double taken = std::exchange(point[at], 0.0F);
                mass += isL1 ? std::abs(taken) : taken * taken;
            });
            normalise(ball.norm, fresh, 1);
            kernels::addScaled(fresh, dice.sign(), pattern, fresh);
            normalise(ball.norm, fresh, isL1 ? mass : std::sqrt(mass));
            forValues(to, channel, [&](size_t at, size_t i) { point[at] = fresh[i]; });
        }
        spendBudget(ball, point);
    }

    void search(const Ball& ball, std::span<float> result, const StepHook& onStep) override {
        if (region_.rows == 0)
            return;
        const Objective margin{Objective::Loss::Margin};
        const int queries = problem_.whole("steps");
        Dice dice(problem_.key);
        if (!paintsCorners_)
            startWithTiles(ball, dice, result);
        else
            for (size_t column = 0; column < region_.columns; ++column)
                paint(ball, {region_.top, region_.left + column, region_.rows, 1}, dice.below(1 << signBits_),
                      result);

        Victim::Reading best = problem_.victim.query(result, margin);
        std::vector<float> trial(result.size());
        // On a small image the same square comes up again and again, and its answer stands until one is kept.
        std::set<std::pair<Patch, size_t>> tried;
        for (int query = 0; query < queries && !(best.success && problem_.stopAtSuccess); ++query) {
            onStep(static_cast<double>(query) / queries);
            const Patch patch = randomPatch(query, dice);
            const size_t signs = dice.below(1 << signBits_);
            if (paintsCorners_ && !tried.emplace(patch, signs).second)
                continue;
            std::copy_n(result.data(), result.size(), trial.data());
            if (paintsCorners_)
                paint(ball, patch, signs, trial);
            else
                moveMass(ball, patch, randomPatch(query, dice), dice, trial);
            if (std::memcmp(trial.data(), result.data(), result.size_bytes()) == 0)
                continue;
            if (const Victim::Reading reading = problem_.victim.query(trial, margin);
                reading.isBetterThan(best)) {
                best = reading;
                tried.clear();
                std::ranges::copy(trial, result.begin());
            }
        }
    }

    size_t width_;
    size_t channels_;
    size_t signBits_ = std::min<size_t>(channels_, 24);
    Patch region_;
    /// Square is two algorithms. In L∞ it paints patches at ±ε, and in L2 and L1 it moves mass between them.
    bool paintsCorners_;
    std::map<std::tuple<size_t, size_t, bool>, std::vector<float>> patterns_;
};

} // namespace

Attack squareAttack() {
    using enum Setting::Kind;
    return {
        .name = "square",
        .title = "Square",
        .help =
            "Tries random squares and keeps those that help. It needs no gradient, so masking can't fool it.",
        .settings = {{"steps", "Queries", "How many squares to try.", Integer, 5000, 1, 1e6},
                     {"first-share", "First share", "The share of the image in the first squares.", Real, 0.8,
                      0.001, 1}},
        .kind = Attack::Kind::Iterative,
        .start = startSearch<Square>,
        .norms = {linfNorm(), l2Norm(), l1Norm()},
        .usesGradient = false};
}

} // namespace jostle
