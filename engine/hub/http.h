#pragma once

#include "core/control.h"

#include <cstdint>
#include <map>
#include <string>

namespace jostle::hub {

struct Response {
    long status = 0;
    /// The names are in lower case. If several responses along the redirects have a header, the first counts.
    std::map<std::string, std::string> headers;
};

struct Request {
    std::string url;
    std::string token;        ///< The token is sent to the first host alone.
    bool headersOnly = false; ///< A request for the headers alone follows no redirect.
    uint64_t firstByte = 0;
    /// Gets the body of a response that succeeded, piece by piece.
    std::function<void(long status, std::string_view piece)> receive;
};

/// Follows redirects, and uses the proxies and certificates that the environment names. Refuses if the server
/// can't be reached, or the transfer breaks off.
Response perform(const Request& request, const Control& control);

} // namespace jostle::hub
