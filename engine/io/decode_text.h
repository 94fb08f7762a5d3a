#pragma once

#include <string>
#include <string_view>

namespace jostle {

/// Converts text to UTF-8 with "\n" line ends. Its encoding is the one that its byte-order mark names, or
/// else UTF-8, or else Windows-1252.
std::string decodeText(std::string_view bytes);

} // namespace jostle
