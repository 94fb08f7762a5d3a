#include "widgets/plot_view.h"

#include "widgets/card.h"
#include "widgets/controls.h"
#include "widgets/enlarge_tool.h"

#include <QActionGroup>
#include <QMenu>
#include <QMouseEvent>
#include <QScrollArea>
#include <QScrollBar>
#include <QToolButton>
#include <QToolTip>

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

constexpr double plotZoomStep = 1.4;
constexpr QRectF wholePlot(0, 0, 1, 1);

/// Adds a submenu that chooses between a linear and a logarithmic axis.
QMenu* addScaleMenu(QMenu& menu, const QString& title, bool isLogarithmic,
                    const std::function<void(bool)>& choose) {
    QMenu* scales = menu.addMenu(title);
    auto* group = new QActionGroup(scales);
    for (const bool logarithmic : {false, true}) {
        QAction* action =
            scales->addAction(logarithmic ? "L&ogarithmic" : "&Linear", scales, [=] { choose(logarithmic); });
        action->setCheckable(true);
        action->setChecked(logarithmic == isLogarithmic);
        group->addAction(action);
    }
    return scales;
}

bool scrollsWithOthers(const QWidget& widget) {
    for (const QWidget* parent = widget.parentWidget(); parent != nullptr; parent = parent->parentWidget())
        if (const auto* area = qobject_cast<const QScrollArea*>(parent))
            return area->verticalScrollBar()->maximum() > 0;
    return false;
}

} // namespace

PlotView::PlotView(QWidget* parent) : QWidget(parent), tools_(makeCard(*this)) {
    setMouseTracking(true);
    QToolButton* menu = makeIconTool("plotMenu", "options", "Axes, series and zoom");
    connect(menu, &QToolButton::clicked, this,
            [this, menu] { showMenu(menu->mapToGlobal(menu->rect().bottomLeft())); });
    tools_->addWidget(menu);
    tools_->addWidget(makeEnlargeTool(*this));
}

QSize PlotView::minimumSizeHint() const {
    return {18 * fontMetrics().height(), 10 * fontMetrics().height()};
}

void PlotView::addTool(QWidget* tool, bool first) {
    insertTool(*tools_, first ? 1 : tools_->count() - 2, tool);
}

void PlotView::showPlot(Plot plot, const QString& note) {
    // Another quantity has another range, in which the earlier zoom means nothing.
    if (plot.xTitle != plot_.xTitle || plot.yTitle != plot_.yTitle)
        marks_.visible = wholePlot;
    plot_ = std::move(plot);
    note_ = note;
    // A lone series has no legend that would show it to be hidden.
    if (plot_.series.size() == 1)
        marks_.hidden.remove(plot_.series.front().name);
    if (std::ranges::count(measuredValues(), marks_.hovered) == 0)
        marks_.hovered.reset();
    setAccessibleName(plot_.title);
    setAccessibleDescription(plot_.subtitle);
    layOut();
}

FigureSettings PlotView::asFigure(const Chart& chart, FigureSettings stored) const {
    const auto take = [&](const std::string& name, const std::string& value) {
        if (takesSetting(chart, figureSettingNamed(name)))
            stored.set(name, value);
    };
    const auto takeRange = [&](const std::string& name, const Axis& axis, double from, double to) {
        // On an axis that falls, the 0 at its left stands for more than the largest value.
        const double first = axis.descending && axis.valueAt(from) == 0 ? axis.largest : axis.valueAt(from);
        const auto [low, high] = std::minmax({first, axis.valueAt(to)});
        if (high - low > 2e-3 * std::max(std::abs(low), std::abs(high)))
            take(name, fmt::format("{:.4g},{:.4g}", low, high));
    };
    if (marks_.logX)
        take("x-scale", *marks_.logX ? "log" : "linear");
    if (marks_.logY)
        take("y-scale", "log");
    if (isZoomed()) {
        takeRange("x-range", layout_.x, marks_.visible.left(), marks_.visible.right());
        takeRange("y-range", layout_.y, marks_.visible.top(), marks_.visible.bottom());
    }
    const std::vector<Series> all = seriesOf(chart);
    for (size_t index = 0; index < all.size(); ++index)
        if (marks_.hidden.contains(all[index].name))
            take(seriesSettingName(stored, "show", all, index), "off");
    return stored;
}

