#pragma once

#include "formats/model_file.h"
#include "formats/tflite/flat_file.h"

namespace jostle::tflite {

/// Takes the normalisation and the class names from the metadata that TensorFlow Lite's support library
/// writes, and warns of what it can't use.
void noteMetadata(const FlatFile& file, const std::string& path, ModelFile& model);

} // namespace jostle::tflite
