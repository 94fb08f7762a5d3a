#pragma once

#include "data/sets/dataset.h"

namespace jostle {

/// The files in and below a folder, relative to it and in natural order.
struct FolderListing {
    std::vector<std::string> images;
    /// These are the files of other kinds, and the folders that can't be read.
    std::vector<std::string> others;
};

/// Whether a file or a folder of this name is hidden, or the system's own.
bool isClutter(const std::string& name);

/// Whether a file lies on top of a set and describes it, as a README does.
bool isNote(const std::string& name);

/// Follows links, but visits each folder once. Hidden files and the system's own are passed over.
FolderListing listFolder(const std::string& folder);

/// Names files that a set leaves out. `why` completes the words "Left out 3 files".
void noteLeftOut(Warnings& warnings, const std::vector<std::string>& names, std::string_view why);

/// `names` are relative to `folder`, or whole paths if that is empty.
std::shared_ptr<const SampleSource> imageFiles(const std::string& folder, std::vector<std::string> names);

} // namespace jostle
