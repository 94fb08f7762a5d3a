#pragma once

#include "formats/model_file.h"

namespace jostle::formats {

ModelFormat kerasFormat();
ModelFormat pyTorchFormat();
ModelFormat safetensorsFormat();
ModelFormat tensorFlowFormat();
ModelFormat tensorFlowJsFormat();
ModelFormat tensorFlowLiteFormat();

/// Says what kind of file this is and how to convert it, for known kinds that no reader takes. For any other
/// file the result is empty.
std::string explainForeign(const std::string& path, std::string_view start);

/// Reads a further file of the model at `path`, and adds it to the model's `dataFiles`. The file may not lie
/// outside the model's folder.
std::string readCompanion(const std::string& path, const std::string& name, ModelFile& model);

/// Takes the preprocessing and class names from the config files in `folder`, where the model has none.
/// Returns the input size that they state.
std::optional<ImageSize> noteHubConfig(const std::string& folder, ModelFile& model);

/// Names the keys of a config file that were neither read nor known to be harmless, if there are any.
void warnOfUnreadKeys(const std::vector<std::string>& keys, std::string_view file, ModelFile& model);

} // namespace jostle::formats
