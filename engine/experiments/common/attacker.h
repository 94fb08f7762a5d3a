#pragma once

#include "attacks/attack.h"
#include "study/study.h"

namespace jostle {

/// A target that stands for the class that the model finds least likely on the original.
constexpr int leastLikelyClass = -1;

/// Without `label`, each head's is the set's, or else its prediction.
Goal goalFor(const Study& study, size_t sample, const Prediction& clean, bool allHeads,
             std::optional<int> label = {}, std::optional<int> target = {});

/// The key is made from the image's file name, so that it gets the same draws alone as in its set.
RandomKey attackKey(const Study& study, uint64_t seed, size_t sample);

/// Returns the range that the values of this study's samples must stay in.
Box boxOf(const Study& study);

/// Runs attacks on one image after another. One thread uses it at a time.
class Attacker {
public:
    struct Task {
        std::shared_ptr<const Image> original;
        AttackChoice attack;
        Goal goal;
        RandomKey key;
        bool stopAtSuccess = false;
        std::span<const float> mask;     ///< It has one value a pixel, or none for the whole image.
        const Resampler* lens = nullptr; ///< This is needed if the original lacks the model's size.
    };

    /// `study` must outlive it.
    Attacker(const Study& study, int threads, Precision precision);

    Precision precision() const { return precision_; }
    void setWeights(const WeightSet& weights, bool catchOverflow = false);

    /// The search lasts until the next call.
    Search& begin(Task task);
    Victim& victim() { return *victim_; }
    /// Runs the search, and judges its result in fp32.
    bool breaksAt(double eps, const StepHook& onStep);

private:
    const Study& study_;
    Precision precision_;
    Session gradient_;
    Session judge_;
    std::shared_ptr<const Image> original_;
    Box box_{true};
    std::optional<Victim> victim_;
    std::unique_ptr<Search> search_;
    std::vector<float> result_;
};

Warning zeroGradientWarning(const std::string& where);
/// Says what the attack has to do differently on this model.
Warnings adaptationWarnings(const Study& study, const AttackChoice& attack);

} // namespace jostle
