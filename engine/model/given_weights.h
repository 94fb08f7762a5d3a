#pragma once

#include "formats/model_file.h"

namespace jostle {

/// Puts the tensors of the file at `path` in the place of the model's own, by name and shape. It refuses a
/// file that doesn't fit, and names each mismatch. `key` chooses among the sets of weights in a training
/// checkpoint.
void putWeights(const std::string& path, const std::string& key, ModelFile& model);

} // namespace jostle
