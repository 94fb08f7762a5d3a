#include "figures/plot.h"

#include "figures/plot_layout.h"
#include "figures/series_look.h"

#include <QMap>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

QColor faded(QColor colour, float opacity) {
    colour.setAlphaF(opacity);
    return colour;
}

class PlotPainter {
public:
    PlotPainter(QPainter& painter, const QRectF& frame, const Plot& plot, const Theme& theme,
                const PlotMarks& marks)
        : painter_(painter), frame_(frame), plot_(plot), theme_(theme), marks_(marks),
          layout_(plot, frame, painter.font(), marks), area_(layout_.area),
          small_(scaledFont(painter.font(), PlotLayout::labelSize)), metrics_(small_),
          line_(metrics_.height()) {}

    void titles() {
        if (marks_.isOnScreen)
            paintTitles(painter_, frame_, plot_.title, plot_.subtitle, theme_, marks_.titleMargin);
        else
            paintWrappedTitles(painter_, frame_, plot_.title, plot_.subtitle);
        painter_.setFont(small_);
        painter_.setPen(axisInk());
        // A title that is wider than the data moves left, into the room of the vertical axis.
        const QString xTitle =
            metrics_.elidedText(plot_.xTitle, Qt::ElideRight, area_.right() - frame_.left());
        QRectF place(0, area_.bottom() + 1.35 * line_, metrics_.horizontalAdvance(xTitle), line_);
        place.moveRight(std::min(area_.center().x() + place.width() / 2, area_.right() + 0.6 * line_));
        painter_.drawText(place, Qt::AlignCenter | Qt::TextDontClip, xTitle);
        paintUpright(
            painter_,
            {frame_.left() + 0.5 * line_, area_.top() - 0.6 * line_, line_, area_.height() + 1.2 * line_},
            plot_.yTitle);
    }

    void verticalTicks() {
        const auto heightOf = [&](const QString&) { return 0.55 * line_; };
        for (const double tick :
             layout_.y.labelledTicks(area_.height() / layout_.visible.height(), heightOf)) {
            const double y = layout_.pointOf(0, tick).y();
            painter_.setPen(theme_.grid());
            painter_.drawLine(QPointF(area_.left(), y), QPointF(area_.right(), y));
            painter_.setPen(axisInk());
            painter_.drawText(
                QRectF(frame_.left(), y - line_, area_.left() - frame_.left() - 0.4 * line_, 2 * line_),
                Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, layout_.y.format(tick));
        }
    }

    void horizontalTicks() {
        painter_.setPen(marks_.isOnScreen ? theme_.neutral() : theme_.muted());
        painter_.drawLine(area_.bottomLeft(), area_.bottomRight());
        if (!marks_.isOnScreen)
            painter_.drawLine(area_.bottomLeft(), area_.topLeft());
        for (const double tick : layout_.x.ticks)
            painter_.drawLine(footOf(tick), footOf(tick) + QPointF(0, 3));
        painter_.setPen(axisInk());
        const auto widthOf = [&](const QString& text) { return metrics_.horizontalAdvance(text); };
        for (const double tick :
             layout_.x.labelledTicks(area_.width() / layout_.visible.width(), widthOf, plot_.favouriteTick)) {
            const QString text = layout_.x.format(tick);
            const QRectF place(footOf(tick) + QPointF(-widthOf(text) / 2, 0.3 * line_),
                               QSizeF(widthOf(text), line_));
            const auto covers = [&](const LegendEntry& entry) { return entry.place.intersects(place); };
            if (frame_.contains(place) && std::ranges::none_of(layout_.legend, covers))
                painter_.drawText(place, Qt::AlignCenter | Qt::TextDontClip, text);
        }
    }

    void data() {
        std::vector<size_t> shown;
        for (size_t index = plot_.series.size(); index-- > 0;)
            if (!isHidden(index))
                shown.push_back(index);
        std::ranges::stable_partition(shown, [&](size_t index) { return isWorstCase(index); });
        // Many bands on top of each other would hide the lines, so then only the first series has one.
        constexpr int mostBands = 6;
        const auto measured = std::ranges::count_if(shown, [&](size_t index) { return !isWorstCase(index); });
        for (const size_t index : shown)
            if (marks_.hasBands &&
                (index == 0 || (measured <= mostBands && !isWorstCase(0) && !isWorstCase(index))))
                spread(index);
        for (const size_t index : shown)
            curve(index);
        for (const size_t index : shown)
            endMark(index);
    }

