#pragma once

#include "experiments/explorer.h"
#include "experiments/progress.h"

namespace jostle {

/// An untargeted attack on a whole set at one ε, on the loaded weights.
struct GalleryRequest {
    AttackChoice attack;
    double eps = 0;
    uint64_t seed = 0;

    bool operator==(const GalleryRequest&) const = default;
};

using ComparisonVisit = std::function<void(Explorer&, const Comparison&)>;

/// Gives every sample that can be scored the full attack, each core on its own. `visit` runs on the worker.
Warnings compareEach(const Study& study, const GalleryRequest& request, const Control& control,
                     const ComparisonVisit& visit);

struct GalleryEntry {
    size_t sample = 0;
    int label = 0;
    int clean = 0; ///< The predicted classes; −1 where the output isn't finite.
    int attacked = 0;
    double cleanProbability = 0; ///< Of the label.
    Verdict verdict = Verdict::Held;
};

GalleryEntry entryOf(const Study& study, const Comparison& comparison);

struct GalleryPair {
    GalleryEntry entry;
    std::string picture; ///< A PNG of the original and the adversarial image, side by side.
};

struct Gallery {
    std::vector<GalleryPair> pairs; ///< In the set's order.
    double done = 0;
    Warnings warnings;

    bool isEmpty() const { return pairs.empty(); }
    std::vector<GalleryEntry> entries() const;
};

/// What `compareEach` finds, to be kept. `picture`, if there is one, runs on the worker.
Gallery attackGallery(const Study& study, const GalleryRequest& request,
                      const std::function<std::string(const Comparison&)>& picture,
                      const Control& control = {}, const Observer<Gallery>& observer = {});

struct ClassScore {
    int index = 0;
    size_t samples = 0;
    size_t rightWhenClean = 0;
    size_t held = 0;
};

/// The classes that have samples, in order.
std::vector<ClassScore> scoreClasses(const std::vector<GalleryEntry>& entries);

/// True classes against attacked predictions.
struct Confusion {
    /// In order. If there are more than fit, a last place stands for the rest.
    std::vector<int> classes;
    bool hasRest = false;
    std::vector<size_t> counts; ///< Row by row.

    size_t side() const { return classes.size() + (hasRest ? 1 : 0); }
    size_t placeOf(int index) const;
};

/// Of the `most` classes that occur most often.
Confusion confusionOf(const std::vector<GalleryEntry>& entries, size_t most = SIZE_MAX);

/// From the curve's value, which is NaN until it is known, and from what the entry shows at `eps`.
double breakingEps(const GalleryEntry& entry, double eps, double onCurve);

} // namespace jostle
