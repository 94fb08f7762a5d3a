#pragma once

#include "core/tensor.h"

namespace jostle {

/// The statistics of a tensor's finite values, and a count of the others.
struct TensorStatistics {
    double mean = 0;
    double deviation = 0;
    double least = 0;
    double most = 0;
    size_t zeros = 0;
    size_t notFinite = 0;
};

TensorStatistics statisticsOf(const Tensor& tensor);

/// The counts of two tensors' values in the same bins. The end bins also take what lies beyond.
struct Histogram {
    double low = 0;
    double high = 1;
    std::vector<size_t> before;
    std::vector<size_t> after;
};

/// The range is that of `before`, widened for `after` by at most its own width each way.
Histogram histogramOf(const Tensor& before, const Tensor& after, size_t bins);

} // namespace jostle
