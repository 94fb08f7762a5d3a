#include "runtime/strided_loop.h"

#include <algorithm>

namespace jostle {

StridedLoop::StridedLoop(const std::vector<Value>& views) {
    std::vector<Axis> axes;
    for (size_t axis = 0; axis < views.front().rank(); ++axis) {
        if (views.front().shape[axis] == 1)
            continue;
        axes.push_back({.extent = views.front().shape[axis]});
        for (size_t view = 0; view < views.size(); ++view)
            axes.back().strides[view] = views[view].strides[axis];
    }
    std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.strides[0]); });

    for (const Axis& axis : axes) {
        bool continues = !outer_.empty();
        for (size_t view = 0; continues && view < views.size(); ++view)
            continues = axis.strides[view] == outer_.back().strides[view] * outer_.back().extent;
        if (continues)
            outer_.back().extent *= axis.extent;
        else
            outer_.push_back(axis);
    }
    outer_.resize(std::max<size_t>(outer_.size(), 2));
    inner_ = outer_.front();
    outer_.erase(outer_.begin());
    for (const Axis& axis : outer_)
        rows_ *= static_cast<size_t>(axis.extent);
}

StridedLoop::Offsets StridedLoop::locate(size_t row) const {
    Offsets offsets{};
    auto rest = static_cast<int64_t>(row);
    for (const Axis& axis : outer_) {
        for (size_t view = 0; view < offsets.size(); ++view)
            offsets[view] += rest % axis.extent * axis.strides[view];
        rest /= axis.extent;
    }
    return offsets;
}

} // namespace jostle
