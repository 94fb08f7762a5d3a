#pragma once

#include "formats/model_file.h"

namespace jostle::onnxformat {

/// One file in fp32, with the names of the input, the outputs and the weights kept. The batch is free
/// where the graph allows it.
std::string encode(const ModelFile& model);

} // namespace jostle::onnxformat
