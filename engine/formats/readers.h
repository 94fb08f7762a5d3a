#pragma once

#include "formats/model_file.h"

namespace jostle::formats {

ModelFormat kerasFormat();
ModelFormat safetensorsFormat();
ModelFormat tensorFlowFormat();
ModelFormat tensorFlowJsFormat();

/// What a file that no reader takes is, and how to convert it. Empty if it is nothing known.
std::string explainForeign(const std::string& path, std::string_view start);

/// The bytes of a further file of the model at `path`, which may not lie outside its folder. Notes it in
/// `model`.
std::string readCompanion(const std::string& path, const std::string& name, ModelFile& model);

/// Takes the preprocessing and class names from the config files in `folder`, where the model has none.
/// Returns the input size that they state.
std::optional<ImageSize> noteHubConfig(const std::string& folder, ModelFile& model);

} // namespace jostle::formats
