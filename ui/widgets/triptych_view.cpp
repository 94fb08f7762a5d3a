#include "widgets/triptych_view.h"

#include "figures/pictures.h"
#include "widgets/card.h"

#include <QToolTip>

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace jostle {

TriptychView::TriptychView(QWidget* parent) : QWidget(parent) {
    setObjectName("panes");
    setAccessibleName("Original, perturbation and adversarial image");
    makeCard(*this);
    setMouseTracking(true);
}

QSize TriptychView::minimumSizeHint() const {
    return {30 * fontMetrics().height(), 11 * fontMetrics().height()};
}

void TriptychView::showTriptych(const Triptych& triptych) {
    if (!triptych_ || triptych_->pictures[0].size() != triptych.pictures[0].size() ||
        triptych_->features[0].values != triptych.features[0].values)
        resetZoom();
    triptych_ = triptych;
    setAccessibleName(!triptych.showsPictures() ? "Original row, change and adversarial row"
                                                : "Original, perturbation and adversarial image");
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
    paintTriptych(painter, layout, *triptych_, theme, visible_, skippedFeatures_);
    for (size_t pane = painting_ ? 0 : 1; pane < 2 && !veil_.isNull(); ++pane)
        paintPicture(painter, layout.pictures[pane], veil_, visible_);
    if (progress_) {
        // Veiled, since they show the last setting and not the one being worked on.
        QColor veil = theme.background;
        veil.setAlphaF(0.55F);
        painter.fillRect(
            layout.titles[1].united(layout.pictures[2]).united(layout.details[2]).adjusted(-1, 0, 1, 0),
            veil);
        const QRectF& pane = layout.pictures[2];
        painter.fillRect(QRectF(pane.left(), pane.bottom() - 5, *progress_ * pane.width(), 5), theme.good());
    }
}

void TriptychView::setVisiblePart(QRectF part) {
    part.moveTo(std::clamp(part.left(), 0.0, 1 - part.width()),
                std::clamp(part.top(), 0.0, 1 - part.height()));
    visible_ = part;
    updateCursor(mapFromGlobal(QCursor::pos()));
    update();
}

void TriptychView::updateCursor(QPointF position) {
    setCursor(classAt(position)      ? Qt::PointingHandCursor
              : painting_            ? Qt::CrossCursor
              : visible_.width() < 1 ? Qt::OpenHandCursor
                                     : Qt::ArrowCursor);
}

std::optional<int> TriptychView::classAt(QPointF position) const {
    if (!triptych_)
        return std::nullopt;
    const TriptychLayout layout = panes();
    for (const auto& [area, bars] : {std::pair(layout.details[0], &triptych_->cleanBars),
                                     std::pair(layout.details[2], &triptych_->attackedBars)})
        if (const double row = (position.y() - area.top()) / barsHeight(font(), 1);
            area.contains(position) && row < static_cast<double>(bars->size()))
            return (*bars)[static_cast<size_t>(row)].classIndex;
    return std::nullopt;
}

QString TriptychView::hintAt(QPointF position) const {
    if (classAt(position))
        return barHint_;
    if (triptych_ && triptych_->showsFeatures() && !featureGrid().holdsAll)
        return "Scroll, or use the arrow keys, to see the other features.";
    return {};
}

bool TriptychView::event(QEvent* event) {
    if (const auto* help = event->type() == QEvent::ToolTip ? static_cast<QHelpEvent*>(event) : nullptr)
        QToolTip::showText(help->globalPos(), hintAt(help->pos()), this);
    return QWidget::event(event);
}

void TriptychView::setPainting(bool painting) {
    painting_ = painting;
    setVisiblePart(visible_);
}

void TriptychView::showMask(const std::shared_ptr<const Image>& mask) {
    if (std::exchange(mask_, mask) == mask)
        return;
    veil_ = mask
                ? QImage(static_cast<int>(mask->width), static_cast<int>(mask->height), QImage::Format_ARGB32)
                : QImage();
    auto* pixels = reinterpret_cast<QRgb*>(veil_.bits());
    for (size_t i = 0; mask && i < mask->pixels.size(); ++i)
        pixels[i] = mask->pixels[i] < 0.5F ? qRgba(20, 50, 90, 130) : 0;
    update();
}

void TriptychView::changeMask(const std::function<bool(QPointF)>& inside, bool erase) {
    const QSize size = triptych_->pictures[0].size();
    // Erasing from no mask starts from the whole image.
    Image mask =
        mask_ ? *mask_
              : Image{size.height(), size.width(), 1,
                      std::vector<float>(static_cast<size_t>(size.width() * size.height()), erase ? 1 : 0)};
    for (int y = 0; y < mask.height; ++y)
        for (int x = 0; x < mask.width; ++x)
            if (inside({(x + 0.5) / size.width(), (y + 0.5) / size.height()}))
                mask.pixels[static_cast<size_t>(y * mask.width + x)] = erase ? 0 : 1;
    if (!mask_ || mask.pixels != mask_->pixels)
        Q_EMIT maskPainted(std::ranges::max(mask.pixels) > 0 ? std::make_shared<const Image>(std::move(mask))
                                                             : nullptr);
}

void TriptychView::stroke(QPointF from, QPointF to, bool erase) {
    const QRectF pane = panes().pictures[dragPane_];
    const QSizeF whole = pane.size() / visible_.width();
    const double radius = std::max(0.07 * std::max(pane.width(), pane.height()),
                                   0.75 * whole.width() / triptych_->pictures[0].width());
    const QPointF way = to - from;
    changeMask(
        [&](QPointF share) {
            const QPointF offset = share - visible_.topLeft();
            const QPointF point =
                pane.topLeft() + QPointF(offset.x() * whole.width(), offset.y() * whole.height()) - from;
            const double along =
                way.isNull()
                    ? 0
                    : std::clamp(QPointF::dotProduct(point, way) / QPointF::dotProduct(way, way), 0.0, 1.0);
            const QPointF gap = point - along * way;
            return QPointF::dotProduct(gap, gap) <= radius * radius;
        },
        erase);
}

void TriptychView::zoomBy(double factor, QPointF anchor) {
    if (!triptych_ || !triptych_->showsPictures())
        return;
    constexpr double fewestPixels = 6;
    const QSize picture = triptych_->pictures[0].size();
    const double side =
        std::clamp(visible_.width() / factor,
                   std::min(fewestPixels / std::max(picture.width(), picture.height()), 1.0), 1.0);
    setVisiblePart({visible_.topLeft() + anchor * (visible_.width() - side), QSizeF(side, side)});
}

FeatureGrid TriptychView::featureGrid() const {
    return featureGridOf(triptych_->features[0], panes().pictures[0].size(), font());
}

void TriptychView::scrollFeatures(double count) {
    const size_t all = triptych_->features[0].values.size();
    const auto most = static_cast<double>(all - std::min(all, featureGrid().size()));
    const double now = std::min(static_cast<double>(skippedFeatures_), most);
    skippedFeatures_ = static_cast<size_t>(std::clamp(now + count, 0.0, most));
    update();
}

bool TriptychView::scrollFeaturesByKey(int key) {
    const auto page = static_cast<double>(featureGrid().size());
    const QMap<int, double> steps{{Qt::Key_Up, -1},          {Qt::Key_Down, 1},
                                  {Qt::Key_PageUp, -page},   {Qt::Key_PageDown, page},
                                  {Qt::Key_Home, -INFINITY}, {Qt::Key_End, INFINITY}};
    if (steps.contains(key))
        scrollFeatures(steps[key]);
    return steps.contains(key);
}

void TriptychView::resetZoom() {
    skippedFeatures_ = 0;
    setVisiblePart({0, 0, 1, 1});
}

void TriptychView::wheelEvent(QWheelEvent* event) {
    if (!triptych_)
        return;
    if (triptych_->showsFeatures()) {
        constexpr double turnForOneFeature = 40;
        double whole = 0;
        wheelRest_ = std::modf(wheelRest_ - event->angleDelta().y() / turnForOneFeature, &whole);
        scrollFeatures(whole);
        return;
    }
    QPointF anchor(0.5, 0.5);
    const TriptychLayout layout = panes();
    for (const QRectF& pane : layout.pictures)
        if (const QPointF inside = event->position() - pane.topLeft(); pane.contains(event->position()))
            anchor = {inside.x() / pane.width(), inside.y() / pane.height()};
    zoomBy(std::pow(1.25, event->angleDelta().y() / 120.0), anchor);
}

void TriptychView::mousePressEvent(QMouseEvent* event) {
    dragFrom_ = event->position();
    if (const auto index = classAt(dragFrom_); index && event->button() == Qt::LeftButton)
        Q_EMIT classPicked(*index);
    if (!triptych_)
        return;
    const auto pictures = panes().pictures;
    dragPane_ = static_cast<size_t>(
        std::ranges::find_if(pictures, [&](const QRectF& pane) { return pane.contains(dragFrom_); }) -
        pictures.begin());
    mouseMoveEvent(event);
}

void TriptychView::mouseMoveEvent(QMouseEvent* event) {
    updateCursor(event->position());
    if (!triptych_ || !triptych_->showsPictures() || event->buttons() == Qt::NoButton ||
        dragPane_ >= triptych_->pictures.size())
        return;
    const QPointF moved = std::exchange(dragFrom_, event->position()) - event->position();
    if (painting_) {
        stroke(dragFrom_ + moved, dragFrom_, event->buttons().testFlag(Qt::RightButton));
        return;
    }
    const QSizeF pane = panes().pictures[0].size();
    setVisiblePart(visible_.translated(moved.x() / pane.width() * visible_.width(),
                                       moved.y() / pane.height() * visible_.height()));
}

void TriptychView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (!painting_ && !classAt(event->position()))
        resetZoom();
}

void TriptychView::keyPressEvent(QKeyEvent* event) {
    static const QMap<int, QPointF> arrows = {
        {Qt::Key_Left, {-1, 0}}, {Qt::Key_Right, {1, 0}}, {Qt::Key_Up, {0, -1}}, {Qt::Key_Down, {0, 1}}};
    if (triptych_ && triptych_->showsFeatures() && scrollFeaturesByKey(event->key()))
        return;
    if (arrows.contains(event->key()))
        setVisiblePart(visible_.translated(arrows[event->key()] * visible_.width() / 8));
    else if (painting_ && triptych_ && triptych_->showsPictures() &&
             (event->key() == Qt::Key_Space || event->key() == Qt::Key_Delete))
        changeMask([this](QPointF share) { return visible_.contains(share); },
                   event->key() == Qt::Key_Delete);
    else if (const auto row = static_cast<size_t>(event->key() - Qt::Key_1);
             triptych_ && row < std::min(topCount, triptych_->attackedBars.size()) &&
             triptych_->attackedBars[row].classIndex)
        Q_EMIT classPicked(*triptych_->attackedBars[row].classIndex);
    else
        QWidget::keyPressEvent(event);
}

} // namespace jostle
