#pragma once

#include "core/error.h"
#include "data/data_reading.h"

/// Features and labels often come in two files, such as X_test.npy and y_test.npy.
namespace jostle {

/// Where two paths are given and only one is named like a file of labels, it becomes the labels of the other.
void takeLabelsFile(std::vector<std::string>& paths, DataReading& reading);

/// Points to a file beside `path` that is named as its labels would be. It is never read unasked.
Warnings noteLabelsBeside(const std::string& path);

} // namespace jostle
