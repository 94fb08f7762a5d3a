#include "core/tensor.h"

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"

#include <algorithm>

namespace jostle {

int64_t elementCount(const Shape& shape) {
    constexpr int64_t limit = limits::tensorValues;
    int64_t count = 1;
    int64_t bound = 1;
    for (const int64_t extent : shape) {
        if (extent < 0)
            refuse("The shape {} has a negative extent.", describe(shape));
        if (extent > limit / bound)
            refuse("A tensor of shape {} is past the limit of {} values.", describe(shape), limit);
        bound *= std::max<int64_t>(extent, 1);
        count *= extent;
    }
    return count;
}

std::string describe(const Shape& shape) {
    std::string text;
    for (const int64_t extent : shape)
        text += (text.empty() ? "" : "×") + std::to_string(extent);
    return shape.empty() ? "scalar" : text;
}

Shape rowMajorStrides(const Shape& shape) {
    Shape strides(shape.size(), 1);
    for (size_t axis = shape.size(); axis > 1; --axis)
        strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
    return strides;
}

Shape broadcastShapes(const Shape& first, const Shape& second) {
    Shape result = first.size() >= second.size() ? first : second;
    const Shape& shorter = first.size() >= second.size() ? second : first;
    for (size_t axis = 0; axis < shorter.size(); ++axis) {
        int64_t& extent = result[result.size() - shorter.size() + axis];
        if (extent == 1)
            extent = shorter[axis];
        else if (shorter[axis] != 1 && shorter[axis] != extent)
            refuse("The shapes {} and {} don't broadcast.", describe(first), describe(second));
    }
    return result;
}

void validateShape(const Shape& shape) {
    elementCount(shape);
}

void validateAxis(int64_t axis, size_t rank) {
    const auto count = static_cast<int64_t>(rank);
    if (axis < -count || axis >= count)
        refuse("There is no axis {} in a tensor of {} axes.", axis, rank);
}

size_t resolveAxis(int64_t axis, size_t rank) {
    validateAxis(axis, rank);
    return static_cast<size_t>(axis < 0 ? axis + static_cast<int64_t>(rank) : axis);
}

Tensor Tensor::filled(const Shape& shape, float value) {
    requireMemory(static_cast<double>(elementCount(shape)) * sizeof(float), "One of its tensors");
    return {shape, std::vector<float>(static_cast<size_t>(elementCount(shape)), value)};
}

} // namespace jostle