void PlotView::setCursorAt(std::optional<double> value) {
    if (std::exchange(cursor_, value) != value)
        update();
}

std::vector<double> PlotView::measuredValues() const {
    std::vector<double> values;
    for (const Series& series : plot_.series)
        for (const CurvePoint& point : series.curve.points)
            if (!marks_.hidden.contains(series.name))
                values.push_back(point.x);
    std::ranges::sort(values, {}, [this](double value) { return plot_.axis.positionOf(value); });
    return values;
}

const LegendEntry* PlotView::legendEntryAt(QPointF point) const {
    const auto found = std::ranges::find_if(
        layout_.legend, [&](const LegendEntry& entry) { return entry.place.contains(point); });
    return found == layout_.legend.end() ? nullptr : &*found;
}

QString PlotView::hoverTextAt(QPointF point) const {
    if (const LegendEntry* entry = legendEntryAt(point);
        entry != nullptr && entry->kind == LegendEntry::Kind::Series)
        return "<nobr>" + entry->text.toHtmlEscaped() + "</nobr><br>Click to hide or show it.";
    // Over the curves, the read-out is in view. Only the flags along the bottom need more.
    if (layout_.area.adjusted(0, 0, 0, -1.5 * fontMetrics().height()).contains(point) && marks_.hovered)
        return {};
    QString text = "<b>" + plot_.title.toHtmlEscaped() + "</b><br>" + plot_.subtitle.toHtmlEscaped();
    for (const MarkNote& note : plot_.notes)
        text += "<br><nobr>" + note.meaning.toHtmlEscaped() + "</nobr>";
    return text + "<p>The wheel zooms, Shift+drag pans, and a double click fits.";
}

bool PlotView::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), hoverTextAt(help->pos()), this);
        return true;
    }
    for (const auto change : {QEvent::Resize, QEvent::PaletteChange, QEvent::FontChange, QEvent::FocusIn,
                              QEvent::FocusOut, QEvent::LayoutRequest})
        if (event->type() == change)
            layOut();
    return QWidget::event(event);
}

void PlotView::layOut() {
    layout_ = PlotLayout(plot_, rect(), font(), marks_);
    backdrop_ = {};
    update();
}

