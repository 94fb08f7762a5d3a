#pragma once

#include "experiments/common/progress.h"
#include "experiments/common/table.h"
#include "experiments/common/view.h"
#include "settings/field.h"
#include "settings/stored_keys.h"
#include "study/fingerprint.h"

#include <array>
#include <concepts>

/// What a kind of experiment has to supply. docs/architecture.md has the recipe for adding one.
namespace jostle {

/// Where a long training keeps its state.
struct Checkpointing {
    bool enabled = false;
    std::string path; ///< If this is empty, a file in the user's cache is named after the job.
    bool resume = false;
    std::string folder; ///< This takes the cache's place, and is never pruned.
};

/// What a front end lends to an experiment while it runs. None of it changes the numbers.
struct RunContext {
    /// Returns an image file that shows a sample beside its adversarial twin. The engine can't draw.
    using PictureMaker = std::string (*)(const Study&, const Comparison&);

    Control control;
    PictureMaker picture = nullptr;
    /// This makes one of a few pictures, which can be larger than those of a whole set.
    PictureMaker examplePicture = nullptr;
    Checkpointing checkpointing;
};

/// The numbers by which a result is compared with another of the same request.
struct ComparedNumbers {
    std::vector<double> values;
    /// These are compared only if both results have them, since a pin may leave them out.
    std::vector<double> details;
    /// Two lists of answers differ by the share of them that is not the same.
    std::vector<std::array<int, 3>> answers;
};

/// A kind derives from this, and hides those members that don't suit it.
struct KindDefaults {
    /// The window remembers recent results, unless they are large.
    static constexpr bool hasLargeResults = false;

    /// Whether the work is cut into units that ranks share and a journal keeps.
    static bool isShared(const auto& /*request*/) { return true; }
    /// Whether progress is told as "12 of 200 images", and not as a percentage.
    static bool goesSampleBySample(const auto& /*request*/) { return false; }
    /// Whether the window shows the results of both requests in the same place.
    static bool sharePlace(const auto& /*first*/, const auto& /*second*/) { return true; }
    static double progress(const auto& result) { return result.done; }
    /// Returns how many samples every number of the result rests on, or 0 if it doesn't say.
    static size_t samples(const auto& result) {
        if constexpr (requires { result.samples; })
            return result.samples;
        else
            return 0;
    }
    /// Says why the experiment failed though it has a result to show, or returns an empty text.
    static std::string failure(const auto& /*result*/) { return {}; }

    /// Reads whatever the request needs besides the study.
    static void load(const Study&, auto& /*request*/, const Control&) {}
    /// Lets go of what `load` read, and of whatever else a kept run doesn't show. The result may be null.
    static void lighten(auto& /*request*/, auto* /*result*/) {}
    /// Returns the hashes of the files in use, if there are more than the study's.
    static std::optional<Fingerprint> fingerprint(const auto& /*request*/, const Control&) { return {}; }
    /// Works out again those parts of a stored result that files leave out.
    static void restore(const Study&, const auto& /*request*/, auto& /*result*/) {}
};

template <class Kind>
concept ExperimentKind =
    std::derived_from<Kind, KindDefaults> && std::equality_comparable<typename Kind::Request> &&
    requires(typename Kind::Request& request, const typename Kind::Result& result, const Study& study,
             const RunContext& context, const Observer<typename Kind::Result>& observer) {
        // The name is that of the command and of the kind in files. The title is shown beside its progress.
        { Kind::name } -> std::convertible_to<std::string_view>;
        { Kind::title } -> std::convertible_to<std::string_view>;
        { Kind::help } -> std::convertible_to<std::string_view>;
        { fieldsOf(request) } -> std::same_as<Fields>;
        // Files can be edited, so neither a stored request nor its result is trusted to fit the study.
        Kind::validate(study, request);
        Kind::validateResult(study, request, result);
        { Kind::compute(study, request, context, observer) } -> std::same_as<typename Kind::Result>;
        { Kind::table(study, request, result) } -> std::same_as<Table>;
        { Kind::json(study, request, result) } -> std::same_as<Json>;
        { Kind::numbers(result) } -> std::same_as<ComparedNumbers>;
        { result.isEmpty() } -> std::same_as<bool>;
        { result.warnings } -> std::convertible_to<Warnings>;
    };

/// The window keeps such a kind up with its controls. `requestFor` returns nothing while the ranges that it
/// needs are still being found.
template <class Kind>
concept FollowsView = requires(const Study& study, const View& view, const Ranges& ranges) {
    { Kind::requestFor(study, view, ranges) } -> std::same_as<std::optional<typename Kind::Request>>;
};

/// A run of such a kind can be kept among the results, and is then shown without its study.
template <class Kind>
concept CanBePinned = requires(const typename Kind::Request& request, const typename Kind::Result& result) {
    Kind::validatePin(result);
    { Kind::pinTitle(request) } -> std::same_as<std::string>;
    { Kind::pinTable(request, result) } -> std::same_as<Table>;
};

/// Refuses a stored request or result, of which `what` names the part at fault.
inline void requireFit(bool fits, std::string_view what) {
    if (!fits)
        refuse("Its {} doesn't fit the model and the data.", what);
}

} // namespace jostle
