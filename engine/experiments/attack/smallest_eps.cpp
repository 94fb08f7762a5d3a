#include "experiments/attack/smallest_eps.h"

#include "experiments/common/scales.h"

#include <algorithm>
#include <cmath>

namespace jostle {

std::optional<double> findSmallestEps(Explorer& explorer, ComparisonRequest request, std::vector<double> grid,
                                      const StepHook& onStep) {
    constexpr size_t usualRuns = 16;
    const bool inLevels =
        request.attack.norm->boundsEachValue() && explorer.study().classifier.preprocessing.bounded;
    const double unit = inLevels ? 255 : 1;
    size_t runs = 0;
    const auto succeeds = [&](double eps) {
        request.eps = eps;
        const StepHook part = partOf(onStep, std::min(runs++, usualRuns - 1), usualRuns);
        part(0);
        return explorer.succeeds(request, part);
    };
    if (succeeds(0))
        return 0;

    std::erase(grid, 0);
    for (int more = 0; more < 4 && (!inLevels || grid.back() < 1); ++more)
        grid.push_back(inLevels ? std::min(2 * grid.back(), 1.0) : 2 * grid.back());
    // One step can fail again at a larger ε, so it goes upwards. The others succeed sooner than they fail.
    auto broken = grid.end();
    if (attackNamed(request.attack.name).kind == Attack::Kind::OneStep)
        broken = std::ranges::find_if(grid, succeeds);
    else
        while (broken != grid.begin() && succeeds(*std::prev(broken)))
            --broken;
    if (broken == grid.end())
        return std::nullopt;

    double high = *broken;
    double low = broken == grid.begin() ? high / 1024 : *std::prev(broken);
    while (high > 1.01 * low) {
        const double middle = request.attack.norm->countsValues()
                                  ? std::floor((low + high) / 2)
                                  : roundToDigits(unit * std::sqrt(low * high), 3) / unit;
        if (middle <= low || middle >= high)
            break;
        if (succeeds(middle))
            high = middle;
        else
            low = middle;
    }
    return high;
}

} // namespace jostle
