#include "widgets/graph_view.h"

#include "widgets/card.h"
#include "widgets/controls.h"
#include "widgets/enlarge_tool.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolButton>
#include <QToolTip>

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

constexpr double graphZoomStep = 1.3;

/// Keeps a window of this length within a range, or on the range's middle if it is the longer one.
double middleWithin(double wanted, double length, double from, double to) {
    return length >= to - from ? (from + to) / 2
                               : std::max(from + length / 2, std::min(wanted, to - length / 2));
}

} // namespace

GraphView::GraphView(QWidget* parent) : QWidget(parent), tools_(makeCard(*this)) {
    setMouseTracking(true);
    const auto addZoom = [this](const QString& name, const QString& icon, const QString& tip,
                                const std::function<double()>& zoom) {
        QToolButton* tool = makeIconTool(name, icon, tip);
        connect(tool, &QToolButton::clicked, this, [this, zoom] { zoomAtCurrent(zoom()); });
        tools_->addWidget(tool);
    };
    addZoom("graphZoomOut", "zoom-out", "Zoom out (−)", [this] { return zoom_ / graphZoomStep; });
    addZoom("graphZoomIn", "zoom-in", "Zoom in (+, or Ctrl+wheel)", [this] { return zoom_ * graphZoomStep; });
    addZoom("graphFit", "fit", "Fit the whole graph (0), or go back to reading size (1)",
            [this] { return zoom_ == fittingZoom() ? 1 : fittingZoom(); });
    tools_->addWidget(makeEnlargeTool(*this));
}

QSize GraphView::minimumSizeHint() const {
    return {18 * fontMetrics().height(), 12 * fontMetrics().height()};
}

void GraphView::addTool(QWidget* tool) {
    insertTool(*tools_, 1, tool);
}

void GraphView::showDiagram(ModelDiagram diagram) {
    diagram_ = std::move(diagram);
    marks_.assign(diagram_.boxes.size(), {});
    current_.reset();
    constexpr double smallestReadable = 0.8;
    zoom_ = std::clamp(canvas().width() / (diagram_.bounds.width() * QFontMetricsF(font()).height()),
                       smallestReadable, 1.0);
    wantedCentre_ = {};
    update();
}

void GraphView::showMarks(std::vector<BoxMarks> marks, HeatMap scale) {
    marks_ = std::move(marks);
    scale_ = std::move(scale);
    update();
}

void GraphView::setCurrent(size_t box) {
    current_ = box;
    setAccessibleDescription(describeBox(box).join(". "));
    const QRectF place = placeOf(box).adjusted(-pitch(), -pitch(), pitch(), pitch());
    const QRectF area = canvas();
    const QPointF beyond(
        std::max(place.right() - area.right(), 0.0) + std::min(place.left() - area.left(), 0.0),
        std::max(place.bottom() - area.bottom(), 0.0) + std::min(place.top() - area.top(), 0.0));
    if (!beyond.isNull())
        centreOn(centre() + beyond / pitch());
    update();
}

QRectF GraphView::canvas() const {
    const double line = fontMetrics().height();
    return QRectF(rect()).adjusted(1, 3 * line, -3.6 * line, -1.7 * line);
}

QRectF GraphView::overview() const {
    const double line = fontMetrics().height();
    return {canvas().topRight() + QPointF(0.4 * line, 0), QSizeF(2.7 * line, canvas().height())};
}

double GraphView::pitch() const {
    return zoom_ * QFontMetricsF(font()).height();
}

QPointF GraphView::centre() const {
    const QSizeF size = canvas().size() / pitch();
    const QRectF& bounds = diagram_.bounds;
    return {middleWithin(wantedCentre_.x(), size.width(), bounds.left(), bounds.right()),
            middleWithin(wantedCentre_.y(), size.height(), bounds.top(), bounds.bottom())};
}

QTransform GraphView::transform() const {
    const QPointF origin = canvas().center() - centre() * pitch();
    return QTransform::fromTranslate(origin.x(), origin.y()).scale(pitch(), pitch());
}

