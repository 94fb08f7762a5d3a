#pragma once

#include "experiments/common/kind.h"
#include "experiments/common/stored_types.h"

namespace jostle {

/// Accuracy over trials of weight noise, with a column for each level.
struct AccuracyMap {
    size_t columns = 0;
    std::vector<std::optional<Spread>> cells; ///< They go row by row, and are empty until measured.
    double clean = 0;
    size_t samples = 0; ///< This is the most that any cell has scored.
    double done = 0;
    Warnings warnings;

    bool isEmpty() const { return samples == 0; }
    const std::optional<Spread>& at(size_t row, size_t column) const { return cells[row * columns + column]; }
};

/// Counts right answers by cell and trial, on the way to a map.
class MapCounts {
public:
    MapCounts(size_t rows, size_t columns, size_t trials)
        : columns_(columns), trials_(trials), counts_(rows * columns * trials) {}

    void add(size_t row, size_t column, size_t trial, size_t right, size_t scored);
    AccuracyMap snapshot(double clean, double totalWork) const;

private:
    struct Count {
        size_t right = 0;
        size_t scored = 0;
    };

    size_t columns_;
    size_t trials_;
    std::vector<Count> counts_;
};

template <class Io>
void storedKeys(Io& io, AccuracyMap& map) {
    storeProgress(io, map);
    io("samples", map.samples);
    io("clean", map.clean);
    io("columns", map.columns);
    io("cells", map.cells);
}

/// The table has a row for each measured cell. `rowTitle` heads the column with the names of the map's rows.
Table mapTable(const AccuracyMap& map, const std::string& rowTitle, const std::vector<std::string>& rows,
               const std::vector<double>& levels);

/// Returns the keys that describe the whole map, without its cells.
Json mapJson(const Study& study, const AccuracyMap& map);
Json cellJson(const std::optional<Spread>& cell);
ComparedNumbers mapNumbers(const AccuracyMap& map);
void validateMap(const AccuracyMap& map, size_t rows, size_t columns);

} // namespace jostle
