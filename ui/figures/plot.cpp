#include "figures/plot.h"

#include <QPainter>

#include <algorithm>

namespace jostle {
namespace {

constexpr double smallText = 0.9;

class PlotPainter {
public:
    PlotPainter(QPainter& painter, const QRectF& frame, const Plot& plot, const Theme& theme)
        : painter_(painter), frame_(frame), plot_(plot), theme_(theme), font_(painter.font()),
          small_(scaledFont(font_, smallText)), metrics_(small_), line_(metrics_.height()),
          area_(dataArea(plot, frame, font_)) {}

    void titles(double margin) {
        paintTitles(painter_, frame_, plot_.title, plot_.subtitle, theme_, margin);
        painter_.setFont(small_);
        painter_.setPen(theme_.muted());
        painter_.drawText(QRectF(area_.left(), area_.bottom() + 1.4 * line_, area_.width(), line_),
                          Qt::AlignCenter, plot_.xTitle);
    }

    void axes() {
        const int rows = area_.height() > 7 * line_ ? 4 : 2;
        for (int row = 0; row <= rows; ++row) {
            const double y = area_.bottom() - area_.height() * row / rows;
            painter_.setPen(row == 0 ? theme_.neutral() : theme_.grid());
            painter_.drawLine(QPointF(area_.left(), y), QPointF(area_.right(), y));
            painter_.setPen(theme_.muted());
            painter_.drawText(
                QRectF(frame_.left(), y - line_, area_.left() - frame_.left() - 0.5 * line_, 2 * line_),
                Qt::AlignRight | Qt::AlignVCenter,
                plot_.top > 0 ? QString::number(plot_.top * row / rows, 'g', 3)
                              : QString("%1%").arg(100 * row / rows));
        }
        painter_.setPen(theme_.neutral());
        for (const double tick : plot_.axis.ticks)
            painter_.drawLine(at(tick, 0), at(tick, 0) + QPointF(0, 3));
        painter_.setPen(theme_.muted());
        const auto widthOf = [&](const QString& text) { return metrics_.horizontalAdvance(text); };
        for (const double tick : plot_.axis.labelledTicks(area_.width(), widthOf, plot_.favouriteTick))
            painter_.drawText(
                QRectF(at(tick, 0) + QPointF(-5 * line_, 0.3 * line_), QSizeF(10 * line_, line_)),
                Qt::AlignCenter, plot_.axis.format(tick));
    }

    void series(size_t index) {
        std::vector<CurvePoint> points = plot_.series[index].curve.points;
        std::ranges::sort(points, {},
                          [&](const CurvePoint& point) { return plot_.axis.positionOf(point.x); });
        QPolygonF line;
        QPolygonF band;
        for (const CurvePoint& point : points) {
            line << at(point.x, point.value);
            band.append(at(point.x, point.band.high));
            band.prepend(at(point.x, point.band.low));
        }
        const QColor colour = penOf(index).color();
        QColor wash = colour;
        wash.setAlphaF(index == 0 ? 0.22F : 0.13F);
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(wash);
        // Many bands on top of each other would hide the lines.
        if (index == 0 || plot_.series.size() <= 2)
            painter_.drawPolygon(band);
        wash.setAlphaF(0.4F);
        painter_.setBrush(wash);
        for (size_t i = 0; i < points.size() && index == 0; ++i)
            for (const double trial : points[i].trials)
                painter_.drawEllipse(at(points[i].x, trial), 1.6, 1.6);
        painter_.setBrush(colour);
        const double radius = points.size() > 24 ? 1.2 : 2.4;
        for (const QPointF& point : line)
            painter_.drawEllipse(point, radius, radius);
        painter_.setPen(penOf(index));
        painter_.drawPolyline(line);
    }