QRectF GraphView::placeOf(size_t box) const {
    return transform().mapRect(diagram_.boxes[box].place);
}

std::optional<size_t> GraphView::boxAt(QPointF point) const {
    const QPointF inDiagram = transform().inverted().map(point);
    for (size_t box = 0; box < diagram_.boxes.size() && canvas().contains(point); ++box)
        if (diagram_.boxes[box].place.contains(inDiagram))
            return box;
    return std::nullopt;
}

QStringList GraphView::describeBox(size_t box) const {
    const ModelDiagram::Box& described = diagram_.boxes[box];
    QStringList lines{described.name, described.ops.join(" › "), "Output: " + qt(describe(described.shape)),
                      marks_[box].measured.detail, marks_[box].isChosen ? "Chosen for the noise" : ""};
    lines.removeAll("");
    return lines;
}

std::optional<size_t> GraphView::neighbour(QPoint direction) const {
    if (!current_)
        return 0;
    std::optional<size_t> nearest;
    double least = INFINITY;
    for (size_t box = 0; box < diagram_.boxes.size(); ++box) {
        const QPointF step = diagram_.boxes[box].place.center() - diagram_.boxes[*current_].place.center();
        const double ahead = QPointF::dotProduct(step, direction);
        const double aside = step.manhattanLength() - ahead;
        if (ahead > 0.1 && ahead + 2 * aside < least) {
            least = ahead + 2 * aside;
            nearest = box;
        }
    }
    return nearest;
}

void GraphView::centreOn(QPointF point) {
    wantedCentre_ = point;
    update();
}

double GraphView::fittingZoom() const {
    const QSizeF whole = diagram_.bounds.size() * QFontMetricsF(font()).height();
    return std::min({canvas().width() / whole.width(), canvas().height() / whole.height(), 1.0});
}

void GraphView::zoomTo(double zoom, QPointF fixed) {
    constexpr double closest = 3;
    const QPointF inDiagram = transform().inverted().map(fixed);
    zoom_ = std::clamp(zoom, fittingZoom(), closest);
    centreOn(inDiagram - (fixed - canvas().center()) / pitch());
}

void GraphView::zoomAtCurrent(double zoom) {
    const bool isInView = current_ && canvas().contains(placeOf(*current_).center());
    zoomTo(zoom, isInView ? placeOf(*current_).center() : canvas().center());
}

void GraphView::pick(size_t box, Qt::KeyboardModifiers modifiers) {
    current_ = box;
    update();
    if (!diagram_.boxes[box].tensors.empty())
        Q_EMIT picked(box, modifiers.testFlag(Qt::ControlModifier));
}

bool GraphView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QStringList lines;
    if (const auto box = boxAt(help->pos()))
        lines = describeBox(*box);
    else if (!canvas().contains(help->pos()))
        lines = {scale_.subtitle, "Drag or scroll to move, and Ctrl+wheel zooms.",
                 "The arrow keys walk the layers. Space chooses one, and Ctrl+Space adds it."};
    for (QString& text : lines)
        text = "<nobr>" + text.toHtmlEscaped() + "</nobr>";
    QToolTip::showText(help->globalPos(), lines.join("<br>"), this);
    return true;
}

void GraphView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const Theme theme = paintCard(painter, *this);
    paintTitles(painter, rect(), scale_.title, scale_.subtitle, theme, tools_->sizeHint().width());
    if (diagram_.boxes.empty())
        return;
    const QRectF area = canvas();
    paintDiagram(painter, area, transform(), diagram_, marks_, current_, theme);
    paintOverview(painter, overview(), transform().inverted().mapRect(area), diagram_, marks_, theme);
    const double margin = 0.7 * fontMetrics().height();
    paintDiagramKey(painter, {QPointF(margin, area.bottom()), QPointF(width() - margin, height())}, scale_,
                    theme);
}

