#pragma once

#include "formats/json.h"
#include "formats/model_file.h"

namespace jostle::architectures {

/// Accounts for each key of the config.json that a network is built from. People add keys of their own to
/// that file, so one that is unknown gives a warning, and is not refused.
void consumeConfig(const formats::Json& config, ModelFile& model);

} // namespace jostle::architectures
