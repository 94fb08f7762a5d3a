#pragma once

#include <string>

namespace jostle {

/// Tells other programs that this one keeps writing a file. The claim is a lock on a hidden file beside it,
/// since `writeFile` replaces the file itself. It ends with this object, or with the process.
class FileClaim {
public:
    explicit FileClaim(const std::string& path);
    ~FileClaim();
    FileClaim(const FileClaim&) = delete;
    FileClaim& operator=(const FileClaim&) = delete;

    /// Whether another claim came first. Where a folder is read-only or has no locks, none ever does.
    bool isTaken() const { return isTaken_; }

private:
    std::string lockPath_;
    int lock_ = -1;
    bool isTaken_ = false;
};

} // namespace jostle
