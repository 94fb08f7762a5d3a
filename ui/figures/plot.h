#pragma once

#include "experiments/common/curve.h"
#include "figures/axis.h"
#include "figures/figure.h"
#include "figures/legend_layout.h"
#include "figures/theme.h"
#include "settings/figure_settings.h"

#include <QRectF>
#include <QSet>

class QPainter;

namespace jostle {

struct Series {
    enum class Style {
        Measured,
        Floor,    ///< Its band reaches from what is proven up to what is not known to break.
        Rival,    ///< Another class or head of the first series.
        WorstCase ///< It runs along other lines, so it is a broad pale stroke beneath them.
    };

    QString name;
    Curve curve;
    Style style = Style::Measured;
    QString guesses; ///< A pin rests on these guesses of its own.
    /// This index for `Theme::series` also chooses the marker. Without it, the series' position does.
    std::optional<size_t> colour;
    /// Line 0 is solid, and the others have dashes of their own. Without it, only the first series is solid.
    std::optional<size_t> line;
    /// A cross marks that the run diverged or failed at this x.
    std::optional<double> endMark;
    // A figure's settings can put these in place of what `colour` chooses.
    std::optional<QColor> ownColour;
    std::optional<size_t> marker;
};

/// Returns the line that the series has at this position in its plot.
size_t lineOf(const Series& series, size_t position);

/// Explains a mark that is not a series.
struct MarkNote {
    enum class Mark { Band, Trials, Flags, Cursor, End };

    Mark mark = Mark::Band;
    QString name;    ///< The legend on screen has room for these few words.
    QString meaning; ///< The hover text and exported figures have this.
};

/// Curves of a share from 0 to 1. The first series is the current one.
struct Plot {
    QString title;
    QString subtitle;
    QString xTitle;
    Axis axis;
    double favouriteTick = 0;
    std::vector<Series> series;
    double top = 0; ///< If the values are no shares, the axis ends here and cuts them off.
    std::vector<std::pair<double, QString>> flags; ///< Short labels at places along the axis.
    QString yTitle;
    std::vector<MarkNote> notes;
};

/// How a plot is being looked at. The defaults are those of an exported figure.
struct PlotMarks {
    bool isOnScreen = false;
    std::optional<double> hovered;
    double titleMargin = 0; ///< Room to leave at the right of the title.
    /// Without a value, the plot's own axis is used.
    std::optional<bool> logX;
    bool logY = false;
    /// This is the part in view, in positions along the axes, so its y grows upwards.
    QRectF visible{0, 0, 1, 1};
    QSet<QString> hidden; ///< The series of these names are not drawn.

    // These two take the place of `visible`, and may reach beyond the plot's own axes.
    std::optional<AxisRange> xRange;
    std::optional<AxisRange> yRange;
    /// Without a place, the legend is at the top, and doesn't name a lone series.
    std::optional<LegendPlace> legend;
    bool hasMarkers = true;
    bool hasBands = true;
};

/// Returns where it put the read-out, if anywhere.
QRectF paintPlot(QPainter& painter, const QRectF& frame, const Plot& plot, const Theme& theme,
                 const PlotMarks& marks = {});

/// Goes over a painted plot, so that moving it needn't paint the rest again.
void paintCursor(QPainter& painter, const QRectF& area, double x, const Theme& theme);

/// Returns each list of guesses that some series have of their own, after the names of those series.
QStringList pinGuessesOf(const Plot& plot);

} // namespace jostle
