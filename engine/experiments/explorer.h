#pragma once

#include "attacks/attack.h"
#include "experiments/study.h"
#include "noise/noise.h"

#include <list>

namespace jostle {

struct ComparisonRequest {
    size_t sample = 0;
    std::optional<int> label; ///< Else the set's, else the prediction.
    std::optional<int> target;
    AttackChoice attack;
    double eps = 0;
    NoiseChoice noise;
    double level = 0;
    uint64_t trial = 0;
    bool attackerSeesNoise = false;
    uint64_t seed = 0;

    bool operator==(const ComparisonRequest&) const = default;
};

enum class Verdict { Held, Fooled, NoiseAlone, AlreadyWrong };

/// "held", "fooled", "noise-alone" or "already-wrong".
std::string_view nameOf(Verdict verdict);

/// One image on the loaded weights, beside its adversarial twin on the noisy ones.
struct Comparison {
    ComparisonRequest request;
    std::shared_ptr<const Image> original;
    std::shared_ptr<const Image> adversarial;
    Prediction clean;
    Prediction attacked;
    int label = 0;
    bool labelIsPrediction = false;
    Verdict verdict = Verdict::Held;
    bool success = false; ///< The prediction is wrong, or is the target if there is one.
    Distance distance;
    WeightChange change;
    Warnings warnings;

    Goal goal() const { return {label, request.target}; }
};

/// Works on one image at a time, with all cores. It keeps the gradient, the noise draw and recent
/// results, so that moving a slider redoes only what that slider changes. One thread uses it at a time.
class Explorer {
public:
    /// `study` must outlive it.
    explicit Explorer(const Study& study);

    Comparison compare(const ComparisonRequest& request, const StepHook& onStep = [](double) {});

    /// On the loaded weights.
    Prediction predict(const Image& image);

    const Study& study() const { return study_; }

private:
    struct Attacked {
        std::shared_ptr<const Image> image;
        bool gradientFailed = false;
    };

    int threads() const { return study_.network().threadsForOneSample(study_.threads); }
    void select(size_t sample);
    void applyNoise(const ComparisonRequest& request);
    Attacked attack(ComparisonRequest request, Goal goal, const StepHook& onStep);
    void startSearch(const ComparisonRequest& request, Goal goal);
    Prediction predictNoisy(const Image& image);
    Verdict judge(const Comparison& comparison);

    const Study& study_;
    Session forward_;
    std::optional<Session> noisyForward_;
    std::optional<Session> gradient_;
    Precision precision_ = Precision::Fp32;

    std::optional<size_t> sample_;
    std::shared_ptr<const Image> original_;
    Prediction clean_;

    std::optional<NoiseTrial> draw_;
    std::tuple<NoiseChoice, uint64_t, uint64_t> drawKey_;
    double level_ = 0;
    WeightSet weights_;
    WeightChange change_;
    std::optional<int> classUnderNoise_; ///< Of the original.

    std::optional<ComparisonRequest> searchKey_;
    std::shared_ptr<const Image> searchedImage_;
    std::optional<Victim> victim_;
    std::unique_ptr<Search> search_;
    std::list<std::pair<ComparisonRequest, Attacked>> recent_;
};

/// Keyed by the image's file name, so that it gets the same draws alone as in its set.
RandomKey attackKey(const Study& study, uint64_t seed, size_t sample);

Warning zeroGradientWarning(const std::string& where);

} // namespace jostle
