#pragma once

#include "experiments/common/explorer.h"
#include "experiments/common/kind.h"

namespace jostle {

/// An untargeted attack at one ε, or a corruption at one level, on a whole set and on the loaded weights.
struct GalleryRequest {
    AttackChoice attack;
    double eps = 0;
    uint64_t seed = 0;
    CorruptionChoice corruption; ///< While this is on, it takes the attack's place.

    static GalleryRequest of(const ComparisonRequest& sliders);
    /// Returns a text such as "PGD L∞ at ε = 2/255" or "Fog at severity 3".
    std::string description() const;
    /// Returns ε, or the corruption's level.
    double strength() const { return corruption.isOn() ? corruption.level : eps; }

    bool operator==(const GalleryRequest&) const = default;
};

Fields fieldsOf(GalleryRequest& request);

using ComparisonVisit = std::function<void(Explorer&, const Comparison&)>;

/// Gives every sample that can be scored the full attack, each core on its own. `visit` runs on the worker.
Warnings compareEach(const Study& study, const GalleryRequest& request, const Control& control,
                     const ComparisonVisit& visit);

struct GalleryEntry {
    size_t sample = 0;
    int label = 0;
    int clean = 0; ///< A predicted class is −1 where the output isn't finite.
    int attacked = 0;
    double cleanProbability = 0; ///< This is the probability of the label.
    Verdict verdict = Verdict::Held;
};

GalleryEntry entryOf(const Study& study, const Comparison& comparison);

struct GalleryPair {
    GalleryEntry entry;
    /// An image file shows the original and the adversarial image side by side; in experiment files it is a
    /// PNG. Results are copied while they grow, so the bytes are shared. They are null if nobody wanted
    /// pictures.
    std::shared_ptr<const std::string> picture;
};

struct Gallery {
    std::vector<GalleryPair> pairs; ///< They are in the set's order.
    double done = 0;
    Warnings warnings;

    bool isEmpty() const { return pairs.empty(); }
    std::vector<GalleryEntry> entries() const;
    size_t count(Verdict verdict) const;
    /// Returns the share of the pairs that hold.
    double accuracy() const;
};

/// Keeps what `compareEach` finds. `picture`, if there is one, runs on the worker.
Gallery attackGallery(const Study& study, const GalleryRequest& request, RunContext::PictureMaker picture,
                      const Control& control = {}, const Observer<Gallery>& observer = {});

struct ClassScore {
    int index = 0;
    size_t samples = 0;
    size_t rightWhenClean = 0;
    size_t held = 0;

    double cleanAccuracy() const {
        return static_cast<double>(rightWhenClean) / static_cast<double>(samples);
    }
    double accuracy() const { return static_cast<double>(held) / static_cast<double>(samples); }
};

/// Scores the classes that have samples, in order.
std::vector<ClassScore> scoreClasses(const std::vector<GalleryEntry>& entries);

/// True classes against attacked predictions.
struct Confusion {
    /// The classes are in order. If there are more than fit, a last place stands for the rest.
    std::vector<int> classes;
    bool hasRest = false;
    std::vector<size_t> counts; ///< They go row by row.

    size_t side() const { return classes.size() + (hasRest ? 1 : 0); }
    size_t placeOf(int index) const;
};

/// Counts the `most` classes that occur most often.
Confusion confusionOf(const std::vector<GalleryEntry>& entries, size_t most = SIZE_MAX);

/// Combines what the entry shows at `eps` with the curve's value for it, which is NaN until it is known.
double breakingEps(const GalleryEntry& entry, double eps, double onCurve);

Table imagesTable(const Study& study, const std::vector<GalleryEntry>& entries);
Json imagesJson(const Study& study, const std::vector<GalleryEntry>& entries);

template <class Io>
void storedKeys(Io& io, GalleryPair& pair) {
    io("sample", pair.entry.sample);
    io("label", pair.entry.label);
    io("clean", pair.entry.clean);
    io("adversarial", pair.entry.attacked);
    io("clean_probability", pair.entry.cleanProbability);
    io("verdict", Named<Verdict>{pair.entry.verdict, {"held", "fooled", "noise-alone", "already-wrong"}});
    std::string picture = pair.picture ? *pair.picture : std::string();
    io("picture", Packed<std::string>{picture});
    if (Io::reads && !picture.empty())
        pair.picture = std::make_shared<const std::string>(std::move(picture));
}

template <class Io>
void storedKeys(Io& io, Gallery& gallery) {
    storeProgress(io, gallery);
    io("images", gallery.pairs);
}

struct GalleryKind : KindDefaults {
    using Request = GalleryRequest;
    using Result = Gallery;
    static constexpr std::string_view name = "gallery";
    static constexpr std::string_view title = "Gallery";
    static constexpr std::string_view help =
        "Attack a set at one ε: each image, each class, and the adversarial set";

    static std::optional<Request> requestFor(const Study& study, const View& view, const Ranges& ranges);
    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const Gallery& gallery);
    static Gallery compute(const Study& study, const Request& request, const RunContext& context,
                           const Observer<Gallery>& observer);
    static Table table(const Study& study, const Request& request, const Gallery& gallery);
    static Json json(const Study& study, const Request& request, const Gallery& gallery);
    static ComparedNumbers numbers(const Gallery& gallery);

    static constexpr bool hasLargeResults = true;
    static bool goesSampleBySample(const Request&) { return true; }
};

} // namespace jostle
