#pragma once

#include "formats/onnx/importer.h"

/// Choosing between two values by a fixed mask.
namespace jostle::onnxformat {

/// Repeats each axis of a value until it has the extent in `target`, which may have more axes.
std::string repeatedTo(Importer& in, std::string value, const Shape& target);

/// Keeps a value where the mask is true, and puts `filling` elsewhere.
std::string keptWhere(Importer& in, const Constant& mask, const std::string& value, float filling);

} // namespace jostle::onnxformat
