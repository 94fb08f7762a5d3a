#include "federated/accountant.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace jostle {
namespace {

/// Every order gives a valid ε. These run from 1.02 to about 2,000, and lie close enough to find the best.
constexpr size_t orderCount = 150;

double orderAt(size_t index) {
    return 1 + 0.02 * std::pow(1.08, static_cast<double>(index));
}

/// Returns log(1 − share + share · exp(power)), the log of the ratio of the densities with and without a
/// client.
double logRatio(double share, double power) {
    if (power > 30)
        return power + std::log(share + (1 - share) * std::exp(-power));
    return std::log1p(share * std::expm1(power));
}

double divergenceOf(double share, double noise, double order) {
    // Sampling never adds to the divergence, and with this little noise the integral would be too sharp.
    if (share == 1 || noise < 0.2)
        return order / (2 * noise * noise);
    // The integrand is smooth and vanishes at both ends, so the trapezoid rule is exact to rounding.
    const double step = std::min(noise / 4, noise * noise / 2);
    const double first = -12 * noise;
    std::vector<double> logTerms(static_cast<size_t>((order - 2 * first) / step) + 1);
    for (size_t index = 0; index < logTerms.size(); ++index) {
        const double x = first + static_cast<double>(index) * step;
        logTerms[index] =
            order * logRatio(share, (2 * x - 1) / (2 * noise * noise)) - x * x / (2 * noise * noise);
    }
    const double largest = std::ranges::max(logTerms);
    double sum = 0;
    for (const double logTerm : logTerms)
        sum += std::exp(logTerm - largest);
    const double logMoment = largest + std::log(sum * step / (noise * std::sqrt(2 * std::numbers::pi)));
    return std::max(logMoment, 0.0) / (order - 1);
}

} // namespace

Accountant::Accountant(double share, double noise) {
    for (size_t index = 0; index < orderCount; ++index)
        divergences_.push_back(divergenceOf(share, noise, orderAt(index)));
}

double Accountant::epsilonAfter(size_t rounds, double delta) const {
    if (rounds == 0)
        return 0;
    double least = INFINITY;
    for (size_t index = 0; index < orderCount; ++index) {
        const double order = orderAt(index);
        least = std::min(least, static_cast<double>(rounds) * divergences_[index] + std::log1p(-1 / order) -
                                    std::log(delta * order) / (order - 1));
    }
    return std::max(least, 0.0);
}

std::optional<double> noiseFor(double epsilon, double share, size_t rounds, double delta) {
    const auto isEnough = [&](double noise) {
        return Accountant(share, noise).epsilonAfter(rounds, delta) <= epsilon;
    };
    double low = 1e-3;
    double high = 1e5;
    if (!isEnough(high))
        return std::nullopt;
    while (high / low > 1.0005) {
        const double middle = std::sqrt(low * high);
        if (isEnough(middle))
            high = middle;
        else
            low = middle;
    }
    const double scale = std::pow(10, 2 - std::floor(std::log10(high)));
    return std::ceil(high * scale) / scale;
}

} // namespace jostle
