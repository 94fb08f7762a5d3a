#pragma once

#include "data/sets/dataset.h"

namespace jostle {

/// Returns the folder that an archive's set has been unpacked to. Folders that only wrap it are passed
/// through.
std::string unpackedFolderOf(const std::string& archive);

/// Opens a zip or tar file as the folder that it holds.
Dataset openArchivedSet(const std::string& path, const DataReading& reading);

} // namespace jostle
