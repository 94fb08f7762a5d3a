#pragma once

#include "core/control.h"

#include <cstdint>
#include <map>
#include <string>

namespace jostle::hub {

struct Response {
    long status = 0;
    std::map<std::string, std::string>
        headers; ///< By their names in lower case; the first of each along the redirects.
};

struct Request {
    std::string url;
    std::string token;        ///< Sent to the first host alone.
    bool headersOnly = false; ///< Then no redirect is followed.
    uint64_t firstByte = 0;
    /// Gets the body of a response that succeeded, piece by piece.
    std::function<void(long status, std::string_view piece)> receive;
};

/// Follows redirects, and uses the proxies and certificates that the environment names. Refuses if the server
/// can't be reached, or the transfer breaks off.
Response perform(const Request& request, const Control& control);

} // namespace jostle::hub
