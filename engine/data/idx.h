#pragma once

#include "data/dataset.h"

namespace jostle {

/// Whether a file starts like an IDX file of bytes, packed with gzip or not.
bool isIdxFile(const std::string& path);

/// Such as "t10k-images-idx3-ubyte.gz".
bool isIdxImagesName(const std::string& name);

/// The images among `paths`, the test set if there are several, with the labels file of the matching name.
Dataset openIdx(std::vector<std::string> paths);

} // namespace jostle
