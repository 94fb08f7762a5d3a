#pragma once

#include "formats/json.h"
#include "formats/model_file.h"

/// What training tools write about a model's classes and images, in files beside it or in its metadata.
namespace jostle::formats {

/// Reads class names from a list, or from an object whose keys are the classes' numbers.
std::vector<std::string> namesIn(const Json& listed);

/// Puts the class names of the first head into the model's metadata.
void noteClassNames(const std::vector<std::string>& names, ModelFile& model);

/// `reason` completes the sentence "The FILE beside the model is not used, because".
void warnOfUnusedFile(std::string_view file, std::string_view reason, ModelFile& model);

/// The image size in the metadata that Ultralytics writes, if the model has that.
std::optional<ImageSize> ultralyticsSize(const ModelFile& model);

/// Reads Ultralytics' metadata, and then Teachable Machine's metadata.json and labels.txt beside the model at
/// `path`. Each adds only what the model doesn't state yet. The graph must take one sample.
void noteSidecars(const std::string& path, ModelFile& model);

} // namespace jostle::formats
