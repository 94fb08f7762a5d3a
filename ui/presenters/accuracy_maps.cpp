#include "presenters/accuracy_maps.h"

#include <algorithm>

namespace jostle {

HeatMap accuracyHeatMap(const Study& study, QStringList rows, QStringList columns, const QString& columnWord,
                        const AccuracyMap& result) {
    HeatMap map{.rows = std::move(rows),
                .columns = std::move(columns),
                .scale = HeatMap::Scale::Cold,
                .lowLabel = "0%",
                .scaleTitle = measureTitle(study),
                .scaleNote =
                    "Each cell is the mean over the trials. The stronger its colour, the more is lost."};
    const double top = std::max(result.clean, 0.01);
    map.highLabel = formatShare(top);

    for (qsizetype place = 0; const std::optional<Spread>& cell : result.cells) {
        const QString detail =
            QString("%1 at %2: %3")
                .arg(map.rows[place / map.columns.size()],
                     columnWord + map.columns[place % map.columns.size()], describeCell(cell));
        map.cells.push_back({cell ? cell->mean / top : NAN,
                             cell ? QString::number(100 * cell->mean, 'f', 1) + '%' : "", detail});
        ++place;
    }
    return map;
}

HeatMap levelMap(const Study& study, const NoiseChoice& noise, const std::vector<double>& levels,
                 QStringList rows, const AccuracyMap& result) {
    const LevelUnit& unit = noise.model().unit;
    QStringList columns;
    for (const double level : levels)
        columns << qt(unit.format(level));
    HeatMap map = accuracyHeatMap(study, std::move(rows), columns, {}, result);
    map.columnTitle = qt(unit.symbol + ": " + unit.meaning);
    return map;
}

HeatMap withSliderColumn(HeatMap map, const QString& label, const HeatMap& source, qsizetype column) {
    if (map.cells.empty())
        return map;
    const bool isMeasured = !source.cells.empty() && source.rows == map.rows;
    for (auto row = static_cast<int>(map.rows.size()) - 1; row >= 0; --row)
        map.cells.insert(map.cells.begin() + (row + 1) * map.columns.size(),
                         isMeasured ? source.at(QPoint(static_cast<int>(column), row))
                                    : HeatMap::Cell{.detail = "The slider's level is not measured."});
    map.columns << "▸" + label;
    map.columnTitle += " · ▸ the slider";
    map.scaleNote += " The last column is measured at the slider's level.";
    map.setsLastColumnApart = true;
    return map;
}

void addConfusionScale(HeatMap& map) {
    map.scale = HeatMap::Scale::Tint;
    map.lowLabel = "0%";
    map.highLabel = "100%";
    map.scaleTitle = "Share of the row";
    map.scaleNote = "Each cell is a count, and its colour is its share of the row: blue where the prediction "
                    "is the row's class, and orange elsewhere.";
}

QString measureTitle(const Study& study) {
    return study.isLabelled() ? "Accuracy" : "Agreement";
}

QString describeCell(const std::optional<Spread>& cell) {
    if (!cell)
        return "not measured yet";
    return QString::number(100 * cell->mean, 'f', 1) + '%' +
           (cell->deviation > 0 ? QString(" ± %1").arg(100 * cell->deviation, 0, 'f', 1) : "");
}

Table textsOf(const HeatMap& map, const std::string& corner) {
    Table table{{corner}};
    for (const QString& column : map.columns)
        table[0].push_back(column.toStdString());
    for (int row = 0; row < map.rows.size(); ++row) {
        table.push_back({map.rows[row].toStdString()});
        for (int column = 0; column < map.columns.size(); ++column)
            table.back().push_back(map.at({column, row}).text.toStdString());
    }
    return table;
}

} // namespace jostle
