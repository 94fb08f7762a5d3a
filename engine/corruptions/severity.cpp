#include "corruptions/severity.h"

#include <algorithm>
#include <cmath>

namespace jostle {

bool takesSmallConstants(cv::Size size) {
    constexpr int cifarSide = 32;
    return std::max(size.width, size.height) <= cifarSide;
}

double Severity::of(const SeverityTable& table, double atZero) const {
    const std::array<double, 5>& values = isSmall ? table.small : table.large;
    const double above = std::ceil(level);
    const auto index = static_cast<size_t>(above) - 1;
    const double below = index == 0 ? atZero : values[index - 1];
    return std::lerp(below, values[index], level - (above - 1));
}

double Severity::of(const SeverityTable& table) const {
    return of(table, isSmall ? table.small[0] : table.large[0]);
}

cv::Mat Severity::fade(const cv::Mat& atZero, const std::function<cv::Mat(const Severity&)>& make) const {
    const double below = std::floor(level);
    if (below == level)
        return make(*this);
    const cv::Mat milder = below == 0 ? atZero : make({below, isSmall});
    const double share = level - below;
    cv::Mat faded;
    cv::addWeighted(milder, 1 - share, make({below + 1, isSmall}), share, 0, faded);
    return faded;
}

LevelScale severityScale() {
    return {.name = "severity", .highest = 5, .standard = {1, 2, 3, 4, 5}};
}

} // namespace jostle
