#include "hub/blob.h"

#include "core/error.h"
#include "core/stopwatch.h"
#include "io/files.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <span>
#include <thread>
#include <utility>

namespace jostle::hub {
namespace {

/// Locks a file in the way that huggingface_hub does, so that the two don't download the same file at once.
class FileLock {
public:
    FileLock(const std::filesystem::path& path, const Control& control)
        : file_(std::fopen(path.c_str(), "ae")) {
        while (file_ && ::flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            control.report("Waiting for another program's download", 0);
            control.checkpoint();
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        }
    }

private:
    struct Close {
        void operator()(FILE* file) const { std::fclose(file); }
    };
    std::unique_ptr<FILE, Close> file_;
};

/// Tells a checksum's algorithm by its number of digits. Returns null if none has that many.
const EVP_MD* algorithmWith(size_t digits) {
    for (const EVP_MD* algorithm : {EVP_md5(), EVP_sha1(), EVP_sha256(), EVP_sha512()})
        if (digits == 2 * static_cast<size_t>(EVP_MD_size(algorithm)))
            return algorithm;
    return nullptr;
}

std::string checksumOf(const std::filesystem::path& path, const EVP_MD* algorithm, const std::string& prefix,
                       const Control& control) {
    const uint64_t size = std::filesystem::file_size(path);
    const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    if (EVP_DigestInit_ex(context.get(), algorithm, nullptr) != 1)
        refuse("This system's OpenSSL can't compute the server's kind of checksum.");
    EVP_DigestUpdate(context.get(), prefix.data(), prefix.size());
    constexpr uint64_t piece = 4 << 20;
    for (uint64_t offset = 0; offset < size; offset += piece) {
        control.checkpoint();
        const std::string bytes = readFile(path, offset, piece);
        EVP_DigestUpdate(context.get(), bytes.data(), bytes.size());
    }
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    EVP_DigestFinal_ex(context.get(), digest, &length);
    return fmt::format("{:02x}", fmt::join(std::span(digest, length), ""));
}

bool matchesBlob(const std::filesystem::path& path, const Blob& blob, const Control& control) {
    const uint64_t size = std::filesystem::file_size(path);
    if (blob.checksum.empty())
        return size == blob.size;
    const EVP_MD* algorithm = algorithmWith(blob.checksum.size());
    const std::string gitPrefix = fmt::format("blob {}", size) + '\0';
    if (algorithm == EVP_sha1() && checksumOf(path, algorithm, gitPrefix, control) == blob.checksum)
        return true;
    return checksumOf(path, algorithm, "", control) == blob.checksum;
}

Response append(Request request, const Blob& blob, const std::filesystem::path& partial,
                const Control& control) {
    std::ofstream file(partial, std::ios::binary | std::ios::app);
    uint64_t held = file ? std::filesystem::file_size(partial) : 0;
    request.firstByte = held;
    const auto requireWritten = [&] {
        if (!file)
            refuse("Can't write {}: {}.", partial.string(), std::generic_category().message(errno));
    };
    requireWritten();
    const auto report = [&] {
        if (blob.size == 0)
            return;
        const auto whole = static_cast<double>(blob.size);
        const auto arrived = static_cast<double>(held);
        const double unit = whole < 1e6 ? 1e3 : 1e6;
        control.report(fmt::format("Downloading {}: {:.1f} of {:.1f} {}", blob.title, arrived / unit,
                                   whole / unit, whole < 1e6 ? "kB" : "MB"),
                       arrived / whole);
    };
    report();
    Stopwatch sinceReport;
    request.receive = [&](uint64_t offset, std::string_view bytes) {
        if (offset < held) {
            held = offset;
            std::filesystem::resize_file(partial, held);
        }
        file.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush();
        requireWritten();
        held += bytes.size();
        if (blob.size > 0 && held > blob.size)
            refuse("The server sends more of {} than it said it would.", blob.title);
        if (sinceReport.seconds() > 0.1) {
            sinceReport.restart();
            report();
        }
    };
    return perform(request, control);
}

} // namespace

bool isChecksum(std::string_view text) {
    return algorithmWith(text.size()) != nullptr &&
           text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

Response download(const Request& request, const Blob& blob, const std::filesystem::path& target,
                  const std::filesystem::path& lock, const Control& control) {
    const FileLock held(lock, control);
    const std::filesystem::path partial = target.string() + ".incomplete";
    // What was kept from before may be the fault, so that gets a second try from the start.
    for (bool resumed = std::filesystem::exists(partial); !std::filesystem::exists(target); resumed = false) {
        constexpr long nothingLeft = 416;
        if (Response response = append(request, blob, partial, control);
            response.status / 100 != 2 && response.status != nothingLeft)
            return response;
        if (matchesBlob(partial, blob, control)) {
            std::filesystem::rename(partial, target);
            continue;
        }
        std::filesystem::remove(partial);
        if (!resumed)
            refuse("{} arrived damaged: its {} is wrong. Try again.", blob.title,
                   blob.checksum.empty() ? "size" : "checksum");
    }
    return {200};
}

} // namespace jostle::hub
