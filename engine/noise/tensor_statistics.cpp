#include "noise/tensor_statistics.h"

#include <algorithm>
#include <cmath>

namespace jostle {

TensorStatistics statisticsOf(const Tensor& tensor) {
    TensorStatistics result{.least = INFINITY, .most = -INFINITY};
    for (const double value : tensor.values) {
        if (!std::isfinite(value)) {
            ++result.notFinite;
            continue;
        }
        result.mean += value;
        result.least = std::min(result.least, value);
        result.most = std::max(result.most, value);
        result.zeros += value == 0 ? 1 : 0;
    }
    const auto count = static_cast<double>(tensor.values.size() - result.notFinite);
    if (count == 0)
        return {.notFinite = result.notFinite};
    result.mean /= count;
    for (const double value : tensor.values)
        result.deviation += std::isfinite(value) ? (value - result.mean) * (value - result.mean) : 0;
    result.deviation = std::sqrt(result.deviation / count);
    return result;
}

Histogram histogramOf(const Tensor& before, const Tensor& after, size_t bins) {
    const TensorStatistics old = statisticsOf(before);
    const TensorStatistics now = statisticsOf(after);
    const double width = old.most > old.least ? old.most - old.least : std::max(std::abs(old.most), 1.0);
    Histogram histogram{std::clamp(now.least, old.least - width, old.least),
                        std::clamp(now.most, old.most, old.most + width)};
    if (histogram.high == histogram.low)
        histogram = {histogram.low - width / 2, histogram.high + width / 2};
    const double scale = static_cast<double>(bins) / (histogram.high - histogram.low);
    for (const auto& [tensor, counts] :
         {std::pair(&before, &histogram.before), std::pair(&after, &histogram.after)}) {
        counts->assign(bins, 0);
        for (const double value : tensor->values)
            if (!std::isnan(value))
                ++(*counts)[static_cast<size_t>(
                    std::clamp((value - histogram.low) * scale, 0.0, static_cast<double>(bins - 1)))];
    }
    return histogram;
}

} // namespace jostle
