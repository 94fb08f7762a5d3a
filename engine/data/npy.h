#pragma once

#include "core/tensor.h"

#include <map>

namespace jostle {

struct NpyArray {
    Tensor tensor;
    bool storedAsBytes = false;
    std::vector<std::string> texts; ///< In place of the tensor's values, in an array of strings.
    std::string fault;              ///< Why an array in an archive can't be read.
};

/// A NumPy array of numbers, in either byte order and either axis order.
NpyArray readNpy(const std::string& path);

/// The arrays of an archive by name.
std::map<std::string, NpyArray> readNpz(const std::string& path);
std::string encodeNpy(const Tensor& tensor);

} // namespace jostle
