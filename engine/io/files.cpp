#include "io/files.h"

#include "core/environment.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "io/decode_text.h"
#include "io/gzip.h"
#include "io/text.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <fstream>

namespace jostle {
namespace fs = std::filesystem;
namespace {

std::string lastError() {
    return std::generic_category().message(errno);
}

/// Devices and pipes, such as /dev/stdout, must be written into, never replaced.
void writeInPlace(const std::string& path, std::string_view bytes) {
    std::ofstream file(path, std::ios::binary);
    if (!file.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush())
        refuse("Can't write {}: {}.", path, lastError());
}

/// Refuses what is at `path` if it can't be written over.
void checkOldFile(const std::string& path) {
    std::error_code error;
    const fs::file_status old = fs::status(path, error);
    if (!fs::status_known(old))
        refuse("Can't write {}: {}.", path, error.message());
    if (fs::is_directory(old) || !fs::path(path).has_filename())
        refuse("Can't write {}: it names a folder, not a file.", path);
    // Renaming would get past the file's own protection.
    if (fs::exists(old) && ::access(path.c_str(), W_OK) != 0)
        refuse("Can't write {}: {}.", path, lastError());
}

/// A new file beside a target, which takes the target's place once it is whole. Otherwise it is removed.
class Draft {
public:
    explicit Draft(const std::string& path) {
        static std::atomic<int> serial = 0;
        std::error_code ignored;
        const fs::file_status old = fs::status(path, ignored);
        target_ = fs::exists(old) ? fs::canonical(path) : fs::path(path);
        draft_ = target_.parent_path() / fmt::format(".jostle-{}-{}.part", ::getpid(), serial++);
        file_ = ::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file_ < 0 && errno == EACCES)
            refuse("Can't write {}: its folder is read-only ({}).", path, lastError());
        if (file_ < 0)
            refuse("Can't write {}: {}.", path, lastError());
        if (fs::exists(old))
            fs::permissions(draft_, old.permissions(), ignored);
    }

    ~Draft() {
        ::close(file_);
        ::unlink(draft_.c_str());
    }

    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    /// Returns false, with `errno` set, if the target stays as it was.
    bool replaceTarget(std::string_view bytes) const {
        return writeAll(file_, bytes) && ::fsync(file_) == 0 &&
               ::rename(draft_.c_str(), target_.c_str()) == 0;
    }

private:
    fs::path target_;
    fs::path draft_;
    int file_;
};

bool isDeviceOrPipe(const std::string& path) {
    std::error_code ignored;
    return fs::is_other(path, ignored);
}

/// The hub's cache links the files in CACHE/models--NAME/snapshots to their contents. Those are in the same
/// model's folder, in another model's, or in CACHE/blobs. Both paths must be canonical.
bool staysInHubCache(const fs::path& folder, const fs::path& file) {
    const auto isRepository = [](const fs::path& name) { return name.string().starts_with("models--"); };
    for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
        if (above.filename() == "snapshots" && isRepository(above.parent_path().filename())) {
            const fs::path first = *file.lexically_relative(above.parent_path().parent_path()).begin();
            return first == "blobs" || isRepository(first);
        }
    }
    return false;
}

} // namespace

bool writeAll(int file, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(file, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR)
            return false;
        bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
    }
    return true;
}

std::string readFile(const std::string& path, uint64_t offset, uint64_t most) {
    std::error_code error;
    if (fs::is_directory(path, error))
        refuse("{} is a folder, not a file.", path);
    const uint64_t size = fs::file_size(path, error);
    if (error)
        refuse("Can't read {}: {}.", path, error.message());
    std::ifstream file(path, std::ios::binary);
    if (!file)
        refuse("Can't read {}: {}.", path, lastError());
    const uint64_t count = std::min(most, size - std::min(size, offset));
    if (count > limits::fileBytes)
        refuse("Can't read {}: it is past the limit of {} GiB for a file.", path, limits::fileBytes >> 30);
    requireMemory(static_cast<double>(count), path);
    std::string bytes(count, '\0');
    file.seekg(static_cast<std::streamoff>(std::min(size, offset)));
    if (!file.read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
        refuse("Can't read {}: it ended early.", path);
    return bytes;
}

void requireReadable(const std::string& path) {
    readFile(path, 0, 1);
}

std::string readTextFile(const std::string& path) {
    std::string bytes = readFile(path);
    try {
        if (isGzip(bytes))
            bytes = unpackGzip(bytes);
        // Decoding holds four bytes for each letter, and then its UTF-8 too.
        requireMemory(5 * static_cast<double>(bytes.size()), "Its text");
        return decodeText(bytes);
    } catch (const InputError& error) {
        refuse("Can't read {}. {}", path, error.what());
    }
}

void requireWritable(const std::string& path) {
    checkOldFile(path);
    // Only making a file shows for certain whether a folder takes one.
    if (!isDeviceOrPipe(path))
        const Draft trial(path);
}

void writeFile(const std::string& path, std::string_view bytes) {
    checkOldFile(path);
    if (isDeviceOrPipe(path)) {
        writeInPlace(path, bytes);
        return;
    }
    const Draft draft(path);
    if (!draft.replaceTarget(bytes))
        refuse("Can't write {}: {}.", path, lastError());
}

std::string companionPath(const std::string& model, const std::string& name) {
    const auto leaves = [](const fs::path& relative) {
        return relative.empty() || relative.is_absolute() || *relative.begin() == "..";
    };
    const fs::path relative = fs::path(name).lexically_normal();
    if (leaves(relative) || name.find('\0') != std::string::npos)
        refuse("Its file \"{}\" is outside the model's folder.", name);
    const fs::path folder = fs::absolute(model).parent_path();
    std::error_code error;
    const fs::path real = fs::canonical(folder / relative, error);
    if (error)
        refuse("Its file {} is missing; it belongs beside {}.", name, fileName(model));
    const fs::path realFolder = fs::canonical(folder, error);
    if (leaves(real.lexically_relative(realFolder)) &&
        leaves(real.lexically_relative(fs::canonical(model, error).parent_path())) &&
        !staysInHubCache(realFolder, real))
        refuse("Its file \"{}\" is a link to a place outside the model's folder. Copy it in.", name);
    return (folder / relative).string();
}

std::string fileName(const std::string& path) {
    const fs::path normal = fs::path(path).lexically_normal();
    return (normal.has_filename() ? normal : normal.parent_path()).filename().string();
}

std::string fileExtension(const std::string& path) {
    return lowerCase(fs::path(path).extension().string());
}

bool isSameFile(const std::string& first, const std::string& second) {
    std::error_code ignored;
    return fs::equivalent(first, second, ignored);
}

std::string cacheFolder() {
    if (std::string chosen = environmentVariable("XDG_CACHE_HOME"); !chosen.empty())
        return chosen;
    const std::string home = environmentVariable("HOME");
    return (fs::path(home.empty() ? "." : home) / ".cache").string();
}

namespace {

fs::path& resourceFolder() {
    static fs::path folder = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/jostle";
    return folder;
}

} // namespace

std::string resourcePath(std::string_view name) {
    return (resourceFolder() / name).string();
}

void setResourceFolder(const std::string& folder) {
    resourceFolder() = folder;
}

} // namespace jostle
