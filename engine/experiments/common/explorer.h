#pragma once

#include "experiments/common/attacker.h"
#include "experiments/common/corruption_choice.h"
#include "experiments/common/perturber.h"

#include <list>

namespace jostle {

struct ComparisonRequest {
    size_t sample = 0;
    std::optional<int> label;  ///< Without it, the set's label counts, or else the prediction.
    std::optional<int> target; ///< This may be `leastLikelyClass`.
    AttackChoice attack;
    double eps = 0;
    /// The mask has one channel, at the model's size. The attack may change the pixels where it is a half or
    /// more.
    std::shared_ptr<const Image> mask;
    NoiseChoice noise;
    double level = 0;
    uint64_t trial = 0;
    bool attackerSeesNoise = false;
    uint64_t seed = 0;
    /// While this is on, it takes the place of the attack with its ε, its target and its mask.
    CorruptionChoice corruption;

    bool operator==(const ComparisonRequest&) const = default;
};

enum class Verdict { Held, Fooled, NoiseAlone, AlreadyWrong };

/// Returns "held", "fooled", "noise-alone" or "already-wrong".
std::string_view nameOf(Verdict verdict);

/// One image on the loaded weights, beside its adversarial twin on the noisy ones.
struct Comparison {
    ComparisonRequest request;
    std::shared_ptr<const Image> original;
    std::shared_ptr<const Image> adversarial;
    Prediction clean;
    Prediction attacked;
    Goal goal;
    bool labelIsPrediction = false;
    Verdict verdict = Verdict::Held; ///< This is about any wrong answer, whatever the target.
    bool success = false;            ///< The goal is met.
    Distance distance;
    WeightChange change;
    Warnings warnings;

    int label() const { return goal.aims.front().label; }
    std::optional<int> target() const { return goal.aims.front().target; }
};

/// The costly part of a comparison.
struct AttackedImage {
    std::shared_ptr<const Image> image;
    bool gradientFailed = false;
    bool queriesWon = false;
};

AttackedImage attackedImageOf(const Comparison& comparison);

/// Works on one image at a time. It keeps the gradient, the noise draw and recent results, so that moving
/// a slider redoes only what that slider changes. One thread uses it at a time.
class Explorer {
public:
    /// `study` must outlive it. It uses as many of `threads` as pay; 0 is all of the study's.
    explicit Explorer(const Study& study, int threads = 0);

    Comparison compare(const ComparisonRequest& request, const StepHook& onStep = [](double) {});
    /// Has `compare` use a stored image in place of the attack. It still judges it.
    void remember(const ComparisonRequest& request, const AttackedImage& attacked);
    /// Whether `compare` would give a success. It stops the attack as soon as that is known.
    bool succeeds(const ComparisonRequest& request, const StepHook& onStep);
    /// Predicts on the loaded weights.
    Prediction predict(const Image& image);

    const Study& study() const { return study_; }
    int threads() const { return threads_; }
    /// The noisy weights of the last comparison.
    const WeightSet& weights() const { return weights_; }
    /// Lends the attacker for another use on the loaded weights, until the next comparison.
    Attacker& lendAttacker(Precision precision);

private:
    Goal prepare(const ComparisonRequest& request, const StepHook& onStep);
    void select(size_t sample);
    void applyNoise(const ComparisonRequest& request, const StepHook& onStep);
    AttackedImage attack(const ComparisonRequest& request, const Goal& goal, const StepHook& onStep);
    Image attackedImage(ComparisonRequest request, const Goal& goal, const StepHook& onStep);
    Image corruptedImage(const ComparisonRequest& request, int label, const StepHook& onStep);
    void startSearch(const ComparisonRequest& request, const Goal& goal, bool stopAtSuccess);
    Prediction predictNoisy(const Image& image);
    Verdict judge(const Comparison& comparison);

    const Study& study_;
    int threads_;
    Session forward_;
    std::optional<Session> noisyForward_;
    std::optional<Attacker> attacker_;

    std::optional<size_t> sample_;
    std::shared_ptr<const Image> original_;
    Prediction clean_;

    std::optional<Perturber> perturber_;
    double level_ = 0; ///< This is NaN while `weights_` are those of an earlier perturber.
    WeightSet weights_;
    WeightChange change_;
    std::optional<Prediction> originalUnderNoise_;

    std::optional<std::pair<ComparisonRequest, bool>> searchKey_;
    Search* search_ = nullptr;
    std::list<std::pair<ComparisonRequest, AttackedImage>> recent_;
};

} // namespace jostle
