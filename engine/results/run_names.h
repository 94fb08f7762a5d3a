#pragma once

#include "experiments/experiment.h"

#include <span>

/// Names for kept runs, which are short and still tell apart all the runs that differ.
namespace jostle {

/// Returns the model's title without a file's extension.
std::string shortModelName(const StudyRequest& request);

/// Gives each model a name that no other has, and leaves out the words that all of them share.
std::vector<std::string> modelNames(const std::vector<StudyRequest>& models);

/// Gives those names to the models that have none.
void nameModels(std::vector<NamedModel>& models);

/// Describes what a run does, without its model, as in "PGD L∞, steps 40".
std::string runTitle(const Experiment& experiment);

/// The settings in which some runs differ.
struct DifferingSettings {
    std::vector<std::string> names;
    /// These go by run, and then by setting. A value is empty where a run has no such setting.
    std::vector<std::vector<std::string>> values;
};

/// Compares the settings of the requests and of the studies, but not the models' files or the lists of
/// points.
DifferingSettings differingSettings(std::span<const Experiment> runs);

/// Returns `name` if none of the others has it. Otherwise it adds how the run differs from those that do.
std::string distinctName(const std::string& name, const Experiment& run, std::span<const Experiment> others);

} // namespace jostle
