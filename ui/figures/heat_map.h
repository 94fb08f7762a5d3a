#pragma once

#include "figures/figure.h"
#include "figures/theme.h"

#include <QRectF>
#include <QStringList>
#include <optional>

namespace jostle {

/// A table of coloured cells.
struct HeatMap {
    struct Cell {
        double share = NAN; ///< Of the colour scale; NaN leaves the cell blank.
        QString text;       ///< In the cell, where it fits.
        QString detail;     ///< Under the pointer.
        bool good = false;  ///< Under `Scale::Tint`, in the colour of right answers.
    };
    enum class Scale {
        Heat, ///< The colour deepens as the share grows.
        Cold, ///< The colour deepens as the share falls, as for an accuracy.
        Tint  ///< The cells are counts in named columns, and each is good or not.
    };

    QString title;
    QString subtitle;
    QString rowTitle;
    QString columnTitle;
    QStringList rows; ///< From the top.
    QStringList columns;
    std::vector<Cell> cells; ///< Row by row.
    Scale scale = Scale::Heat;
    QString lowLabel; ///< The ends of the colour scale.
    QString highLabel;
    QString scaleTitle;
    QString scaleNote; ///< This sentence explains the colours in the hover text and in exported figures.
    bool setsLastColumnApart = false;
    /// No column may lose its label for want of room. A map of counts always has such columns.
    bool hasNamedColumns = false;

    Cell& at(qsizetype row, qsizetype column) {
        return cells[static_cast<size_t>(row * columns.size() + column)];
    }
    const Cell& at(QPoint cell) const {
        return cells[static_cast<size_t>(cell.y() * columns.size() + cell.x())];
    }
};

QColor cellColour(const HeatMap& map, const HeatMap::Cell& cell, const Theme& theme);
QRectF cellArea(const HeatMap& map, const QRectF& frame, const QFont& font);
QRectF cellRect(const HeatMap& map, const QRectF& area, QPoint cell);
/// `titleMargin` is room to leave at the right of the title.
void paintHeatMap(QPainter& painter, const QRectF& frame, const HeatMap& map, const Theme& theme,
                  double titleMargin = 0);
/// A figure paints its titles itself, above this frame.
void paintUntitledHeatMap(QPainter& painter, const QRectF& frame, const HeatMap& map);

} // namespace jostle
