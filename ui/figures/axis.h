#pragma once

#include <QString>

#include <functional>
#include <vector>

namespace jostle {

/// Lays values from 0 up along a slider or a plot. A logarithmic axis keeps a true zero: a short linear
/// stretch leads from it to the smallest value.
struct Axis {
    double smallest = 0; ///< 0 for a linear axis.
    double largest = 1;
    std::vector<double> ticks;
    std::function<QString(double)> format = [](double value) { return QString::number(value); };

    double lowest = 0;       ///< Of a linear axis.
    bool descending = false; ///< After the zero come the values from the largest down.
    bool hasWholeNumbers = false;

    /// Logarithmic if the values span a wide range.
    static Axis through(std::vector<double> values, std::function<QString(double)> format);

    /// From 0 to 1, and beyond for values that are.
    double positionOf(double value) const;
    double valueAt(double position) const;

    bool isLogarithmic() const { return smallest > 0; }
    /// Whether it could be linear as well as logarithmic.
    bool canChangeScale() const { return !descending && lowest == 0; }
    bool liesBetween(double value, double fromPosition, double toPosition) const;

    /// Returns round values between two positions, in multiples of `unit`. If they are evenly spaced, there
    /// are at most about `count`.
    std::vector<double> roundTicks(double fromPosition, double toPosition, double count,
                                   double unit = 1) const;

    /// The ticks whose labels fit side by side on an axis `length` long; `favourite` goes first.
    std::vector<double> labelledTicks(double length, const std::function<double(const QString&)>& widthOf,
                                      double favourite = 0) const;
};

} // namespace jostle
