#pragma once

#include "formats/model_file.h"

namespace jostle::tensorflow {

/// Whether a file that starts with these bytes is a saved_model.pb.
bool isSavedModel(std::string_view start);

/// Reads the serving signature of a saved_model.pb, with the variables in the folder beside it.
ModelFile readSavedModel(const std::string& path, const ReadOptions& options);

} // namespace jostle::tensorflow
