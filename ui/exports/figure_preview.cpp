#include "exports/figure_preview.h"

#include "figures/pictures.h"

#include <QPainter>

namespace jostle {

FigurePreview::FigurePreview() {
    setObjectName("figurePreview");
    setAccessibleName("Preview of the figure");
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void FigurePreview::showFigure(Figure figure) {
    figure_ = std::move(figure);
    update();
}

void FigurePreview::setGrey(bool isGrey) {
    isGrey_ = isGrey;
    update();
}

QSize FigurePreview::sizeHint() const {
    return {660, 470};
}

QSize FigurePreview::minimumSizeHint() const {
    return sizeHint() / 2;
}

void FigurePreview::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), Theme::of(palette()).mixed(palette().color(QPalette::Text), 0.16));
    const QRect sheet = fitInside(figure_.size, QRectF(rect()).adjusted(10, 10, -10, -10)).toRect();
    if (!figure_.paint || sheet.isEmpty())
        return;
    Figure fitted = figure_;
    fitted.paper.dpi = sheet.width() * devicePixelRatioF() / figure_.inches().width();
    QImage picture = jostle::render(fitted);
    if (isGrey_)
        picture.convertTo(QImage::Format_Grayscale8);
    picture.setDevicePixelRatio(devicePixelRatioF());
    painter.drawImage(sheet.topLeft(), picture);
}

} // namespace jostle
