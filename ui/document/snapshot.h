#pragma once

#include "document/workspace.h"

#include <map>

namespace jostle {

/// The workspace at one moment. It is quick to take, and `HashBook::complete` does the rest on a worker.
struct Snapshot {
    Project project; ///< It still lacks its hashes.
    std::shared_ptr<const Study> study;
};

/// Something must be open.
Snapshot takeSnapshot(Workspace& work);

/// Keeps the hashes of files as they were when they were opened, which is what the results belong to. One
/// thread uses it at a time.
class HashBook {
public:
    void note(const Study& study, const Control& control);
    void note(const TrainingData& data, const Control& control);

    /// Returns the project as it is to be stored, with its hashes and with its pictures compressed.
    Project complete(const Snapshot& snapshot);

private:
    /// The key is a study's serial, and for training its test data.
    using Key = std::pair<uint64_t, std::optional<std::string>>;

    std::map<Key, Fingerprint> entries_;
};

} // namespace jostle
