#pragma once

#include "experiments/experiment.h"

namespace jostle {

/// What the user has set on the Train page.
struct TrainingChoices {
    TrainingRequest request{.federated = true};
    // Where these two are left open, they follow from the images that are open.
    std::optional<std::string> data;
    std::optional<std::string> testData;
    std::map<std::string, std::string> labelColumns; ///< The key is the name of a head.

    bool operator==(const TrainingChoices&) const = default;
};

using PathVisit = std::function<void(std::string& path)>;

/// Whether `path` is that of a file or a folder, and not empty, a sample, or a model on the hub.
bool namesAFile(const std::string& path);

/// All that a .jostle file holds.
struct Project {
    StudyRequest study;
    Fingerprint hashes;
    View view;
    std::optional<Ranges> ranges;
    TrainingChoices training;
    std::map<std::string, std::string> screen; ///< This names the pages and choices in view.
    std::vector<Experiment> experiments;

    /// Visits every path that `namesAFile`.
    void forEachPath(const PathVisit& visit);

    /// Returns the first path that is not there, or an empty text. Pins can be shown without their files.
    std::string missingPath() const;

    /// Also finds the other missing files, if they have moved in the same way.
    void relocate(const std::string& from, const std::string& to);

    /// Threads and the cache belong to the machine, and are not stored.
    void useMachineOf(const StudyRequest& request);
};

/// Returns the first of the experiment's paths that is not there, or an empty text.
std::string missingPathOf(const Experiment& experiment);

} // namespace jostle
