#pragma once

#include "experiments/training_data.h"

namespace jostle {

/// Digests of what the files hold, wherever they lie. One is empty if there is no such file.
struct Fingerprint {
    std::string model;
    std::string classes;
    std::string data; ///< The samples in use, with their names and labels.
    std::string test;

    bool operator==(const Fingerprint&) const = default;
};

/// These read every sample in use.
Fingerprint fingerprintOf(const Study& study, const Control& control = {});
Fingerprint fingerprintOf(const TrainingData& data, const Control& control = {});

/// "model-changed" and the like, for those that `stored` has.
Warnings changesSince(const Fingerprint& stored, const Fingerprint& now, const StudyRequest& request);

} // namespace jostle
