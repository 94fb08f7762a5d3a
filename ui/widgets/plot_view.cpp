#include "widgets/plot_view.h"

#include "widgets/card.h"

#include <QBoxLayout>
#include <QMouseEvent>

#include <algorithm>

namespace jostle {

PlotView::PlotView(QWidget* parent) : QWidget(parent), tools_(makeCard(*this)) {
    setMouseTracking(true);
}

QSize PlotView::minimumSizeHint() const {
    return {18 * fontMetrics().height(), 10 * fontMetrics().height()};
}

void PlotView::addTool(QWidget* tool, bool first) {
    tools_->insertWidget(first ? 1 : -1, tool);
}

void PlotView::showPlot(Plot plot, const QString& note) {
    plot_ = std::move(plot);
    note_ = note;
    backdrop_ = {};
    if (std::ranges::count(measuredValues(), marks_.hovered) == 0)
        marks_.hovered.reset();
    setAccessibleName(plot_.title);
    setAccessibleDescription(plot_.subtitle);
    update();
}

void PlotView::setCursorAt(std::optional<double> value) {
    if (std::exchange(cursor_, value) != value)
        update();
}

std::vector<double> PlotView::measuredValues() const {
    std::vector<double> values;
    for (const Series& series : plot_.series)
        for (const CurvePoint& point : series.curve.points)
            values.push_back(point.x);
    std::ranges::sort(values, {}, [this](double value) { return plot_.axis.positionOf(value); });
    return values;
}

bool PlotView::event(QEvent* event) {
    for (const auto change :
         {QEvent::Resize, QEvent::PaletteChange, QEvent::FontChange, QEvent::FocusIn, QEvent::FocusOut})
        if (event->type() == change)
            backdrop_ = {};
    return QWidget::event(event);
}

void PlotView::paintEvent(QPaintEvent*) {
    if (backdrop_.isNull() || backdrop_.devicePixelRatio() != devicePixelRatioF())
        paintBackdrop();
    QPainter painter(this);
    painter.drawPixmap(0, 0, backdrop_);
    painter.setClipRegion(QRegion(rect()) - textBox_.toAlignedRect());
    if (!plot_.series.empty() && cursor_)
        paintCursor(painter, rect(), plot_, Theme::of(palette()), *cursor_);
}

void PlotView::paintBackdrop() {
    backdrop_ = QPixmap(size() * devicePixelRatioF());
    backdrop_.setDevicePixelRatio(devicePixelRatioF());
    QPainter painter(&backdrop_);
    painter.setFont(font());
    const Theme theme = paintCard(painter, *this);
    marks_.titleMargin = tools_->sizeHint().width();
    textBox_ = paintPlot(painter, rect(), plot_, theme, marks_);
    if (!note_.isEmpty()) {
        const QRectF area = dataArea(plot_, rect(), font());
        constexpr int flags = static_cast<int>(Qt::AlignCenter) | Qt::TextWordWrap;
        painter.fillRect(painter.boundingRect(area, flags, note_).adjusted(-6, 0, 6, 0), theme.background);
        painter.setPen(theme.muted());
        painter.drawText(area, flags, note_);
    }
}

void PlotView::hover(std::optional<double> value) {
    if (std::exchange(marks_.hovered, value) != value) {
        backdrop_ = {};
        update();
    }
}

void PlotView::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
}

void PlotView::mouseMoveEvent(QMouseEvent* event) {
    const QRectF area = dataArea(plot_, rect(), font());
    const double position = (event->position().x() - area.left()) / area.width();
    const std::vector<double> values = measuredValues();
    const auto gap = [&](double value) {
        return area.width() * std::abs(plot_.axis.positionOf(value) - position);
    };
    const auto nearest = std::ranges::min_element(values, {}, gap);
    const bool inside = area.adjusted(-12, -8, 12, 20).contains(event->position());
    hover(inside && nearest != values.end() ? std::optional(*nearest) : std::nullopt);

    constexpr double snap = 6;
    if (inside && !plot_.series.empty() && event->buttons().testFlag(Qt::LeftButton))
        Q_EMIT picked(nearest != values.end() && gap(*nearest) <= snap ? *nearest
                                                                       : plot_.axis.valueAt(position));
}

void PlotView::leaveEvent(QEvent*) {
    hover(std::nullopt);
}

void PlotView::focusOutEvent(QFocusEvent* event) {
    hover(std::nullopt);
    QWidget::focusOutEvent(event);
}

void PlotView::keyPressEvent(QKeyEvent* event) {
    const std::vector<double> values = measuredValues();
    const auto position = [this](double value) { return plot_.axis.positionOf(value); };
    const auto above = std::ranges::upper_bound(values, position(cursor_.value_or(0)), {}, position);
    const auto notBelow = std::ranges::lower_bound(values, position(cursor_.value_or(0)), {}, position);
    if (event->key() == Qt::Key_Right && above != values.end()) {
        hover(*above);
    } else if (event->key() == Qt::Key_Left && notBelow != values.begin()) {
        hover(*std::prev(notBelow));
    } else {
        QWidget::keyPressEvent(event);
        return;
    }
    Q_EMIT picked(*marks_.hovered);
}

} // namespace jostle
