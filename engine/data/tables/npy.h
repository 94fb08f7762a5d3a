#pragma once

#include "core/tensor.h"

#include <map>

namespace jostle {

struct NpyArray {
    Tensor tensor;
    bool storedAsBytes = false;
    /// An array of strings has these in place of the tensor's values. A list of integers has them as well, if
    /// a
    /// float can't hold every one.
    std::vector<std::string> texts;
    /// If an array in an archive can't be read, this says why.
    std::string fault;
};

/// Reads a NumPy array of numbers, in either byte order and either axis order.
NpyArray readNpy(const std::string& path, bool withTexts = false);

/// Reads the arrays of an .npz archive, under their names.
std::map<std::string, NpyArray> readNpz(const std::string& path);
std::string encodeNpy(const Tensor& tensor);

} // namespace jostle
