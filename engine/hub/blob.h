#pragma once

#include "hub/http.h"

#include <filesystem>

namespace jostle::hub {

/// A file's contents, named by their checksum: SHA-256, or for a small file Git's own SHA-1.
struct Blob {
    std::string title; ///< Progress reports and messages call the file this.
    std::string checksum;
    uint64_t size = 0; ///< 0 if it is unknown.
};

/// Downloads to `target`, by way of a partial file beside it that a later call can resume. Only contents that
/// match the checksum reach the target. The file `lock` keeps other programs off meanwhile. Returns the
/// response, so that the caller can explain a failure.
Response download(const Request& request, const Blob& blob, const std::filesystem::path& target,
                  const std::filesystem::path& lock, const Control& control);

} // namespace jostle::hub
