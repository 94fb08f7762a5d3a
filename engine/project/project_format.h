#pragma once

#include "project/project.h"
#include "work/unit_scheduler.h"

/// The text of a .jostle file, and what is made from that text.
namespace jostle {

/// The content of files that have no place of their own, by their name in the project.
using Attachments = std::map<std::string, std::string>;

/// Leaves the paths as they are.
std::string encodeProject(const Project& project, const Attachments& attachments = {});
std::pair<Project, Attachments> decodeProject(std::string_view text);

/// Returns the experiment's request as it is stored.
Json settingsJson(const Experiment& experiment);

/// Lists the settings that are not empty, each under its keys, such as "attack.norm".
std::vector<std::pair<std::string, std::string>> listSettings(const Experiment& experiment);

/// Returns what a journal knows the experiment by. It has to stay the same from release to release, or
/// earlier journals would not resume.
Identity identityOf(const Experiment& experiment);

} // namespace jostle
