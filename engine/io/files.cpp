#include "io/files.h"

#include "core/environment.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "io/text.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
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
    const std::string bytes = readFile(path);
    try {
        return decodeText(bytes);
    } catch (const InputError& error) {
        refuse("Can't read {}. {}", path, error.what());
    }
}

void writeFile(const std::string& path, std::string_view bytes) {
    std::error_code ignored;
    const fs::file_status old = fs::status(path, ignored);
    if (fs::exists(old) && !fs::is_regular_file(old)) {
        writeInPlace(path, bytes);
        return;
    }
    // Renaming would get past the file's own protection.
    if (fs::exists(old) && ::access(path.c_str(), W_OK) != 0)
        refuse("Can't write {}: {}.", path, lastError());
    static std::atomic<int> serial = 0;
    const fs::path target = fs::exists(old) ? fs::canonical(path) : fs::path(path);
    const fs::path draft = target.parent_path() / fmt::format(".jostle-{}-{}.part", ::getpid(), serial++);
    const int file = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        refuse("Can't write {}: {}.", path, lastError());
    if (fs::exists(old))
        fs::permissions(draft, old.permissions(), ignored);
    const bool done =
        writeAll(file, bytes) && ::fsync(file) == 0 && ::rename(draft.c_str(), target.c_str()) == 0;
    const std::string cause = lastError();
    ::close(file);
    if (!done) {
        fs::remove(draft, ignored);
        refuse("Can't write {}: {}.", path, cause);
    }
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
    if (leaves(real.lexically_relative(fs::canonical(folder, error))) &&
        leaves(real.lexically_relative(fs::canonical(model, error).parent_path())))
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

std::string resourcePath(std::string_view name) {
    static const fs::path folder =
        fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/jostle";
    return (folder / name).string();
}

} // namespace jostle
