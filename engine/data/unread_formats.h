#pragma once

#include <string>
#include <string_view>

namespace jostle {

/// Refuses bytes that start as a well-known format of data does, which Jostle doesn't read. The refusal names
/// the format, and says how to convert it.
void refuseUnreadFormat(std::string_view bytes, const std::string& name);

/// Does the same for a file, and passes over folders and pipes.
void refuseUnreadFile(const std::string& path);

} // namespace jostle
