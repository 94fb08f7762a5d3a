#pragma once

#include "data/sets/dataset.h"

/// The batches of CIFAR-10 and CIFAR-100, in their binary and their pickled form.
namespace jostle {

bool isCifarBatch(const std::string& path);

/// Finds the batches that have their usual names, by the parts "train" and "test".
std::map<std::string, std::vector<std::string>> cifarBatchesIn(const std::string& folder);

/// Opens the batches as one set. The names of the classes come from the files beside them, if those are
/// there.
Dataset openCifar(std::vector<std::string> paths);

} // namespace jostle
