#pragma once

#include <string>
#include <string_view>

namespace jostle {

bool isGzip(std::string_view bytes);

/// Unpacks a gzip file with all of its members. Refuses one that is damaged or cut short, or whose content is
/// past the limit for a file or the memory that is left.
std::string unpackGzip(std::string_view packed);

} // namespace jostle
