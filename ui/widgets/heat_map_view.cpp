#include "widgets/heat_map_view.h"

#include "widgets/card.h"
#include "widgets/enlarge_tool.h"

#include <QHelpEvent>
#include <QToolButton>
#include <QToolTip>
#include <cmath>

namespace jostle {

HeatMapView::HeatMapView(QWidget* parent) : QWidget(parent), tools_(makeCard(*this)) {
    tools_->addWidget(makeEnlargeTool(*this));
}

QSize HeatMapView::minimumSizeHint() const {
    return {16 * fontMetrics().height(), 12 * fontMetrics().height()};
}

void HeatMapView::addTool(QWidget* tool) {
    insertTool(*tools_, tools_->count() - 1, tool);
}

void HeatMapView::showMap(HeatMap map, const QString& note) {
    map_ = std::move(map);
    note_ = note;
    setAccessibleName(map_.title);
    mark(marked_);
}

bool HeatMapView::has(QPoint cell) const {
    return !map_.cells.empty() && cell.x() >= 0 && cell.y() >= 0 && cell.x() < map_.columns.size() &&
           cell.y() < map_.rows.size();
}

void HeatMapView::mark(std::optional<QPoint> cell) {
    marked_ = cell && has(*cell) ? cell : std::nullopt;
    setAccessibleDescription(marked_ ? map_.at(*marked_).detail : map_.subtitle);
    update();
}

QPoint HeatMapView::centreOf(QPoint cell) const {
    return cellRect(map_, cellArea(map_, rect(), font()), cell).center().toPoint();
}

std::optional<QPoint> HeatMapView::cellAt(QPointF position) const {
    const QRectF area = cellArea(map_, rect(), font());
    if (!area.isValid() || !area.contains(position))
        return std::nullopt;
    const QPointF inside = position - area.topLeft();
    const QPoint cell(static_cast<int>(inside.x() / area.width() * static_cast<double>(map_.columns.size())),
                      static_cast<int>(inside.y() / area.height() * static_cast<double>(map_.rows.size())));
    return has(cell) ? std::optional(cell) : std::nullopt;
}

bool HeatMapView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    if (const auto cell = cellAt(help->pos()))
        QToolTip::showText(help->globalPos(), "<nobr>" + map_.at(*cell).detail.toHtmlEscaped() + "</nobr>",
                           this, cellRect(map_, cellArea(map_, rect(), font()), *cell).toRect());
    else
        QToolTip::showText(help->globalPos(),
                           QString("<b>%1</b><br>%2<p>%3")
                               .arg(map_.title.toHtmlEscaped(), map_.subtitle.toHtmlEscaped(),
                                    map_.scaleNote.toHtmlEscaped()),
                           this);
    return true;
}

void HeatMapView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const Theme theme = paintCard(painter, *this);
    paintHeatMap(painter, rect(), map_, theme, tools_->sizeHint().width());
    if (map_.cells.empty()) {
        painter.setPen(theme.muted());
        painter.drawText(rect().adjusted(30, 30, -30, 0), Qt::AlignCenter | Qt::TextWordWrap, note_);
    } else if (marked_) {
        const QRectF place = cellRect(map_, cellArea(map_, rect(), font()), *marked_).adjusted(0, 0, -1, -1);
        for (const QPen& pen : {QPen(theme.background, 4), QPen(theme.text, 2)}) {
            painter.setPen(pen);
            painter.drawRect(place);
        }
    }
}

void HeatMapView::mousePressEvent(QMouseEvent* event) {
    if (const auto cell = cellAt(event->position()))
        Q_EMIT picked(*cell);
}

void HeatMapView::keyPressEvent(QKeyEvent* event) {
    static const QMap<int, QPoint> moves = {{Qt::Key_Left, {-1, 0}},
                                            {Qt::Key_Right, {1, 0}},
                                            {Qt::Key_Up, {0, -1}},
                                            {Qt::Key_Down, {0, 1}},
                                            {Qt::Key_Space, {}}};
    if (!moves.contains(event->key()))
        QWidget::keyPressEvent(event);
    else if (const QPoint cell = marked_ ? *marked_ + moves[event->key()] : QPoint(); has(cell))
        Q_EMIT picked(cell);
}

} // namespace jostle
