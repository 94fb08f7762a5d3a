#include "figures/axis.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

constexpr double zeroStretch = 0.07;

/// 0 for the labels that a reader would rather see, and more for the others.
int oddness(const QString& label) {
    const double number = label.section('/', 0, 0).remove('%').toDouble();
    const auto isPowerOf = [](double base, double value) {
        const double exponent = std::log(value) / std::log(base);
        return std::abs(exponent - std::round(exponent)) < 1e-6;
    };
    if (label.contains('/') && number >= 1)
        return isPowerOf(4, number) ? 0 : isPowerOf(2, number) ? 1 : 2;
    return isPowerOf(10, number) ? 0 : isPowerOf(10, number / 2) || isPowerOf(10, number / 5) ? 1 : 2;
}

} // namespace

Axis Axis::through(std::vector<double> values, std::function<QString(double)> format) {
    constexpr double wideRange = 16;
    values.push_back(0);
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    if (values.size() == 1)
        values.push_back(1);
    return {values.back() >= wideRange * values[1] ? values[1] : 0, values.back(), values, std::move(format)};
}

double Axis::positionOf(double value) const {
    if (smallest == 0)
        return value / largest;
    if (value < smallest)
        return zeroStretch * value / smallest;
    return zeroStretch + (1 - zeroStretch) * std::log(value / smallest) / std::log(largest / smallest);
}

double Axis::valueAt(double position) const {
    position = std::clamp(position, 0.0, 1.0);
    if (smallest == 0)
        return position * largest;
    if (position < zeroStretch)
        return position < zeroStretch / 2 ? 0 : smallest;
    return smallest * std::pow(largest / smallest, (position - zeroStretch) / (1 - zeroStretch));
}

std::vector<double> Axis::labelledTicks(double length, const std::function<double(const QString&)>& widthOf,
                                        double favourite) const {
    std::vector<double> candidates{0};
    if (std::ranges::count(ticks, favourite) > 0)
        candidates.push_back(favourite);
    const auto rest = candidates.insert(candidates.end(), ticks.rbegin(), ticks.rend());
    std::ranges::stable_sort(rest, candidates.end(), {}, [&](double tick) { return oddness(format(tick)); });
    const double gap = widthOf("nn");
    std::vector<double> chosen;
    for (const double tick : candidates) {
        const auto collides = [&](double other) {
            return length * std::abs(positionOf(tick) - positionOf(other)) <
                   gap + (widthOf(format(tick)) + widthOf(format(other))) / 2;
        };
        if (std::ranges::none_of(chosen, collides))
            chosen.push_back(tick);
    }
    return chosen;
}

} // namespace jostle
