#pragma once

#include "core/tensor.h"
#include "io/archive.h"
#include "io/binary_numbers.h"

namespace jostle::pytorch {

/// Where a tensor's values lie in the flat storage that it may share with others. All count values, not
/// bytes.
struct StorageView {
    NumberType type = NumberType::Float32;
    int64_t offset = 0;
    Shape shape;
    Shape strides;
};

/// Returns the values in row-major order. `Number` is float or double.
template <class Number>
std::vector<Number> valuesIn(std::string_view storage, const StorageView& view, const std::string& name);

/// PyTorch keeps all of a zip file in one folder of any name. Returns that folder with its slash if it has
/// the file `marker`, and otherwise an empty text.
std::string folderWith(const Archive& archive, const std::string& marker);

void requireLittleEndian(const Archive& archive, const std::string& folder);

} // namespace jostle::pytorch
