#pragma once

#include "hub/http.h"

#include <filesystem>

namespace jostle::hub {

/// A file's contents, named by their checksum: SHA-256, or for a small file Git's own SHA-1.
struct Blob {
    std::string title; ///< For progress and messages.
    std::string checksum;
    uint64_t size = 0; ///< 0 if it is unknown.
};

/// Downloads to `target`, by way of a file beside it that a later call goes on with. Only contents that match
/// the checksum get there. `lock` keeps other programs off meanwhile. Returns the response, which the caller
/// judges if it is no success.
Response download(const Request& request, const Blob& blob, const std::filesystem::path& target,
                  const std::filesystem::path& lock, const Control& control);

} // namespace jostle::hub
