#pragma once

#include "data/images/image.h"

#include <optional>
#include <string_view>

namespace jostle {

/// Decodes the first frame, placed on its canvas. Returns nothing if the file is damaged.
std::optional<Image> decodeGif(std::string_view bytes);

} // namespace jostle
