#pragma once

#include "hub/http.h"

#include <filesystem>

namespace jostle::hub {

/// A file's contents, as the server describes them.
struct Blob {
    std::string title; ///< Progress reports and messages call the file this.
    /// The hub gives SHA-256, or for a small file Git's own SHA-1. A mirror may give a plain SHA-1, MD5 or
    /// SHA-512. If this is empty, only the size can be checked.
    std::string checksum;
    uint64_t size = 0; ///< 0 if it is unknown.
};

/// Whether a text has the form of one of those checksums, in lower case.
bool isChecksum(std::string_view text);

/// Downloads to `target`, by way of a partial file beside it that a later call can resume. Only contents that
/// match the blob reach the target. The file `lock` keeps other programs off meanwhile. Returns the
/// response, so that the caller can explain a failure.
Response download(const Request& request, const Blob& blob, const std::filesystem::path& target,
                  const std::filesystem::path& lock, const Control& control);

} // namespace jostle::hub
