#pragma once

#include <memory>
#include <string>
#include <vector>

struct zip;

namespace jostle {

/// A zip file, for reading.
class Archive {
public:
    explicit Archive(const std::string& path);

    /// Returns false if the file is damaged or is not a zip file.
    bool isOpen() const { return archive_ != nullptr; }
    std::vector<std::string> names() const;
    std::string read(const std::string& name) const;

private:
    std::shared_ptr<zip> archive_;
};

} // namespace jostle
