#pragma once

#include "data/image.h"

#include <optional>
#include <string_view>

namespace jostle {

/// The first frame, on its canvas. None if the file is damaged.
std::optional<Image> decodeGif(std::string_view bytes);

} // namespace jostle
