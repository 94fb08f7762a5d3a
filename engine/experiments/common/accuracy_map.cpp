#include "experiments/common/accuracy_map.h"
#include "experiments/common/result_json.h"

#include <algorithm>
#include <cmath>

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

Table mapTable(const AccuracyMap& map, const std::string& rowTitle, const std::vector<std::string>& rows,
               const std::vector<double>& levels) {
    Table table{{rowTitle, "level", "accuracy", "std"}};
    for (size_t place = 0; place < map.cells.size(); ++place)
        if (const std::optional<Spread>& cell = map.cells[place])
            table.push_back({rows[place / map.columns],
                             fmt::format("{}", plainLevel(levels[place % map.columns])),
                             fmt::format("{:.6g}", cell->mean), fmt::format("{:.6g}", cell->deviation)});
    return table;
}

Json mapJson(const Study& study, const AccuracyMap& map) {
    return {{"samples", map.samples}, {"measure", measureName(study)}, {"clean_accuracy", map.clean}};
}

Json cellJson(const std::optional<Spread>& cell) {
    if (!cell)
        return {{"accuracy", nullptr}, {"std", nullptr}};
    return {{"accuracy", cell->mean}, {"std", cell->deviation}};
}

ComparedNumbers mapNumbers(const AccuracyMap& map) {
    ComparedNumbers numbers;
    for (const std::optional<Spread>& cell : map.cells)
        numbers.values.push_back(cell ? cell->mean : NAN);
    return numbers;
}

void validateMap(const AccuracyMap& map, size_t rows, size_t columns) {
    requireFit(!map.isEmpty() && map.columns == columns && map.cells.size() == rows * columns, "map");
}

} // namespace jostle
