#pragma once

#include "data/sets/dataset.h"

namespace jostle {

/// Whether a file starts like an IDX file of bytes, packed with gzip or not.
bool isIdxFile(const std::string& path);

/// Whether a name is that of an IDX file of images, such as "t10k-images-idx3-ubyte.gz".
bool isIdxImagesName(const std::string& name);

/// Opens the file of images among `paths`, with the labels file of the matching name. If there are several,
/// it takes the test set.
Dataset openIdx(std::vector<std::string> paths);

} // namespace jostle