    void flags() {
        double freeFrom = -1e9;
        for (const auto& [value, text] : plot_.flags) {
            if (plot_.series.empty() || isHidden(0) || !isInView(value))
                continue;
            const QPointF foot = footOf(value);
            painter_.setPen(QPen(theme_.bad(), 1.5));
            painter_.drawLine(foot, foot - QPointF(0, 0.4 * line_));
            const QRectF place(foot - QPointF(metrics_.horizontalAdvance(text) / 2, 1.4 * line_),
                               QSizeF(metrics_.horizontalAdvance(text), line_));
            if (place.left() > freeFrom) {
                painter_.drawText(place, Qt::AlignCenter | Qt::TextDontClip, text);
                freeFrom = place.right() + 2;
            }
        }
    }

    void legend() {
        if (const QRectF box = boundsOf(layout_.legend); box.intersects(area_)) {
            painter_.setPen(theme_.grid());
            painter_.setBrush(faded(theme_.background, 0.85F));
            painter_.drawRect(box.adjusted(-3, -2, 1, 2));
        }
        for (const LegendEntry& entry : layout_.legend) {
            const bool isSeries = entry.kind == LegendEntry::Kind::Series;
            const bool isOff = isSeries && isHidden(entry.index);
            painter_.setOpacity(isOff ? 0.35 : 1);
            if (isSeries)
                seriesSymbol(entry.place, entry.index);
            else if (entry.kind == LegendEntry::Kind::Note)
                noteSymbol(entry.place, layout_.notes[entry.index].mark);
            painter_.setPen(isSeries ? theme_.text : theme_.muted());
            if (marks_.isOnScreen)
                label(entry.place, entry.text);
            else
                painter_.drawText(entry.place.adjusted(LegendEntry::symbolWidth * line_, 0, 0, 0),
                                  static_cast<int>(Qt::AlignVCenter) | Qt::TextWordWrap | Qt::TextDontClip,
                                  entry.text);
        }
        painter_.setOpacity(1);
    }

    QRectF readOut(double x) {
        if (!isInView(x))
            return {};
        std::vector<std::pair<size_t, QString>> rows;
        double widest = metrics_.horizontalAdvance(plot_.axis.format(x));
        for (size_t index = 0; index < plot_.series.size(); ++index) {
            if (isHidden(index))
                continue;
            const Series& each = plot_.series[index];
            const auto point = std::ranges::find(each.curve.points, x, &CurvePoint::x);
            QString text = point == each.curve.points.end() ? "not measured" : describePoint(*point);
            if (plot_.series.size() > 1)
                text += "  " + each.name;
            rows.emplace_back(index, text);
            widest = std::max(widest, metrics_.horizontalAdvance(text));
            if (point == each.curve.points.end() || !isInside(layout_.pointOf(x, point->value)))
                continue;
            painter_.setPen(QPen(colourOf(index), 2));
            painter_.setBrush(theme_.background);
            painter_.drawEllipse(layout_.pointOf(x, point->value), 4, 4);
        }

        const auto mostRows = static_cast<size_t>(std::max(frame_.height() / line_ - 2, 2.0));
        QString heading = plot_.axis.format(x);
        if (rows.size() > mostRows) {
            heading += QString("  (the first %1 of %2 series)").arg(mostRows).arg(rows.size());
            widest = std::max(widest, metrics_.horizontalAdvance(heading));
            rows.resize(mostRows);
        }

        const double anchor = footOf(x).x();
        const double roomLeft = anchor - frame_.left() - 12;
        const double roomRight = frame_.right() - anchor - 12;
        QRectF box(0, 0,
                   std::min(widest + (LegendEntry::symbolWidth + 1) * line_, std::max(roomLeft, roomRight)),
                   (static_cast<double>(rows.size()) + 1.5) * line_);
        box.moveLeft(roomLeft > roomRight ? anchor - box.width() - 10 : anchor + 10);
        box.moveTop(
            std::max(frame_.top() + 2, std::min(area_.top() + 2, frame_.bottom() - box.height() - 2)));
        painter_.setBrush(faded(theme_.background, 0.96F));
        painter_.setPen(theme_.neutral());
        painter_.drawRoundedRect(box, 4, 4);
        QRectF row(box.left() + 0.4 * line_, box.top() + 0.25 * line_, box.width() - 0.6 * line_, line_);
        painter_.setPen(theme_.text);
        painter_.drawText(row, Qt::AlignVCenter, heading);
        for (const auto& [index, text] : rows) {
            row.translate(0, line_);
            seriesSymbol(row, index);
            painter_.setPen(theme_.text);
            label(row, text, Qt::ElideRight);
        }
        return box;
    }

private:
    bool isHidden(size_t index) const { return marks_.hidden.contains(plot_.series[index].name); }
    bool isWorstCase(size_t index) const { return plot_.series[index].style == Series::Style::WorstCase; }
    bool isInView(double x) const {
        return layout_.x.liesBetween(x, layout_.visible.left(), layout_.visible.right());
    }
    QPointF footOf(double x) const { return {layout_.pointOf(x, 0).x(), area_.bottom()}; }
    /// Grey text is calmer on screen, but prints badly.
    QColor axisInk() const { return marks_.isOnScreen ? theme_.muted() : theme_.text; }
    QRectF inside() const { return area_.adjusted(-0.5, -0.5, 0.5, 0.5); }
    bool isInside(QPointF point) const { return !std::isnan(point.y()) && inside().contains(point); }

