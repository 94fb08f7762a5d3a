#pragma once

#include "experiments/accuracy_map.h"
#include "experiments/curve.h"
#include "experiments/fingerprint.h"
#include "experiments/gallery.h"
#include "experiments/landscape.h"
#include "experiments/training_run.h"
#include "experiments/view.h"
#include "work/unit_scheduler.h"

#include <variant>

namespace jostle {

struct TrainingOrder {
    std::string test; ///< As in `TrainingSources`.
    TrainingRequest request;

    bool operator==(const TrainingOrder&) const = default;
};

/// A training run apart from its job.
struct Trained {
    std::vector<std::string> heads;
    TrainingRun run; ///< A tensor is null where it is the loaded one. A pinned run has none.
};

using Question = std::variant<ComparisonRequest, AttackCurveRequest, NoiseCurveRequest, GalleryRequest,
                              LayerRequest, GridRequest, LandscapeRequest, TrainingOrder>;
using Answer = std::variant<std::monostate, AttackedImage, Curve, Gallery, AccuracyMap, Landscape, Trained>;

/// What one command computes, and its result if there is one.
struct Part {
    StudyRequest study;
    Question question;
    Answer answer;
    std::string pin; ///< Its name, if it is pinned.
    Fingerprint hashes;
    uint64_t opening = 0; ///< Its study's serial, while its hashes are still being found. It is not stored.

    /// A run that another model's experiment only carries along, and so can do without.
    bool isRunOfAnother(const StudyRequest& open) const {
        return std::holds_alternative<Trained>(answer) && study.model != open.model;
    }
    /// The command, such as "curve".
    std::string_view kind() const;
    /// The share of its work that the answer has.
    double done() const;
};

/// All that a .jostle file holds.
struct Experiment {
    StudyRequest study;
    Fingerprint hashes;
    View view;
    std::optional<Ranges> ranges;
    TrainingChoices training;
    std::map<std::string, std::string> screen; ///< The pages and choices in view.
    std::vector<Part> parts;

    /// Those of files and folders: no sample, and no model on the hub.
    void forEachPath(const std::function<void(std::string&)>& visit);
    /// The first that is not there; empty if all are. Those of pinned parts aren't needed to show them.
    std::string missingPath() const;
    /// Also finds the other missing files, if they have moved in the same way.
    void relocate(const std::string& from, const std::string& to);
    /// Threads and the cache belong to the machine, and are not stored.
    void useMachineOf(const StudyRequest& request);
};

Trained trainedOf(const TrainingJob& job, TrainingRun run);
/// Refuses a run that doesn't fit the job.
TrainingRun runOf(const TrainingJob& job, const Trained& trained);

/// The largest between two finished answers' numbers; infinite if they don't line up.
double differenceBetween(const Answer& first, const Answer& second);

/// For a scheduler. `hashes` are the study's.
Identity identityOf(const StudyRequest& study, const Fingerprint& hashes, const Question& question);

} // namespace jostle
