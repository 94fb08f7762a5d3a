#pragma once

#include "study/study.h"

namespace jostle {

/// Digests of what the files hold, wherever they lie. One is empty if there is no such file.
struct Fingerprint {
    std::string model;
    std::string classes;
    std::string data; ///< The samples in use, with their names and labels.
    std::string test;
    /// How the files were read, whether that was set or guessed: "preprocessing", "labels" and so on.
    std::map<std::string, std::string> reading;

    bool operator==(const Fingerprint&) const = default;
};

std::string hashOfFile(const std::string& path, const Control& control);
std::string hashOfModel(const ModelFile& file, const Control& control);

std::string hashOfSamples(const SampleSource& source, const std::vector<Labels>& labels, int threads,
                          const Control& control);

/// Reads every sample in use.
Fingerprint fingerprintOf(const Study& study, const Control& control = {});

/// Returns "model-changed" and the like, for each hash that `stored` has and that differs now.
Warnings changesSince(const Fingerprint& stored, const Fingerprint& now, const StudyRequest& request);

} // namespace jostle
