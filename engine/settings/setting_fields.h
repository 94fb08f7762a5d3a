#pragma once

#include "settings/field.h"
#include "settings/setting.h"

/// Fields for the settings of an attack, a noise model, a strategy or the training. Their values are kept in
/// one map, since the list of them depends on what is chosen.
namespace jostle {

/// Returns the settings of whatever is chosen at the time of the call.
using KnownSettings = std::function<const std::vector<Setting>&()>;

/// Stores every setting under `key`, so that a later release's defaults can't change an experiment.
Field storedSettings(const std::string& key, SettingValues& values, const KnownSettings& known);

/// Describes the flag `--set GROUP.NAME=VALUE`, which several fields read.
Field setFlag(const std::function<void(const Words&, const Study*)>& parse);

/// Stores the settings in the same way, and gives them the flag `--set GROUP.NAME=VALUE`.
Field groupedSettings(const std::string& key, const std::string& group, SettingValues& values,
                      const KnownSettings& known);

/// Gives each setting a flag of its own name.
Fields settingFlags(SettingValues& values, const std::vector<Setting>& known);

/// One value of `--set`.
struct Assignment {
    std::string group;
    std::string name;
    std::string value;

    /// Refuses any other form than GROUP.NAME=VALUE.
    static Assignment parse(const std::string& text);
};

} // namespace jostle
