#include "widgets/triptych_view.h"

#include "widgets/card.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace jostle {

TriptychView::TriptychView(QWidget* parent) : QWidget(parent) {
    setObjectName("panes");
    setAccessibleName("Original, perturbation and adversarial image");
    setFocusPolicy(Qt::StrongFocus);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setAttribute(Qt::WA_OpaquePaintEvent);
}

QSize TriptychView::minimumSizeHint() const {
    return {30 * fontMetrics().height(), 13 * fontMetrics().height()};
}

void TriptychView::showTriptych(const Triptych& triptych) {
    if (!triptych_ || triptych_->pictures[0].size() != triptych.pictures[0].size())
        resetZoom();
    triptych_ = triptych;
    progress_.reset();
    setAccessibleDescription(triptych.verdictSentence);
    update();
}

void TriptychView::showMessage(const QString& message) {
    triptych_.reset();
    progress_.reset();
    message_ = message;
    setAccessibleDescription(message);
    update();
}

void TriptychView::showProgress(double done) {
    progress_ = done;
    update();
}

TriptychLayout TriptychView::panes() const {
    return layOut(*triptych_, QRectF(rect()).adjusted(14, 4, -14, -8), font());
}

void TriptychView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const Theme theme = paintCard(painter, *this);
    if (!triptych_) {
        painter.setPen(theme.muted());
        painter.drawText(rect().adjusted(40, 0, -40, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         progress_ ? QString("Attacking… %1%").arg(qRound(100 * *progress_)) : message_);
        return;
    }
    const TriptychLayout layout = panes();
    paintTriptych(painter, layout, *triptych_, theme, visible_);
    if (progress_) {
        // Veiled, since they show the last setting and not the one being worked on.
        QColor veil = theme.background;
        veil.setAlphaF(0.55F);
        painter.fillRect(layout.titles[1].united(layout.details[2]).adjusted(-1, 0, 1, 0), veil);
        const QRectF& pane = layout.pictures[2];
        painter.fillRect(QRectF(pane.left(), pane.bottom() - 5, *progress_ * pane.width(), 5), theme.good());
    }
}

void TriptychView::setVisiblePart(QRectF part) {
    part.moveTo(std::clamp(part.left(), 0.0, 1 - part.width()),
                std::clamp(part.top(), 0.0, 1 - part.height()));
    visible_ = part;
    setCursor(part.width() < 1 ? Qt::OpenHandCursor : Qt::ArrowCursor);
    update();
}

void TriptychView::zoomBy(double factor, QPointF anchor) {
    if (!triptych_)
        return;
    constexpr double fewestPixels = 6;
    const QSize picture = triptych_->pictures[0].size();
    const double side =
        std::clamp(visible_.width() / factor,
                   std::min(fewestPixels / std::max(picture.width(), picture.height()), 1.0), 1.0);
    setVisiblePart({visible_.topLeft() + anchor * (visible_.width() - side), QSizeF(side, side)});
}

void TriptychView::resetZoom() {
    setVisiblePart({0, 0, 1, 1});
}

void TriptychView::wheelEvent(QWheelEvent* event) {
    if (!triptych_)
        return;
    QPointF anchor(0.5, 0.5);
    const TriptychLayout layout = panes();
    for (const QRectF& pane : layout.pictures)
        if (const QPointF inside = event->position() - pane.topLeft(); pane.contains(event->position()))
            anchor = {inside.x() / pane.width(), inside.y() / pane.height()};
    zoomBy(std::pow(1.25, event->angleDelta().y() / 120.0), anchor);
}

void TriptychView::mousePressEvent(QMouseEvent* event) {
    dragFrom_ = event->position();
}

void TriptychView::mouseMoveEvent(QMouseEvent* event) {
    if (!triptych_)
        return;
    const QPointF moved = std::exchange(dragFrom_, event->position()) - event->position();
    const QSizeF pane = panes().pictures[0].size();
    setVisiblePart(visible_.translated(moved.x() / pane.width() * visible_.width(),
                                       moved.y() / pane.height() * visible_.height()));
}

void TriptychView::mouseDoubleClickEvent(QMouseEvent*) {
    resetZoom();
}

void TriptychView::keyPressEvent(QKeyEvent* event) {
    static const QMap<int, QPointF> arrows = {
        {Qt::Key_Left, {-1, 0}}, {Qt::Key_Right, {1, 0}}, {Qt::Key_Up, {0, -1}}, {Qt::Key_Down, {0, 1}}};
    if (arrows.contains(event->key()))
        setVisiblePart(visible_.translated(arrows[event->key()] * visible_.width() / 8));
    else
        QWidget::keyPressEvent(event);
}

} // namespace jostle
