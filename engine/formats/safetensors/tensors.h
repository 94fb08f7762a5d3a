#pragma once

#include "formats/state_dict.h"

namespace jostle::safetensors {

bool isShardIndex(const std::string& path);

/// Reads a safetensors file, or the shards that an index lists. The shards are noted in `model`.
StateDict readTensors(const std::string& path, ModelFile& model);

} // namespace jostle::safetensors
