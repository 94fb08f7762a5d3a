#pragma once

#include "experiments/experiment.h"

/// The .jostle file, which docs/experiments.md specifies.
namespace jostle {

bool isExperimentPath(const std::string& path);

/// Files by their name in the experiment, for those that have no place of their own.
using Attachments = std::map<std::string, std::string>;

/// With the paths as they are.
std::string encodeExperiment(const Experiment& experiment, const Attachments& attachments = {});
std::pair<Experiment, Attachments> decodeExperiment(std::string_view text);

/// As JSON.
std::string settingsJson(const Question& question);
/// Each by its keys, such as "attack.norm", without those that are empty.
std::vector<std::pair<std::string, std::string>> listSettings(const Question& question);

/// With paths from the file's folder. Files that `isTemporary` go inside it.
void writeExperiment(Experiment experiment, const std::string& path,
                     const std::function<bool(const std::string&)>& isTemporary = {});

/// The files inside it are written below `folder`, which is made if it is needed.
Experiment readExperiment(const std::string& path, const std::string& folder);

} // namespace jostle
