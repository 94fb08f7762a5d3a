#include "attacks/attack.h"
#include "kernels/kernels.h"

#include <algorithm>
#include <cfloat>

namespace jostle {
namespace {

/// A point as a function of free parameters: through tanh where a value is bounded, else as it is.
class TanhSpace {
public:
    TanhSpace(const std::vector<float>& original, const Box& box)
        : parameters_(original.size(), 0), squashed_(parameters_), halves_(parameters_), lines_(parameters_),
          offsets_(original) {
        // Short of ±1, where a black or white pixel could never start to move.
        constexpr float reach = 0.999F;
        const std::vector<float> lows = box.lows(original.size());
        const std::vector<float> highs = box.highs(original.size());
        for (size_t i = 0; i < original.size(); ++i) {
            if (lows[i] == -FLT_MAX || highs[i] == FLT_MAX) {
                lines_[i] = 1;
            } else if (highs[i] > lows[i]) {
                halves_[i] = (highs[i] - lows[i]) / 2;
                squashed_[i] = reach * std::clamp((original[i] - lows[i]) / halves_[i] - 1, -1.0F, 1.0F);
                parameters_[i] = std::atanh(squashed_[i]);
                offsets_[i] -= halves_[i] * squashed_[i];
            }
        }
        mean_ = variance_ = std::vector<float>(original.size(), 0);
    }

    /// One step of Adam against `slopes`, which are in the point's values and are overwritten.
    void descend(std::span<float> slopes, double rate, std::span<float> point) {
        for (size_t i = 0; i < slopes.size(); ++i)
            slopes[i] *= lines_[i] + halves_[i] * (1 - squashed_[i] * squashed_[i]);
        kernels::adamStep(parameters_, slopes, mean_, variance_, rate, ++steps_);
        kernels::hyperbolicTangent(parameters_, squashed_);
        kernels::multiplyAdd(squashed_.data(), halves_.data(), offsets_.data(), point.data(), point.size());
        kernels::multiplyAdd(parameters_.data(), lines_.data(), point.data(), point.data(), point.size());
    }

private:
    // point = offset + half · tanh(parameter) + line · parameter
    std::vector<float> parameters_;
    std::vector<float> squashed_;
    std::vector<float> halves_;
    std::vector<float> lines_;
    std::vector<float> offsets_;
    std::vector<float> mean_;
    std::vector<float> variance_;
    int steps_ = 0;
};

class CarliniWagner final : public MinimumNormSearch {
public:
    using MinimumNormSearch::MinimumNormSearch;

private:
    size_t prepare() override {
        weight_ = problem_.settings.at("first-c");
        return static_cast<size_t>(problem_.whole("searches"));
    }

    /// Minimises ‖δ‖² + c · max(κ − margin, 0), and says whether that ever succeeded.
    bool minimise(const StepHook& onStep) {
        Victim& victim = problem_.victim;
        const std::vector<float>& original = problem_.original.pixels;
        const double confidence = problem_.settings.at("confidence") / victim.logitScale();
        const int steps = problem_.whole("steps");
        TanhSpace space(original, problem_.box);
        std::vector<float> slopes(original.size());
        std::vector<float> point = original;
        std::vector<float> gradient(point.size(), 0);
        bool found = false;
        for (int step = 0;; ++step) {
            const double margin = victim.evaluate(point, {Objective::Loss::Margin}).objective;
            const bool success = !(margin < confidence) && offer(point);
            found = found || success;
            if (step == steps)
                return found;
            onStep(static_cast<double>(step) / steps);
            if (!success)
                victim.gradient(gradient);
            if (!std::isfinite(kernels::sumOfMagnitudes(gradient)))
                return found;
            kernels::addScaled(point, -1, original, slopes);
            kernels::addScaled(slopes, 1, slopes, slopes);
            kernels::addScaled(slopes, static_cast<float>(success ? 0 : -weight_), gradient, slopes);
            space.descend(slopes, problem_.settings.at("rate"), point);
            problem_.box.confine(point);
        }
    }

    void runRound(size_t, const StepHook& onStep) override {
        if (minimise(onStep))
            enough_ = weight_;
        else
            tooSmall_ = weight_;
        weight_ = std::isfinite(enough_) ? (tooSmall_ + enough_) / 2 : 10 * weight_;
    }

    double weight_ = 1; ///< This is the c of the paper.
    double tooSmall_ = 0;
    double enough_ = INFINITY;
};

} // namespace

Attack carliniWagnerAttack() {
    using enum Setting::Kind;
    return {"cw",
            "C&W",
            "Carlini and Wagner's attack: Adam on the squared distance plus c times the margin.",
            {stepsSetting(300),
             {"searches", "Searches", "How many values of c to try, by bisection.", Integer, 6, 1, 30},
             {"first-c", "First c", "The weight of the margin in the first search.", Real, 1, 1e-4, 1e6},
             {"rate", "Learning rate", "Of Adam, in tanh space.", Real, 0.01, 1e-4, 1e3},
             {"confidence", "Confidence (κ)", "The margin that a success must have.", Real, 0, 0, 1e3}},
            Attack::Kind::MinimumNorm,
            startSearch<CarliniWagner>,
            {l2Norm()}};
}

} // namespace jostle