    void flags() {
        double freeFrom = -1e9;
        for (const auto& [value, text] : plot_.flags) {
            const QPointF foot = at(value, 0);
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

    void cursor(double value) {
        const double x = std::clamp(at(value, 0).x(), area_.left(), area_.right());
        painter_.setPen(QPen(theme_.text, 1.2));
        painter_.drawLine(QPointF(x, area_.top()), QPointF(x, area_.bottom()));
        painter_.setBrush(theme_.text);
        painter_.drawPolygon(
            QPolygonF({{x - 3.5, area_.top() - 4}, {x + 3.5, area_.top() - 4}, {x, area_.top() + 1}}));
    }

    /// In the place that the curves cross least.
    QRectF legend() {
        QStringList names;
        for (const Series& each : plot_.series)
            names << each.name;
        const QSizeF size = boxSize(names);
        QRectF box(area_.topRight() + QPointF(-size.width(), 2), size);
        const double middle = area_.center().y() - size.height() / 2;
        for (const QPointF corner : {area_.bottomLeft() + QPointF(4, -size.height() - 2),
                                     QPointF(area_.left() + 4, middle), QPointF(box.left(), middle)})
            if (pointsInside({corner, size}) < pointsInside(box))
                box.moveTopLeft(corner);
        return paintBox(box, names, 0);
    }

    QRectF readOut(double x) {
        QStringList lines{plot_.axis.format(x)};
        for (size_t index = 0; index < plot_.series.size(); ++index) {
            const Series& each = plot_.series[index];
            const auto point = std::ranges::find(each.curve.points, x, &CurvePoint::x);
            if (point == each.curve.points.end()) {
                lines << "not measured";
                continue;
            }
            const auto number = [&](double value) {
                return plot_.top > 0 ? QString::number(value, 'g', 4) : QString::number(100 * value, 'f', 1);
            };
            lines << number(point->value) + (plot_.top > 0 ? "" : "%") +
                         (point->band.low < point->band.high
                              ? QString("  (%1–%2)").arg(number(point->band.low), number(point->band.high))
                              : "");
            if (plot_.series.size() > 1)
                lines.back() += "  " + each.name;
            painter_.setPen(QPen(penOf(index).color(), 2));
            painter_.setBrush(theme_.background);
            painter_.drawEllipse(at(x, point->value), 4, 4);
        }
        const QSizeF size = boxSize(lines);
        const double anchor = at(x, 0).x();
        const double left = anchor > area_.center().x() ? anchor - size.width() - 10 : anchor + 10;
        return paintBox(
            {QPointF(std::max(frame_.left() + 2, std::min(left, frame_.right() - size.width() - 2)),
                     area_.top() + 2),
             size},
            lines, 1);
    }

private:
    QPointF at(double x, double share) const {
        return {area_.left() + plot_.axis.positionOf(x) * area_.width(),
                area_.bottom() - (plot_.top > 0 ? std::min(share / plot_.top, 1.0) : share) * area_.height()};
    }

    QPen penOf(size_t index) const {
        if (plot_.series[index].style == Series::Style::WorstCase)
            return {theme_.text, 2.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin};
        constexpr Qt::PenStyle pinned[] = {Qt::DotLine, Qt::DashLine, Qt::DashDotLine};
        return {theme_.series(index), 2, index == 0 ? Qt::SolidLine : pinned[index % std::size(pinned)],
                Qt::RoundCap, Qt::RoundJoin};
    }

    int pointsInside(const QRectF& box) const {
        int count = 0;
        for (const Series& each : plot_.series)
            for (const CurvePoint& point : each.curve.points)
                count += box.contains(at(point.x, point.value)) ? 1 : 0;
        return count;
    }

    QSizeF boxSize(const QStringList& lines) const {
        double widest = 0;
        for (const QString& text : lines)
            widest = std::max(widest, metrics_.horizontalAdvance(text));
        return {std::min(widest + 2.8 * line_, area_.width()),
                (static_cast<double>(lines.size()) + 0.5) * line_};
    }

    /// The lines from `firstSeries` on each get their series' stroke.
    QRectF paintBox(const QRectF& box, const QStringList& lines, qsizetype firstSeries) {
        QColor fill = theme_.background;
        fill.setAlphaF(firstSeries > 0 ? 0.96F : 0.8F);
        painter_.setBrush(fill);
        painter_.setPen(firstSeries > 0 ? QPen(theme_.neutral()) : QPen(Qt::NoPen));
        painter_.drawRoundedRect(box, 4, 4);
        for (qsizetype i = 0; i < lines.size(); ++i) {
            QRectF row(box.left() + 0.4 * line_, box.top() + (0.25 + static_cast<double>(i)) * line_,
                       box.width() - 0.6 * line_, line_);
            if (i >= firstSeries) {
                painter_.setPen(penOf(static_cast<size_t>(i - firstSeries)));
                painter_.drawLine(QPointF(row.left(), row.center().y()),
                                  QPointF(row.left() + 1.4 * line_, row.center().y()));
                row.setLeft(row.left() + 1.9 * line_);
            }
            painter_.setPen(theme_.text);
            painter_.drawText(row, Qt::AlignVCenter,
                              metrics_.elidedText(lines[i], Qt::ElideMiddle, row.width()));
        }
        return box;
    }

    QPainter& painter_;
    QRectF frame_;
    const Plot& plot_;
    const Theme& theme_;
    QFont font_;
    QFont small_;
    QFontMetricsF metrics_;
    double line_;
    QRectF area_;
};

} // namespace

QRectF dataArea(const Plot& plot, const QRectF& frame, const QFont& font) {
    const QFontMetricsF metrics(scaledFont(font, smallText));
    const double line = metrics.height();
    const double right =
        std::max(line, metrics.horizontalAdvance(plot.axis.format(plot.axis.largest)) / 2 + 0.5 * line);
    return frame.adjusted(metrics.horizontalAdvance("100%") + 1.3 * line, 3.8 * line, -right, -2.8 * line);
}

QRectF paintPlot(QPainter& painter, const QRectF& frame, const Plot& plot, const Theme& theme,
                 const PlotMarks& marks) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    PlotPainter parts(painter, frame, plot, theme);
    parts.titles(marks.titleMargin);
    parts.axes();
    for (size_t index = plot.series.size(); index-- > 0;)
        parts.series(index);
    parts.flags();
    QRectF box;
    if (marks.hovered)
        box = parts.readOut(*marks.hovered);
    else if (plot.series.size() > 1)
        box = parts.legend();
    painter.restore();
    return box;
}

void paintCursor(QPainter& painter, const QRectF& frame, const Plot& plot, const Theme& theme, double value) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    PlotPainter(painter, frame, plot, theme).cursor(value);
    painter.restore();
}

Figure figureOf(const Plot& plot) {
    const QSize size(640, 400);
    return {size, [=](QPainter& painter) { paintPlot(painter, QRectF(QPointF(), size), plot, Theme()); }};
}

} // namespace jostle