void PlotView::paintEvent(QPaintEvent*) {
    if (backdrop_.isNull() || backdrop_.devicePixelRatio() != devicePixelRatioF())
        paintBackdrop();
    QPainter painter(this);
    painter.drawPixmap(0, 0, backdrop_);
    if (plot_.series.empty() || !cursor_)
        return;
    painter.setClipRegion(QRegion(rect()) - textBox_.toAlignedRect());
    const QRectF& area = layout_.area;
    const double x = layout_.pointOf(*cursor_, 0).x();
    if (!isZoomed() || (x > area.left() - 1 && x < area.right() + 1))
        paintCursor(painter, area, std::max(area.left(), std::min(x, area.right())), Theme::of(palette()));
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
        const QRectF& area = layout_.area;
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

void PlotView::setVisiblePart(QRectF part) {
    part.moveTo(std::clamp(part.left(), 0.0, 1 - part.width()),
                std::clamp(part.top(), 0.0, 1 - part.height()));
    marks_.visible = part;
    layOut();
}

void PlotView::zoomBy(double factor, QPointF fixed) {
    // Any closer, and neighbouring ticks would have the same label.
    constexpr double smallestPart = 0.05;
    const QRectF& before = marks_.visible;
    double side = std::max(before.width() / factor, smallestPart);
    if (side > 0.99)
        side = 1;
    setVisiblePart({fixed - (fixed - before.topLeft()) * side / before.width(), QSizeF(side, side)});
}

/// Keys zoom towards the first curve where the cursor is, so that the view doesn't end up empty.
QPointF PlotView::zoomCentre() const {
    if (!cursor_ || plot_.series.empty() || plot_.series.front().curve.isEmpty())
        return marks_.visible.center();
    const auto gap = [&](const CurvePoint& point) {
        return std::abs(layout_.x.positionOf(point.x) - layout_.x.positionOf(*cursor_));
    };
    const CurvePoint& nearest = *std::ranges::min_element(plot_.series.front().curve.points, {}, gap);
    const QPointF position = layout_.positionAt(layout_.pointOf(nearest.x, nearest.value));
    return std::isfinite(nearest.value) &&
                   marks_.visible.adjusted(-1e-6, -1e-6, 1e-6, 1e-6).contains(position)
               ? position
               : marks_.visible.center();
}

void PlotView::setHidden(const QSet<QString>& names) {
    marks_.hidden = names;
    layOut();
}

void PlotView::toggleSeries(const QString& name) {
    if (!marks_.hidden.remove(name))
        marks_.hidden.insert(name);
    layOut();
}

void PlotView::showMenu(QPoint globalPlace) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    addScaleMenu(*menu, "&Horizontal axis", layout_.x.isLogarithmic(), [this](bool logarithmic) {
        marks_.logX = logarithmic;
        setVisiblePart(wholePlot);
    })->setEnabled(plot_.axis.canChangeScale());
    addScaleMenu(*menu, "&Vertical axis", marks_.logY, [this](bool logarithmic) {
        marks_.logY = logarithmic;
        setVisiblePart(wholePlot);
    });
    menu->addSeparator();
    if (plot_.series.size() > 2) {
        menu->addAction("Show &all series", this, [this] { setHidden({}); })
            ->setEnabled(!marks_.hidden.isEmpty());
        menu->addAction("Hid&e all series", this, [this] {
            QSet<QString> names;
            for (const Series& series : plot_.series)
                names << series.name;
            setHidden(names);
        });
    }
    for (const Series& series : plot_.series) {
        QAction* action = menu->addAction(QString(series.name).replace('&', "&&"), this,
                                          [this, name = series.name] { toggleSeries(name); });
        action->setCheckable(true);
        action->setChecked(!marks_.hidden.contains(series.name));
        action->setEnabled(plot_.series.size() > 1);
    }
    menu->addSeparator();
    menu->addAction("Zoom &in\t+", this, [this] { zoomBy(plotZoomStep, zoomCentre()); });
    menu->addAction("Zoom &out\t−", this, [this] { zoomBy(1 / plotZoomStep, zoomCentre()); })
        ->setEnabled(isZoomed());
    menu->addAction("&Fit\t0", this, [this] { setVisiblePart(wholePlot); })->setEnabled(isZoomed());
    menu->popup(globalPlace);
}

void PlotView::contextMenuEvent(QContextMenuEvent* event) {
    showMenu(event->globalPos());
}

void PlotView::mousePressEvent(QMouseEvent* event) {
    const LegendEntry* entry = legendEntryAt(event->position());
    const bool isLeft = event->button() == Qt::LeftButton;
    cursorBeforePress_ = cursor_;
    grabbed_.reset();
    if (event->button() == Qt::MiddleButton || (isLeft && event->modifiers().testFlag(Qt::ShiftModifier)))
        grabbed_ = layout_.positionAt(event->position());
    else if (isLeft && entry != nullptr && entry->kind == LegendEntry::Kind::Series)
        toggleSeries(plot_.series[entry->index].name);
    else if (isLeft && entry != nullptr && entry->kind == LegendEntry::Kind::More)
        showMenu(event->globalPosition().toPoint());
    else
        mouseMoveEvent(event);
}

void PlotView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (!isZoomed() || legendEntryAt(event->position()) != nullptr) {
        mousePressEvent(event);
        return;
    }
    setVisiblePart(wholePlot);
    // The first of the two clicks was not meant to move the slider.
    if (cursorBeforePress_ && cursorBeforePress_ != cursor_)
        Q_EMIT picked(*cursorBeforePress_);
}

