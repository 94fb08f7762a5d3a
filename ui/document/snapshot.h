#pragma once

#include "document/workspace.h"

namespace jostle {

/// The workspace at one moment. It is quick to take, and a worker does the rest.
struct Snapshot {
    Experiment experiment; ///< Without its hashes, and the gallery without its pictures.
    std::shared_ptr<const Study> study;
    std::shared_ptr<const TrainingJob> training; ///< Of the run.
    std::vector<LiveGallery::Pair> pairs;
};

/// Something must be open.
Snapshot takeSnapshot(Workspace& work);

/// The hashes of files as they were when they were opened, which is what the results belong to. One thread
/// uses it at a time.
class HashBook {
public:
    void note(const Study& study, const Control& control);
    void note(const TrainingData& data, const Control& control);
    Experiment complete(const Snapshot& snapshot);

private:
    /// A study's serial, and for training its test data.
    using Key = std::pair<uint64_t, std::optional<std::string>>;

    std::map<Key, Fingerprint> entries_;
};

} // namespace jostle
