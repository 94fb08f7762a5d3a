#pragma once

#include <span>
#include <vector>

namespace jostle {

struct Interval {
    double low = 0;
    double high = 0;
};

/// 95%, for a share.
Interval wilsonInterval(size_t successes, size_t count);

struct Spread {
    double mean = 0;
    double deviation = 0; ///< With n − 1 in the divisor; 0 for one value.
    Interval interval;    ///< 95% for the mean, by Student's t.
};

/// Of at least one value. Equal values give exactly that value as their mean.
Spread spreadOf(std::span<const double> values);

/// Returns how far the 95% interval of a mean reaches each way, by Student's t. That is 0 for one value.
double reachOfMean(double deviation, size_t count);

double medianOf(std::vector<double> values);

/// Returns the 95% interval of the mean of paired differences, each from −1 to 1. It is Bonett and Price's,
/// which adds one pair that differs each way, so that pairs which all agree still leave some doubt.
Interval pairedInterval(std::span<const double> differences);

/// Widens an interval around `value` by a second, independent error, whose own interval is `reach` each way.
Interval widened(const Interval& interval, double value, double reach);

} // namespace jostle
