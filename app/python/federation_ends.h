#pragma once

#include "settings/arguments.h"
#include "sites/coordinator.h"
#include "sites/site.h"

/// The two ends of a federation across real machines, set up by flags of `jostle-cli federate`.
namespace jostle {

ServerPlan serverPlanFrom(const Words& flags, const std::vector<std::string>& sites,
                          const std::string& experimentPath, const std::string& scratchFolder);

/// Refuses a flag that only the server may set.
Site siteFrom(const Words& flags, const std::string& name);

} // namespace jostle
