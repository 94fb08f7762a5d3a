#include "runtime/value.h"

#include <algorithm>
#include <numeric>

namespace jostle {

bool Value::isLaidOut(const Shape& otherStrides) const {
    for (size_t axis = 0; axis < rank(); ++axis)
        if (shape[axis] > 1 && strides[axis] != otherStrides[axis])
            return false;
    return true;
}

Value Value::transposed(const std::vector<int64_t>& permutation) const {
    Value view = *this;
    for (size_t axis = 0; axis < rank(); ++axis) {
        view.shape[axis] = shape[static_cast<size_t>(permutation[axis])];
        view.strides[axis] = strides[static_cast<size_t>(permutation[axis])];
    }
    return view;
}

Value Value::broadcastTo(const Shape& target) const {
    Value view{buffer, target, Shape(target.size(), 0), offset};
    for (size_t axis = 0; axis < rank(); ++axis)
        if (shape[axis] != 1)
            view.strides[target.size() - rank() + axis] = strides[axis];
    return view;
}

Value Value::sliced(size_t axis, int64_t start, int64_t extent, int64_t step) const {
    Value view = *this;
    view.offset += start * strides[axis];
    view.shape[axis] = extent;
    view.strides[axis] *= extent > 1 ? step : 1;
    return view;
}

Value Value::withUnitAxes(const Shape& target) const {
    Value view{buffer, target, Shape(target.size(), 1), offset};
    size_t source = 0;
    for (size_t axis = 0; axis < target.size(); ++axis) {
        if (target[axis] == 1)
            continue;
        while (shape[source] == 1)
            ++source;
        view.strides[axis] = strides[source++];
    }
    return view;
}

Shape channelsLastStrides(const Shape& shape) {
    Shape rotated = shape;
    std::rotate(rotated.begin() + 1, rotated.begin() + 2, rotated.end());
    Shape strides = rowMajorStrides(rotated);
    std::rotate(strides.begin() + 1, strides.end() - 1, strides.end());
    return strides;
}

Shape stridesLike(const Shape& shape, const Value& model) {
    if (model.rank() != shape.size())
        return rowMajorStrides(shape);
    // Where the model's unit axes leave the order open, prefer the one that convolutions take.
    if (shape.size() > 2 && model.isLaidOut(channelsLastStrides(model.shape)))
        return channelsLastStrides(shape);
    if (model.isLaidOut(rowMajorStrides(model.shape)))
        return rowMajorStrides(shape);

    std::vector<size_t> innerFirst(shape.size());
    std::iota(innerFirst.rbegin(), innerFirst.rend(), 0);
    std::ranges::stable_sort(innerFirst, {}, [&](size_t axis) { return model.strides[axis]; });
    Shape strides(shape.size());
    int64_t stride = 1;
    for (const size_t axis : innerFirst) {
        strides[axis] = stride;
        stride *= shape[axis];
    }
    return strides;
}

} // namespace jostle