    QColor colourOf(size_t index) const {
        const Series& series = plot_.series[index];
        return series.ownColour.value_or(isWorstCase(index) ? theme_.text
                                                            : theme_.series(series.colour.value_or(index)));
    }

    SeriesLook lookOf(size_t index) const {
        const Series& series = plot_.series[index];
        if (isWorstCase(index))
            return {.colour = series.ownColour.value_or(theme_.worstCase()),
                    .line = lineOf(series, index),
                    .isBroad = true};
        const size_t shape = series.marker.value_or(series.colour.value_or(index) % Theme::seriesCount);
        SeriesLook look{.colour = colourOf(index),
                        .marker = marks_.hasMarkers ? shape : SeriesLook::noMarker,
                        .line = lineOf(series, index)};
        // Two series of one colour then differ where their points are too close for dashes.
        const auto isEarlierTwin = [&](const Series& other) {
            return other.style != Series::Style::WorstCase && series.colour &&
                   other.colour == series.colour && other.line && other.line < look.line;
        };
        if (std::ranges::count_if(plot_.series, isEarlierTwin) % 2 == 1)
            look.hollow = theme_.background;
        return look;
    }

    QColor bandColour(size_t index) const {
        const bool isFloor = plot_.series[index].style == Series::Style::Floor;
        const bool standsOut = isFloor || (index == 0 && !isWorstCase(0) && plot_.series.size() <= 2);
        return faded(colourOf(index), standsOut ? 0.22F : 0.1F);
    }

    /// Paints the band, and the trials of the first series.
    void spread(size_t index) {
        QPolygonF band;
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(faded(colourOf(index), 0.4F));
        for (const CurvePoint& point : layout_.pointsOf(plot_.series[index])) {
            if (std::isfinite(point.band.low) && std::isfinite(point.band.high)) {
                band.append(layout_.pointOf(point.x, point.band.high));
                band.prepend(layout_.pointOf(point.x, point.band.low));
            }
            for (size_t trial = 0; trial < point.trials.size() && index == 0; ++trial)
                if (const QPointF dot = layout_.pointOf(point.x, point.trials[trial]); isInside(dot))
                    painter_.drawEllipse(dot, 1.6, 1.6);
        }
        painter_.setBrush(bandColour(index));
        painter_.drawPolygon(inside().contains(band.boundingRect()) ? band : band.intersected(inside()));
    }

    void curve(size_t index) {
        const SeriesLook look = lookOf(index);
        const QPolygonF line = layout_.lineThrough(plot_.series[index]);
        painter_.setPen(look.pen());
        for (const QPolygonF& piece : piecesInside(line, inside()))
            painter_.drawPolyline(piece);
        if (look.isBroad && line.size() > 1)
            return;
        // Markers that touch would hide the line, so some of them are left out where points are dense.
        const double leastGap = (line.size() > 24 ? 3 : 0.6) * line_;
        std::optional<QPointF> last;
        for (const QPointF& point : line) {
            if (!isInside(point) || (last && QLineF(*last, point).length() < leastGap))
                continue;
            look.paintMarker(painter_, point);
            last = point;
        }
    }

    void endMark(size_t index) {
        const Series& series = plot_.series[index];
        if (!series.endMark || !isInView(*series.endMark))
            return;
        QPointF place(footOf(*series.endMark).x(), area_.top());
        if (const std::vector<CurvePoint> points = layout_.pointsOf(series);
            !points.empty() && !std::isnan(points.back().value))
            place.setY(std::clamp(layout_.pointOf(0, points.back().value).y(), area_.top(), area_.bottom()));
        paintCross(painter_, place, colourOf(index));
    }

