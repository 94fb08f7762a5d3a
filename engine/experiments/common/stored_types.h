#pragma once

#include "core/tensor.h"
#include "data/images/image.h"
#include "settings/stored_keys.h"
#include "study/statistics.h"

#include <utility>

/// How the types of lower layers are stored in an experiment file.
namespace jostle {

template <class Io>
void storedKeys(Io& io, Image& image) {
    io("height", image.height);
    io("width", image.width);
    io("channels", image.channels);
    io("pixels", Packed<std::vector<float>>{image.pixels});
    if constexpr (Io::reads)
        io.require(
            std::cmp_equal(elementCount({image.height, image.width, image.channels}), image.pixels.size()),
            "as large as it says");
}

template <class Io>
void storedKeys(Io& io, Tensor& tensor) {
    io("shape", tensor.shape);
    io("values", Packed<std::vector<float>>{tensor.values});
    if constexpr (Io::reads)
        io.require(std::cmp_equal(elementCount(tensor.shape), tensor.values.size()), "as large as it says");
}

template <class Io>
void storedKeys(Io& io, Interval& interval) {
    io("low", interval.low);
    io("high", interval.high);
}

template <class Io>
void storedKeys(Io& io, Spread& spread) {
    io("accuracy", spread.mean);
    io("std", spread.deviation);
    storedKeys(io, spread.interval);
}

} // namespace jostle
