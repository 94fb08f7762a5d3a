#include "formats/pytorch/storage.h"

#include "core/error.h"
#include "core/memory.h"

#include <algorithm>

namespace jostle::pytorch {
namespace {

/// The number of values from the view's first to its last. It is negative if the view is not well formed.
double spanOf(const StorageView& view) {
    if (view.strides.size() != view.shape.size() || view.offset < 0)
        return -1;
    double span = 1;
    for (size_t axis = 0; axis < view.shape.size(); ++axis) {
        if (view.strides[axis] < 0)
            return -1;
        span += static_cast<double>(view.shape[axis] - 1) * static_cast<double>(view.strides[axis]);
    }
    return span;
}

template <class Number>
std::vector<Number> gathered(const std::vector<Number>& stored, const StorageView& view) {
    std::vector<Number> values(static_cast<size_t>(elementCount(view.shape)));
    for (size_t index = 0; index < values.size(); ++index) {
        auto rest = static_cast<int64_t>(index);
        int64_t place = 0;
        for (size_t axis = view.shape.size(); axis-- > 0; rest /= view.shape[axis])
            place += rest % view.shape[axis] * view.strides[axis];
        values[index] = stored[static_cast<size_t>(place)];
    }
    return values;
}

} // namespace

template <class Number>
std::vector<Number> valuesIn(std::string_view storage, const StorageView& view, const std::string& name) {
    const int64_t count = elementCount(view.shape);
    if (count == 0)
        return {};
    const size_t width = byteWidth(view.type);
    const size_t stored = storage.size() / width;
    const double span = spanOf(view);
    // A tensor that repeats its storage could make a small file take any amount of memory.
    constexpr size_t mostRepeated = 1 << 16;
    if (span < 0 || static_cast<double>(view.offset) + span > static_cast<double>(stored) ||
        static_cast<size_t>(count) > std::max(stored, mostRepeated))
        refuse("Its tensor \"{}\" doesn't fit the file, which may be cut short.", name);
    requireMemory((span + static_cast<double>(count)) * sizeof(Number),
                  fmt::format("Its tensor \"{}\"", name));
    std::vector<Number> values = unpackNumbers<Number>(
        storage.substr(static_cast<size_t>(view.offset) * width, static_cast<size_t>(span) * width),
        view.type);
    if (view.strides == rowMajorStrides(view.shape))
        return values;
    return gathered(values, view);
}

template std::vector<float> valuesIn(std::string_view, const StorageView&, const std::string&);
template std::vector<double> valuesIn(std::string_view, const StorageView&, const std::string&);

std::string folderWith(const Archive& archive, const std::string& marker) {
    for (const std::string& name : archive.names())
        if (const size_t slash = name.find('/');
            slash != std::string::npos && name.substr(slash + 1) == marker)
            return name.substr(0, slash + 1);
    return {};
}

void requireLittleEndian(const Archive& archive, const std::string& folder) {
    if (folderWith(archive, "byteorder") == folder && archive.read(folder + "byteorder") != "little")
        refuse("It was saved on a big-endian machine, which is not supported.");
}

} // namespace jostle::pytorch