void PlotView::mouseMoveEvent(QMouseEvent* event) {
    const QPointF position = layout_.positionAt(event->position());
    if (grabbed_ && event->buttons() != Qt::NoButton) {
        marks_.hovered.reset();
        setVisiblePart(marks_.visible.translated(*grabbed_ - position));
        return;
    }
    const std::vector<double> values = measuredValues();
    const auto gap = [&](double value) {
        return std::abs(layout_.pointOf(value, 0).x() - event->position().x());
    };
    const auto nearest = std::ranges::min_element(values, {}, gap);
    const LegendEntry* entry = legendEntryAt(event->position());
    setCursor(entry != nullptr && entry->kind != LegendEntry::Kind::Note ? Qt::PointingHandCursor
                                                                         : Qt::ArrowCursor);
    const bool inside =
        entry == nullptr && layout_.area.adjusted(-12, -8, 12, 20).contains(event->position());
    hover(inside && nearest != values.end() ? std::optional(*nearest) : std::nullopt);

    constexpr double snap = 6;
    if (inside && !plot_.series.empty() && event->buttons().testFlag(Qt::LeftButton))
        Q_EMIT picked(nearest != values.end() && gap(*nearest) <= snap ? *nearest
                                                                       : layout_.x.valueAt(position.x()));
}

void PlotView::wheelEvent(QWheelEvent* event) {
    // In a list of plots, the wheel scrolls until one of them is clicked.
    if (!layout_.area.contains(event->position()) || (!hasFocus() && scrollsWithOthers(*this)))
        event->ignore();
    else
        zoomBy(std::pow(plotZoomStep, event->angleDelta().y() / 120.0),
               layout_.positionAt(event->position()));
}

void PlotView::leaveEvent(QEvent*) {
    hover(std::nullopt);
}

void PlotView::focusOutEvent(QFocusEvent* event) {
    hover(std::nullopt);
    QWidget::focusOutEvent(event);
}

bool PlotView::step(bool forwards) {
    const std::vector<double> values = measuredValues();
    const auto position = [this](double value) { return plot_.axis.positionOf(value); };
    const auto above = std::ranges::upper_bound(values, position(cursor_.value_or(0)), {}, position);
    const auto notBelow = std::ranges::lower_bound(values, position(cursor_.value_or(0)), {}, position);
    if (forwards ? above == values.end() : notBelow == values.begin())
        return false;
    const double next = forwards ? *above : *std::prev(notBelow);
    if (QRectF part = marks_.visible; !layout_.x.liesBetween(next, part.left(), part.right())) {
        part.moveLeft(layout_.x.positionOf(next) - part.width() / 2);
        setVisiblePart(part);
    }
    hover(next);
    Q_EMIT picked(next);
    return true;
}

void PlotView::keyPressEvent(QKeyEvent* event) {
    static const QMap<int, QPointF> pans = {
        {Qt::Key_Left, {-1, 0}}, {Qt::Key_Right, {1, 0}}, {Qt::Key_Up, {0, 1}}, {Qt::Key_Down, {0, -1}}};
    const int key = event->key();
    const bool steps =
        (key == Qt::Key_Left || key == Qt::Key_Right) && !event->modifiers().testFlag(Qt::ShiftModifier);
    if (steps)
        event->setAccepted(step(key == Qt::Key_Right));
    else if (pans.contains(key))
        setVisiblePart(marks_.visible.translated(pans[key] * marks_.visible.width() / 5));
    else if (key == Qt::Key_Plus || key == Qt::Key_Equal)
        zoomBy(plotZoomStep, zoomCentre());
    else if (key == Qt::Key_Minus)
        zoomBy(1 / plotZoomStep, zoomCentre());
    else if (key == Qt::Key_0)
        setVisiblePart(wholePlot);
    else
        QWidget::keyPressEvent(event);
}

} // namespace jostle
