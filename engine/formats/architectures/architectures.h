#pragma once

#include "formats/state_dict.h"

/// Builds well-known networks around tensors that come without their computation.
namespace jostle::architectures {

/// Builds the network that timm's or Transformers' config.json beside `path` names. Returns false if there is
/// no such file.
bool buildFromConfig(const StateDict& state, const std::string& path, const ReadOptions& options,
                     ModelFile& model);

/// Builds the network that the names and shapes suggest, and notes that as an assumption.
void buildFromNames(const StateDict& state, const ReadOptions& options, ModelFile& model);

} // namespace jostle::architectures
