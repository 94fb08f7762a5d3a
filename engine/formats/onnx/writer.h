#pragma once

#include "formats/model_file.h"

namespace jostle::onnxformat {

/// Encodes the model as one ONNX file in fp32, which keeps the names of the input, outputs and weights. The
/// batch is free where the graph allows it.
std::string encode(const ModelFile& model);

} // namespace jostle::onnxformat
