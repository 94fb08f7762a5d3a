#pragma once

#include "core/tensor.h"

namespace jostle {

struct NpyArray {
    Tensor tensor;
    bool storedAsBytes = false;
};

/// A NumPy array of numbers, in either byte order and either axis order.
NpyArray readNpy(const std::string& path);

std::string encodeNpy(const Tensor& tensor);

} // namespace jostle
