#pragma once

#include "data/dataset.h"

namespace jostle {

/// The images in and below a folder, relative to it and in natural order. Hidden files are passed over.
std::vector<std::string> listImages(const std::string& folder);

/// `names` are relative to `folder`, or whole paths if that is empty.
std::shared_ptr<const SampleSource> imageFiles(const std::string& folder, std::vector<std::string> names);

} // namespace jostle
