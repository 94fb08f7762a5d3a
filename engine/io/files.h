#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jostle {

/// Reads up to `most` bytes, starting at `offset`.
std::string readFile(const std::string& path, uint64_t offset = 0, uint64_t most = UINT64_MAX);

/// Refuses a file that can't be read, and says why.
void requireReadable(const std::string& path);

/// Reads a text file, which may be gzipped, as UTF-8 with "\n" line ends.
std::string readTextFile(const std::string& path);

/// Refuses a path that `writeFile` would refuse, so that this is known before the work. It changes nothing.
void requireWritable(const std::string& path);

/// Replaces the file in one step: a failure or a kill leaves the old one whole.
void writeFile(const std::string& path, std::string_view bytes);

/// Writes to an open file descriptor. Returns false, with `errno` set, if not all could be written.
bool writeAll(int file, std::string_view bytes);

/// The path of a file that a model names. Refuses one that is missing, or that lies outside the model's
/// folder, by its name or through a link. A model that is a link itself has two folders, and the links of one
/// in the hub's cache may lead to any file that the cache keeps.
std::string companionPath(const std::string& model, const std::string& name);

/// The last part of a path.
std::string fileName(const std::string& path);

/// The path's extension in lower case, with its dot.
std::string fileExtension(const std::string& path);

bool isSameFile(const std::string& first, const std::string& second);

/// The user's cache folder, such as ~/.cache.
std::string cacheFolder();

/// The path of a bundled file, which is found relative to the running program.
std::string resourcePath(std::string_view name);

/// A library, whose running program is not Jostle's, calls this before anything else.
void setResourceFolder(const std::string& folder);

} // namespace jostle
