#include "hub/http.h"

#include "core/environment.h"
#include "core/error.h"
#include "io/text.h"

#include <curl/curl.h>

#include <memory>

namespace jostle::hub {
namespace {

/// The state of one request. No exception may pass through libcurl, so one from a callback waits in
/// `failure`.
struct Transfer {
    const Request& request;
    const Control& control;
    CURL* handle;
    Response response;
    std::exception_ptr failure;

    template <class Work>
    bool guarded(Work work) {
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        return !failure;
    }
};

size_t takeHeader(char* text, size_t, size_t size, Transfer* transfer) {
    const std::string_view line(text, size);
    if (const size_t colon = line.find(':'); colon != std::string_view::npos)
        transfer->response.headers.emplace(lowerCase(line.substr(0, colon)), trim(line.substr(colon + 1)));
    return size;
}

size_t takeBody(char* bytes, size_t, size_t size, Transfer* transfer) {
    long status = 0;
    curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 != 2)
        return size;
    const bool received = transfer->guarded([&] { transfer->request.receive(status, {bytes, size}); });
    // Taking fewer bytes than were offered makes libcurl end the transfer.
    return received ? size : 0;
}

int takeProgress(Transfer* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return transfer->guarded([&] { transfer->control.checkpoint(); }) ? 0 : 1;
}

} // namespace

Response perform(const Request& request, const Control& control) {
    [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
    Transfer transfer{request, control, handle.get()};
    const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(handle.get(), option, value); };
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "jostle");
    set(CURLOPT_FOLLOWLOCATION, request.headersOnly ? 0L : 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_NOBODY, request.headersOnly ? 1L : 0L);
    set(CURLOPT_CONNECTTIMEOUT, 20L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 120L);
    const std::string range = fmt::format("{}-", request.firstByte);
    if (request.firstByte > 0)
        set(CURLOPT_RANGE, range.c_str());
    if (!request.token.empty()) {
        set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        set(CURLOPT_XOAUTH2_BEARER, request.token.c_str());
    }
    for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"})
        if (const std::string certificates = environmentVariable(name); !certificates.empty())
            set(CURLOPT_CAINFO, certificates.c_str()); // libcurl keeps its own copy.
    set(CURLOPT_HEADERFUNCTION, takeHeader);
    set(CURLOPT_HEADERDATA, &transfer);
    set(CURLOPT_WRITEFUNCTION, takeBody);
    set(CURLOPT_WRITEDATA, &transfer);
    set(CURLOPT_XFERINFOFUNCTION, takeProgress);
    set(CURLOPT_XFERINFODATA, &transfer);
    set(CURLOPT_NOPROGRESS, 0L);

    const CURLcode result = curl_easy_perform(handle.get());
    if (transfer.failure)
        std::rethrow_exception(transfer.failure);
    if (result != CURLE_OK)
        refuse("The connection failed: {}. Check the network and the proxy, and try again; a download goes "
               "on where it stopped.",
               curl_easy_strerror(result));
    curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &transfer.response.status);
    return transfer.response;
}

} // namespace jostle::hub
