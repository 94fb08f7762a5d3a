#include "figures/axis.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace jostle {
namespace {

constexpr double zeroStretch = 0.07;

/// Returns 0 for the labels that a reader would rather see, and more for the others.
int oddness(const QString& label) {
    const double number = label.section('/', 0, 0).remove('%').toDouble();
    const auto isPowerOf = [](double base, double value) {
        const double exponent = std::log(value) / std::log(base);
        return std::abs(exponent - std::round(exponent)) < 1e-6;
    };
    if (label.contains('/') && number >= 1) {
        if (isPowerOf(4, number))
            return 0;
        return isPowerOf(2, number) ? 1 : 2;
    }
    if (isPowerOf(10, number))
        return 0;
    return isPowerOf(10, number / 2) || isPowerOf(10, number / 5) ? 1 : 2;
}

/// Returns the smallest of 1, 2 and 5 times a power of ten that is at least `least`.
double roundStep(double least) {
    const double power = std::pow(10, std::floor(std::log10(least)));
    for (const double factor : {1, 2, 5})
        if (factor * power >= least)
            return factor * power;
    return 10 * power;
}

} // namespace

Axis Axis::through(std::vector<double> values, std::function<QString(double)> format) {
    constexpr double wideRange = 16;
    std::erase_if(values, [](double value) { return std::abs(value) < 1e-200; });
    values.push_back(0);
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    if (values.size() == 1)
        values.push_back(1);
    if (values.front() < 0)
        return {0, values.back(), values, std::move(format), values.front()};
    return {values.back() >= wideRange * values[1] ? values[1] : 0, values.back(), values, std::move(format)};
}

double Axis::positionOf(double value) const {
    if (descending)
        return value == 0 ? 0
                          : 2 * zeroStretch + (1 - 2 * zeroStretch) * std::log(largest / value) /
                                                  std::log(largest / smallest);
    if (smallest == 0)
        return (value - lowest) / (largest - lowest);
    if (value < smallest)
        return zeroStretch * value / smallest;
    return zeroStretch + (1 - zeroStretch) * std::log(value / smallest) / std::log(largest / smallest);
}

double Axis::valueAt(double position) const {
    position = std::clamp(position, 0.0, 1.0);
    if (descending)
        return position < zeroStretch
                   ? 0
                   : largest * std::pow(smallest / largest,
                                        std::max(position - 2 * zeroStretch, 0.0) / (1 - 2 * zeroStretch));
    if (smallest == 0)
        return std::lerp(lowest, largest, position);
    if (position < zeroStretch)
        return position < zeroStretch / 2 ? 0 : smallest;
    return smallest * std::pow(largest / smallest, (position - zeroStretch) / (1 - zeroStretch));
}

bool Axis::liesBetween(double value, double fromPosition, double toPosition) const {
    constexpr double slack = 1e-9;
    return positionOf(value) > fromPosition - slack && positionOf(value) < toPosition + slack;
}

std::vector<double> Axis::roundTicks(double fromPosition, double toPosition, double count,
                                     double unit) const {
    const double first = valueAt(descending ? std::max(fromPosition, zeroStretch) : fromPosition);
    const double last = valueAt(descending ? std::max(toPosition, zeroStretch) : toPosition);
    const double low = std::max(std::min(first, last), isLogarithmic() ? smallest : lowest) / unit;
    const double high = std::max(first, last) / unit;
    std::vector<double> values{0};
    if (isLogarithmic() && high > 8 * low) {
        for (auto power = static_cast<int>(std::floor(std::log10(low))); std::pow(10, power) <= high; ++power)
            for (const double factor : {1, 2, 5})
                values.push_back(factor * std::pow(10, power) * unit);
    } else if (high > low) {
        const double step =
            std::max(roundStep((high - low) / std::max(count, 3.0)), hasWholeNumbers ? 1.0 : 0.0);
        for (int64_t index = std::llround(low / step); index <= std::llround(high / step); ++index)
            if (index != 0)
                values.push_back(static_cast<double>(index) * step * unit);
    }
    std::erase_if(values, [&](double value) { return !liesBetween(value, fromPosition, toPosition); });
    std::ranges::sort(values);
    return values;
}

std::vector<double> Axis::labelledTicks(double length, const std::function<double(const QString&)>& widthOf,
                                        double favourite) const {
    struct Label {
        double tick;
        int priority;
        double place;
        double width;
    };
    std::vector<Label> labels;
    for (const double tick : std::views::reverse(ticks)) {
        const QString text = format(tick);
        int priority = oddness(text);
        if (tick == 0)
            priority = -2;
        else if (tick == favourite)
            priority = -1;
        labels.push_back({tick, priority, length * positionOf(tick), widthOf(text)});
    }
    std::ranges::stable_sort(labels, {}, &Label::priority);

    const double gap = widthOf("nn");
    std::vector<Label> placed;
    std::vector<double> chosen;
    for (const Label& label : labels) {
        const auto collides = [&](const Label& other) {
            return std::abs(label.place - other.place) < gap + (label.width + other.width) / 2;
        };
        if (std::ranges::none_of(placed, collides)) {
            placed.push_back(label);
            chosen.push_back(label.tick);
        }
    }
    return chosen;
}

} // namespace jostle
