#include "experiments/common/table.h"

#include <algorithm>

namespace jostle {

void appendTable(Table& all, const std::vector<std::string>& leadingCells, const Table& table) {
    std::vector<std::string>& header = all.front();
    std::vector<size_t> places;
    for (const std::string& column : table.empty() ? std::vector<std::string>() : table.front()) {
        places.push_back(static_cast<size_t>(std::ranges::find(header, column) - header.begin()));
        if (places.back() == header.size())
            header.push_back(column);
    }
    const size_t width = header.size();
    for (auto& row : all)
        row.resize(width);
    for (size_t row = 1; row < table.size(); ++row) {
        std::vector<std::string>& cells = all.emplace_back(leadingCells);
        cells.resize(width);
        for (size_t column = 0; column < places.size(); ++column)
            cells[places[column]] = table[row][column];
    }
}

} // namespace jostle
