#pragma once

#include "data/images/image.h"

#include <string_view>

namespace jostle {

/// Whether the bytes start as a HEIC or AVIF image does.
bool isHeif(std::string_view file);

/// Decodes the file's main image, and turns it upright. If it can't, the refusal calls the file `name`.
Image decodeHeif(std::string_view file, const std::string& name);

} // namespace jostle
