#pragma once

#include <memory>
#include <string>
#include <vector>

namespace jostle {

/// Whether the name is that of a zip or tar file, packed or not.
bool isArchiveName(const std::string& path);

/// The plain files of a zip or tar file, in a temporary folder that goes away with the object.
class UnpackedArchive {
public:
    /// Gives the copy that was made last if the archive has not changed since. Refuses an archive that is
    /// damaged or past the limits, or that has a name which leads out of its folder.
    static std::shared_ptr<const UnpackedArchive> of(const std::string& path);

    /// Lets that copy go. A program that ends without its destructors calls this first.
    static void dropKeptCopy();

    explicit UnpackedArchive(const std::string& path);

    /// The folder has the archive's own name.
    const std::string& folder() const { return folder_; }
    /// Links and devices are never made.
    const std::vector<std::string>& leftOut() const { return leftOut_; }
    /// Takes the temporary part out of the paths in a message.
    std::string withOwnNames(std::string message) const;

private:
    void unpack(const std::string& path);

    std::shared_ptr<const std::string> temporary_;
    std::string folder_;
    std::vector<std::string> leftOut_;
};

} // namespace jostle
