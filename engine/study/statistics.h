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

double medianOf(std::vector<double> values);

} // namespace jostle