void GraphView::mousePressEvent(QMouseEvent* event) {
    lastPointer_ = event->position();
    if (event->button() == Qt::RightButton)
        return;
    drag_ = overview().contains(lastPointer_) ? Drag::Overview : Drag::Undecided;
    mouseMoveEvent(event);
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
    const QPointF moved = event->position() - lastPointer_;
    if (drag_ == Drag::Undecided && moved.manhattanLength() >= QApplication::startDragDistance())
        drag_ = Drag::Pan;
    if (drag_ == Drag::Pan) {
        lastPointer_ = event->position();
        centreOn(centre() - moved / pitch());
        setCursor(Qt::ClosedHandCursor);
    } else if (drag_ == Drag::Overview) {
        const QPointF inside = event->position() - overview().topLeft();
        const QRectF& bounds = diagram_.bounds;
        centreOn(bounds.topLeft() + QPointF(inside.x() / overview().width() * bounds.width(),
                                            inside.y() / overview().height() * bounds.height()));
    } else {
        const std::optional<size_t> box = boxAt(event->position());
        setCursor(box && !diagram_.boxes[*box].tensors.empty() ? Qt::PointingHandCursor : Qt::ArrowCursor);
    }
}

void GraphView::mouseReleaseEvent(QMouseEvent* event) {
    const bool isClick =
        std::exchange(drag_, Drag::None) == Drag::Undecided && event->button() == Qt::LeftButton;
    if (const auto box = boxAt(event->position()); box && isClick)
        pick(*box, event->modifiers());
    mouseMoveEvent(event);
}

void GraphView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (canvas().contains(event->position()) && !boxAt(event->position()))
        zoomTo(zoom_ == fittingZoom() ? 1 : fittingZoom(), event->position());
}

void GraphView::wheelEvent(QWheelEvent* event) {
    constexpr double notch = 120;
    constexpr double linesPerNotch = 5;
    const QPointF notches = QPointF(event->angleDelta()) / notch;
    if (event->modifiers().testFlag(Qt::ControlModifier))
        zoomTo(zoom_ * std::pow(graphZoomStep, notches.y()), event->position());
    else
        centreOn(centre() - notches * linesPerNotch / zoom_);
}

void GraphView::keyPressEvent(QKeyEvent* event) {
    static const QMap<int, QPoint> moves = {
        {Qt::Key_Left, {-1, 0}}, {Qt::Key_Right, {1, 0}}, {Qt::Key_Up, {0, -1}}, {Qt::Key_Down, {0, 1}}};
    const QMap<int, double> zooms = {{Qt::Key_Plus, zoom_ * graphZoomStep},
                                     {Qt::Key_Equal, zoom_ * graphZoomStep},
                                     {Qt::Key_Minus, zoom_ / graphZoomStep},
                                     {Qt::Key_0, fittingZoom()},
                                     {Qt::Key_1, 1}};
    const int key = event->key();
    if (diagram_.boxes.empty())
        return;
    if (moves.contains(key)) {
        if (const std::optional<size_t> next = neighbour(moves[key]))
            setCurrent(*next);
    } else if (key == Qt::Key_Home || key == Qt::Key_End) {
        setCurrent(key == Qt::Key_Home ? 0 : diagram_.boxes.size() - 1);
    } else if (key == Qt::Key_PageUp || key == Qt::Key_PageDown) {
        const double page = (key == Qt::Key_PageUp ? -0.8 : 0.8) * canvas().height() / pitch();
        const QPointF goal = diagram_.boxes[current_.value_or(0)].place.center() + QPointF(0, page);
        const auto nearest = std::ranges::min_element(diagram_.boxes, {}, [&](const ModelDiagram::Box& box) {
            return (box.place.center() - goal).manhattanLength();
        });
        centreOn(centre() + QPointF(0, page));
        setCurrent(static_cast<size_t>(nearest - diagram_.boxes.begin()));
    } else if (current_ && (key == Qt::Key_Space || key == Qt::Key_Return || key == Qt::Key_Enter)) {
        pick(*current_, event->modifiers());
    } else if (zooms.contains(key)) {
        zoomAtCurrent(zooms[key]);
    } else {
        QWidget::keyPressEvent(event);
    }
}

} // namespace jostle
