#pragma once

#include "experiments/common/curve.h"
#include "figures/axis.h"
#include "figures/figure.h"
#include "figures/theme.h"

#include <QRectF>

class QPainter;

namespace jostle {

struct Series {
    enum class Style {
        Measured, ///< Solid if it is the first, else dashed.
        Rival,    ///< Another class or head of the first series.
        WorstCase
    };

    QString name;
    Curve curve;
    Style style = Style::Measured;
};

/// Curves of a share from 0 to 1. The first series is the current one.
struct Plot {
    QString title;
    QString subtitle;
    QString xTitle;
    Axis axis;
    double favouriteTick = 0;
    std::vector<Series> series;
    double top = 0;                                ///< If the values are no shares: where the axis ends.
    std::vector<std::pair<double, QString>> flags; ///< Short labels at places along the axis.
};

/// What only the screen shows.
struct PlotMarks {
    std::optional<double> hovered;
    double titleMargin = 0; ///< Room to leave at the right of the title.
};

/// Where the data goes, inside the titles and labels.
QRectF dataArea(const Plot& plot, const QRectF& frame, const QFont& font);

/// Returns where it put the legend or the read-out, if anywhere.
QRectF paintPlot(QPainter& painter, const QRectF& frame, const Plot& plot, const Theme& theme,
                 const PlotMarks& marks = {});

/// Over a painted plot, so that moving it needn't paint the rest again.
void paintCursor(QPainter& painter, const QRectF& frame, const Plot& plot, const Theme& theme, double value);

Figure figureOf(const Plot& plot);

} // namespace jostle
