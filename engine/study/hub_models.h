#pragma once

#include "core/control.h"

#include <string>
#include <vector>

namespace jostle {

struct HubModel {
    std::string name; ///< "hub:OWNER/NAME"
    std::string title;
    int megabytes;
};

/// The short list that the window offers.
const std::vector<HubModel>& offeredModels();

bool isHubName(const std::string& name);
/// Downloads what the cache lacks, and returns the path to open. A cached model needs no network.
std::string fetchHubModel(const std::string& name, const Control& control);

} // namespace jostle