    QString describePoint(const CurvePoint& point) const {
        const auto number = [&](double value) {
            return plot_.top > 0 ? QString::number(value, 'g', 4) : QString::number(100 * value, 'f', 1);
        };
        QString text = number(point.value) + (plot_.top > 0 ? "" : "%");
        if (point.band.low >= point.band.high)
            return text;
        const auto note = std::ranges::find(plot_.notes, MarkNote::Mark::Band, &MarkNote::mark);
        const bool isNamed = note != plot_.notes.end() && plot_.series.size() == 1;
        return text +
               QString("  (%1%2–%3)")
                   .arg(isNamed ? note->name + ": " : "", number(point.band.low), number(point.band.high));
    }

    QRectF symbolBox(const QRectF& row) const {
        return {row.left(), row.center().y() - 0.35 * line_, (LegendEntry::symbolWidth - 0.3) * line_,
                0.7 * line_};
    }

    void seriesSymbol(const QRectF& row, size_t index) {
        const SeriesLook look = lookOf(index);
        const QRectF box = symbolBox(row);
        painter_.setPen(look.pen());
        painter_.drawLine(QPointF(box.left(), box.center().y()), QPointF(box.right(), box.center().y()));
        if (!look.isBroad)
            look.paintMarker(painter_, box.center());
    }

    void noteSymbol(const QRectF& row, MarkNote::Mark mark) {
        const QRectF box = symbolBox(row);
        switch (mark) {
        case MarkNote::Mark::Band:
            painter_.fillRect(box, bandColour(0));
            break;
        case MarkNote::Mark::Trials:
            painter_.setPen(Qt::NoPen);
            painter_.setBrush(faded(colourOf(0), 0.5F));
            for (const double step : {-0.3, 0.0, 0.3})
                painter_.drawEllipse(box.center() + QPointF(0.3 * line_, step * line_), 1.6, 1.6);
            break;
        case MarkNote::Mark::Flags:
            painter_.setPen(theme_.bad());
            painter_.drawText(box, Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, "−n");
            break;
        case MarkNote::Mark::End:
            paintCross(painter_, box.center(), theme_.muted());
            break;
        case MarkNote::Mark::Cursor:
            paintCursor(painter_, box.adjusted(0, 3, 0, 1), box.right() - 4, theme_);
            break;
        }
    }

    /// Writes the text after the row's symbol.
    void label(QRectF row, const QString& text, Qt::TextElideMode elision = Qt::ElideMiddle) {
        row.setLeft(row.left() + LegendEntry::symbolWidth * line_);
        painter_.drawText(row, Qt::AlignVCenter | Qt::TextDontClip,
                          metrics_.elidedText(text, elision, row.width()));
    }

    QPainter& painter_;
    QRectF frame_;
    const Plot& plot_;
    const Theme& theme_;
    const PlotMarks& marks_;
    PlotLayout layout_;
    QRectF area_;
    QFont small_;
    QFontMetricsF metrics_;
    double line_;
};

} // namespace

size_t lineOf(const Series& series, size_t position) {
    const bool isSolid = position == 0 || series.style == Series::Style::WorstCase;
    return series.line.value_or(isSolid ? 0 : (position - 1) % 3 + 1);
}

QRectF paintPlot(QPainter& painter, const QRectF& frame, const Plot& plot, const Theme& theme,
                 const PlotMarks& marks) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    PlotPainter parts(painter, frame, plot, theme, marks);
    parts.titles();
    parts.verticalTicks();
    parts.horizontalTicks();
    parts.data();
    parts.flags();
    parts.legend();
    const QRectF box = marks.hovered ? parts.readOut(*marks.hovered) : QRectF();
    painter.restore();
    return box;
}

void paintCursor(QPainter& painter, const QRectF& area, double x, const Theme& theme) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme.text, 1.2));
    painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()));
    painter.setBrush(theme.text);
    painter.drawPolygon(
        QPolygonF({{x - 3.5, area.top() - 4}, {x + 3.5, area.top() - 4}, {x, area.top() + 1}}));
    painter.restore();
}

QStringList pinGuessesOf(const Plot& plot) {
    QStringList guesses;
    QMap<QString, QStringList> namesByGuesses;
    for (const Series& series : plot.series) {
        if (series.guesses.isEmpty())
            continue;
        if (!namesByGuesses.contains(series.guesses))
            guesses << series.guesses;
        namesByGuesses[series.guesses] << "“" + series.name + "”";
    }
    for (QString& each : guesses) {
        const QStringList& names = namesByGuesses[each];
        const bool areAll = names.size() > 1 && names.size() == std::ssize(plot.series);
        each.prepend((areAll ? "all curves" : names.join(", ")) + " – ");
    }
    return guesses;
}

} // namespace jostle
