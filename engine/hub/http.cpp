#include "hub/http.h"

#include "core/environment.h"
#include "core/error.h"
#include "core/stopwatch.h"
#include "io/text.h"

#include <curl/curl.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <thread>

namespace jostle::hub {
namespace {

/// The state of one request. No exception may pass through libcurl, so one from a callback waits in
/// `failure`.
struct Transfer {
    const Request& request;
    const Control& control;
    CURL* handle;
    uint64_t offset; ///< The next piece of the body belongs here.
    bool hasBegun = false;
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
    constexpr long partialContent = 206;
    if (!transfer->hasBegun && status != partialContent)
        transfer->offset = 0;
    transfer->hasBegun = true;
    const bool received =
        transfer->guarded([&] { transfer->request.receive(transfer->offset, {bytes, size}); });
    transfer->offset += size;
    // Taking fewer bytes than were offered makes libcurl end the transfer.
    return received ? size : 0;
}

int takeProgress(Transfer* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return transfer->guarded([&] { transfer->control.checkpoint(); }) ? 0 : 1;
}

struct Attempt {
    CURLcode result;
    Response response;
    uint64_t nextByte;
    double retryAfter; ///< The server asks for a pause of this many seconds. It is 0 if it doesn't.

    bool wasCut() const {
        const auto causes = {CURLE_PARTIAL_FILE, CURLE_RECV_ERROR, CURLE_SEND_ERROR,
                             CURLE_GOT_NOTHING,  CURLE_HTTP2,      CURLE_HTTP2_STREAM};
        const bool stalled = result == CURLE_OPERATION_TIMEDOUT && response.status != 0;
        return stalled || std::ranges::count(causes, result) > 0;
    }

    bool foundServerBusy() const {
        const auto statuses = {429, 502, 503, 504};
        return result == CURLE_OK && std::ranges::count(statuses, response.status) > 0;
    }
};

Attempt attempt(const Request& request, uint64_t firstByte, const Control& control) {
    [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
    Transfer transfer{request, control, handle.get(), firstByte};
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
    const std::string range = fmt::format("{}-", firstByte);
    if (firstByte > 0)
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
    curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &transfer.response.status);
    const char* redirect = nullptr;
    curl_easy_getinfo(handle.get(), CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr)
        transfer.response.redirect = redirect;
    curl_off_t retryAfter = 0;
    curl_easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &retryAfter);
    return {result, transfer.response, transfer.offset, static_cast<double>(retryAfter)};
}

void waitFor(double seconds, const Control& control) {
    for (const Stopwatch watch; watch.seconds() < seconds;) {
        control.checkpoint();
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
}

void waitForBusyServer(const Attempt& last, int earlierWaits, const Control& control) {
    constexpr double longestWait = 600;
    const double seconds = last.retryAfter > 0 ? last.retryAfter : std::exp2(earlierWaits);
    if (seconds > longestWait)
        refuse("The hub is busy (HTTP {}), and asks to be left alone for {:.0f} minutes. Try again then.",
               last.response.status, std::ceil(seconds / 60));
    for (double left = seconds; left > 0;) {
        control.report(fmt::format("The hub is busy. Asking again in {:.0f} s", left), 0);
        waitFor(1, control);
        left -= 1;
    }
}

/// Returns an empty text if the address is malformed or lacks that part.
std::string partOfAddress(const std::string& address, CURLUPart part) {
    const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
    char* text = nullptr;
    if (curl_url_set(parsed.get(), CURLUPART_URL, address.c_str(), 0) != CURLUE_OK ||
        curl_url_get(parsed.get(), part, &text, CURLU_NO_DEFAULT_PORT) != CURLUE_OK)
        return {};
    const std::unique_ptr<char, void (*)(void*)> owned(text, curl_free);
    return lowerCase(text);
}

} // namespace

Response perform(const Request& request, const Control& control) {
    constexpr int mostWaits = 5;
    constexpr int mostFruitlessCuts = 3;
    int waits = 0;
    int fruitlessCuts = 0;
    uint64_t nextByte = request.firstByte;
    uint64_t furthest = nextByte;
    while (true) {
        const Attempt last = attempt(request, nextByte, control);
        nextByte = last.nextByte;
        if (last.wasCut() && nextByte > furthest) {
            // A long download may be cut any number of times, as long as it gets on.
            furthest = nextByte;
            fruitlessCuts = 0;
        } else if (last.wasCut() && fruitlessCuts < mostFruitlessCuts) {
            waitFor(0.25 * std::exp2(fruitlessCuts), control);
            ++fruitlessCuts;
        } else if (last.foundServerBusy() && waits < mostWaits) {
            waitForBusyServer(last, waits, control);
            ++waits;
        } else if (last.result == CURLE_OK) {
            return last.response;
        } else {
            refuse("The connection failed: {}. Check the network and the proxy, and try again; a download "
                   "goes on where it stopped.",
                   curl_easy_strerror(last.result));
        }
    }
}

bool staysOnHost(const std::string& from, const std::string& to) {
    const auto agree = [&](CURLUPart part) { return partOfAddress(from, part) == partOfAddress(to, part); };
    return !partOfAddress(to, CURLUPART_HOST).empty() && agree(CURLUPART_HOST) && agree(CURLUPART_PORT) &&
           (agree(CURLUPART_SCHEME) || partOfAddress(to, CURLUPART_SCHEME) == "https");
}

} // namespace jostle::hub
