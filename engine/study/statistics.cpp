#include "study/statistics.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

constexpr double z = 1.959963984540054;

double studentQuantile(size_t freedom) {
    constexpr double small[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228};
    if (freedom <= std::size(small))
        return small[freedom - 1];
    // The Cornish-Fisher series, good to 0.002 from here on.
    const auto n = static_cast<double>(freedom);
    return z + (std::pow(z, 3) + z) / (4 * n) +
           (5 * std::pow(z, 5) + 16 * std::pow(z, 3) + 3 * z) / (96 * n * n);
}

} // namespace

Interval wilsonInterval(size_t successes, size_t count) {
    const auto n = static_cast<double>(count);
    const auto k = static_cast<double>(successes);
    const double centre = (k + z * z / 2) / (n + z * z);
    const double reach = z * std::sqrt(k * (n - k) / n + z * z / 4) / (n + z * z);
    return {successes == 0 ? 0 : centre - reach, successes == count ? 1 : centre + reach};
}

double reachOfMean(double deviation, size_t count) {
    return count < 2 ? 0 : studentQuantile(count - 1) * deviation / std::sqrt(static_cast<double>(count));
}

Spread spreadOf(std::span<const double> values) {
    const auto n = static_cast<double>(values.size());
    double excess = 0;
    for (const double value : values)
        excess += value - values.front();
    const double mean = values.front() + excess / n;
    if (values.size() == 1)
        return {mean, 0, {mean, mean}};
    double squares = 0;
    for (const double value : values)
        squares += (value - mean) * (value - mean);
    const double deviation = std::sqrt(squares / (n - 1));
    const double reach = reachOfMean(deviation, values.size());
    return {mean, deviation, {mean - reach, mean + reach}};
}

Interval pairedInterval(std::span<const double> differences) {
    const auto n = static_cast<double>(differences.size() + 2);
    double sum = 0;
    double squares = 2;
    for (const double difference : differences) {
        sum += difference;
        squares += difference * difference;
    }
    const double mean = sum / n;
    const double reach = z * std::sqrt((squares / n - mean * mean) / n);
    return {std::max(mean - reach, -1.0), std::min(mean + reach, 1.0)};
}

Interval widened(const Interval& interval, double value, double reach) {
    return {value - std::hypot(value - interval.low, reach),
            value + std::hypot(interval.high - value, reach)};
}

double medianOf(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

} // namespace jostle
