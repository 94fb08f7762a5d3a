#pragma once

#include "formats/model_file.h"

namespace jostle::onnxformat {

/// This key in a saved model's metadata says that the model first came from TensorFlow.
inline const std::string tensorFlowKey = "jostle.from_tensorflow";

bool probe(std::string_view start);

/// The graph's input has the file's own shape, with a free batch taken as 1.
ModelFile read(const std::string& path, ImageSize size);

/// Adds the warning of a quantised model, if the graph rounds.
void warnOfRounding(ModelFile& model);

/// The ops that may depend on the input.
std::vector<std::string> supportedOps();

} // namespace jostle::onnxformat
