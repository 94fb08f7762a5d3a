#pragma once

#include "core/control.h"

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace jostle::hub {

struct Response {
    long status = 0;
    /// The names are in lower case. If several responses along the redirects have a header, the first counts.
    std::map<std::string, std::string> headers;
    std::string redirect; ///< This is the whole address that a redirect which was not followed leads to.
};

struct Request {
    std::string url;
    std::string token;        ///< The token is sent to the first host alone.
    bool headersOnly = false; ///< A request for the headers alone follows no redirect.
    uint64_t firstByte = 0;
    /// Gets the body of a response that succeeded, piece by piece, each with its offset in the whole. The
    /// offset goes back to 0 if a server ignores the range that was asked for.
    std::function<void(uint64_t offset, std::string_view piece)> receive;
};

/// Follows redirects, and uses the proxies and certificates that the environment names. It asks again if the
/// server is busy, and goes on from where a transfer broke off. Refuses if the server can't be reached, or
/// the transfer keeps breaking off.
Response perform(const Request& request, const Control& control);

/// Whether a token that is meant for the address `from` may be sent to the address `to`. They must have the
/// same host and port, and `to` must not give up encryption.
bool staysOnHost(const std::string& from, const std::string& to);

} // namespace jostle::hub
