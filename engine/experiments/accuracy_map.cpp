#include "experiments/accuracy_map.h"

#include <algorithm>

namespace jostle {

void MapCounts::add(size_t row, size_t column, size_t trial, size_t right, size_t scored) {
    Count& count = counts_[(row * columns_ + column) * trials_ + trial];
    count.right += right;
    count.scored += scored;
}

AccuracyMap MapCounts::snapshot(double clean, double totalWork) const {
    AccuracyMap map{.columns = columns_, .clean = clean};
    for (size_t first = 0; first < counts_.size(); first += trials_) {
        const std::span<const Count> cell = std::span(counts_).subspan(first, trials_);
        const size_t most = std::ranges::max(cell, {}, &Count::scored).scored;
        std::vector<double> trials;
        for (const Count& count : cell) {
            map.done += static_cast<double>(count.scored) / totalWork;
            // A trial that lags behind would add its sampling error.
            if (count.scored == most && most > 0)
                trials.push_back(static_cast<double>(count.right) / static_cast<double>(most));
        }
        map.samples = std::max(map.samples, most);
        map.cells.push_back(trials.empty() ? std::nullopt : std::optional(spreadOf(trials)));
    }
    return map;
}

} // namespace jostle
