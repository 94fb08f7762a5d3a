#pragma once

#include "federated/partition.h"
#include "study/fingerprint.h"
#include "study/study.h"
#include "training/examples.h"

namespace jostle {

/// Where a run's samples are.
struct TrainingSources {
    StudyRequest training;
    std::string test; ///< Empty if there are none to test on.

    bool operator==(const TrainingSources&) const = default;
};

/// The samples bring both sets, and so does a folder with both. `partition` may say how the data names its
/// clients.
TrainingSources trainingSources(StudyRequest request, std::string test, const Partition& partition);

/// Labelled samples that have all been read once.
struct LabelledSet {
    Examples examples;
    std::vector<size_t> samples; ///< Those that can be read, by their index in the source.
    std::string digest;          ///< Of their pixels and labels.
};

struct TrainingData {
    Study study; ///< On the training samples.
    LabelledSet training;
    std::optional<LabelledSet> test;
    std::string testPath;
    Warnings warnings;
    Assumptions testGuesses; ///< These were made about the test data alone.
    /// This opens the model on the test data, or else on the training data.
    StudyRequest scoredStudy;
};

/// `study` was opened from `TrainingSources::training`.
std::shared_ptr<const TrainingData> loadTrainingData(Study study, const std::string& test,
                                                     const Control& control = {});

/// Refuses to write over the test data.
void protectTestData(const TrainingData& data, const std::string& path);

/// Reads every sample of both sets.
Fingerprint fingerprintOf(const TrainingData& data, const Control& control = {});

} // namespace jostle
