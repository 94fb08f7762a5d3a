#include "io/file_claim.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace jostle {
namespace {

bool isStillAt(int file, const std::string& path) {
    struct stat opened{};
    struct stat named{};
    return ::fstat(file, &opened) == 0 && ::stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

} // namespace

FileClaim::FileClaim(const std::string& path) {
    // Every name that leads to the file must lead to the same lock.
    std::error_code error;
    std::filesystem::path real = std::filesystem::weakly_canonical(path, error);
    if (error)
        real = path;
    lockPath_ = real.parent_path() / ("." + real.filename().string() + ".lock");

    // The last holder may remove the lock's file between the opening and the locking.
    constexpr int mostTries = 10;
    for (int tries = 0; tries < mostTries; ++tries) {
        const int file = ::open(lockPath_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (file < 0)
            return;
        isTaken_ = ::flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!isTaken_ && isStillAt(file, lockPath_)) {
            lock_ = file;
            return;
        }
        ::close(file);
        if (isTaken_)
            return;
    }
}

FileClaim::~FileClaim() {
    if (lock_ < 0)
        return;
    ::unlink(lockPath_.c_str());
    ::close(lock_);
}

} // namespace jostle
