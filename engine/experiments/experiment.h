#pragma once

#include "experiments/kinds.h"
#include "experiments/listing.h"

namespace jostle {

/// What one command computes, of any kind: its study, its request, and its result if there is one. The
/// functions that take a study need the one that was opened from `study`.
struct Experiment {
    StudyRequest study;
    AnyRun run;
    /// A run that is kept among the results has a name here. Every other experiment has none.
    std::string pin;
    Fingerprint hashes;

    // Files don't keep the next two.
    /// The serial of its study identifies the hashes while a worker is still finding them.
    uint64_t studySerial = 0;
    /// The result was computed from files that have changed since.
    bool isStale = false;

    // A kept run has these two, unless it comes from a file of version 1 or 2.
    std::optional<Listing> listing;
    /// These are its study's, which may be closed by the time that the run is shown.
    Assumptions assumptions;

    /// Returns null if the experiment is of another kind.
    template <class Kind>
    const Run<Kind>* as() const {
        return std::get_if<Run<Kind>>(&run);
    }
    template <class Kind>
    Run<Kind>* as() {
        return std::get_if<Run<Kind>>(&run);
    }

    /// Returns the command that computes it, such as "curve".
    std::string_view command() const;
    /// Returns what its progress is called, such as "ε curve".
    std::string_view title() const;
    bool isShared() const;
    bool goesSampleBySample() const;
    bool hasLargeResults() const;

    /// Returns the fields of its request.
    Fields fields();
    bool hasSameRequest(const Experiment& other) const;
    /// Whether both are one request on the same files, and have come equally far.
    bool isSameRunAs(const Experiment& other) const;
    /// Whether the window shows both in the same place.
    bool sharesPlaceWith(const Experiment& other) const;

    bool hasResult() const;
    /// Returns the share of the work that the result has.
    double done() const;
    /// Returns how many samples every number of the result rests on, or 0 if it doesn't say.
    size_t samples() const;
    Warnings warnings() const;
    /// Says why it failed though it has a result to show, or returns an empty text.
    std::string failure() const;
    Experiment withoutResult() const;

    /// Reads whatever the request needs besides the study. This comes before all that follows.
    void load(const Study& opened, const Control& control);
    /// Returns the hashes of the files in use, if there are more than the study's.
    std::optional<Fingerprint> ownFingerprint(const Control& control) const;
    /// Loads it, and gives it the hashes of the files as they are now.
    void prepare(const Study& opened, const Control& control);
    /// Refuses a request that names what the study lacks, and a result of another shape than its request.
    void validate(const Study& opened) const;
    /// Returns the experiment with a new result. The observer gets it with the result so far.
    Experiment computed(const Study& opened, const RunContext& context,
                        const Observer<Experiment>& observer = {}) const;
    /// Makes a result that comes from a file ready to be shown.
    void restoreResult(const Study& opened);

    // These need a result.
    Table table(const Study& opened) const;
    Json json(const Study& opened) const;
    /// Returns the largest difference between the numbers of two results, which is infinite if they don't
    /// line up.
    double differenceFrom(const Experiment& other) const;

    /// Whether the numbers of both can stand on one plot, because they are of one model or of one set.
    bool sharesTaskWith(const StudyRequest& other) const;
    /// Whether each sample of one is known to be the same sample in the other.
    bool hasSameSamples(const Experiment& other) const;

    // A kept run is shown without its study.
    bool canBePinned() const;
    /// Returns it without the samples, the models and the weights that it may hold on to.
    Experiment lightened() const;
    /// Refuses a kept run that can't be shown. One without a result is still waiting for its turn.
    void validatePin() const;
    /// Returns a name for it as a pin, such as "PGD L∞ · model.onnx".
    std::string pinTitle() const;
    Table pinTable() const;
};

} // namespace jostle
