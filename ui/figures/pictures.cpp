#include "figures/pictures.h"

#include "kernels/kernels.h"

#include <QPaintEngine>
#include <QPainter>

#include <cmath>

namespace jostle {

QImage toPicture(const Image& image) {
    if (image.channels != 1 && image.channels != 3) {
        // Of any other number of channels, the first three are shown as red, green and blue.
        Image colours{image.height, image.width, 3};
        const auto channels = static_cast<size_t>(image.channels);
        for (size_t at = 0; at < image.pixels.size(); at += channels)
            for (size_t channel = 0; channel < 3; ++channel)
                colours.pixels.push_back(image.pixels[at + std::min(channel, channels - 1)]);
        return toPicture(colours);
    }
    std::vector<uint8_t> levels(image.pixels.size());
    kernels::toLevels(image.pixels, levels);
    const QImage view(levels.data(), static_cast<int>(image.width), static_cast<int>(image.height),
                      image.width * image.channels,
                      image.channels == 1 ? QImage::Format_Grayscale8 : QImage::Format_RGB888);
    return view.convertToFormat(QImage::Format_RGB32);
}

QRectF fitInside(const QSizeF& shape, const QRectF& frame) {
    QRectF fitted(QPointF(), shape.scaled(frame.size(), Qt::KeepAspectRatio));
    fitted.moveCenter(frame.center());
    return fitted;
}

void paintPicture(QPainter& painter, const QRectF& target, const QImage& picture, const QRectF& visible) {
    const QSizeF whole(target.width() / visible.width(), target.height() / visible.height());
    const QRectF placed(
        target.topLeft() - QPointF(visible.left() * whole.width(), visible.top() * whole.height()), whole);
    const double enlargement = whole.width() * painter.device()->devicePixelRatioF() / picture.width();
    painter.save();
    painter.setClipRect(target, Qt::IntersectClip);
    // Below twice the size, nearest neighbour would draw some pixels twice as wide as others.
    painter.setRenderHint(QPainter::SmoothPixmapTransform, enlargement < 2);
    if (painter.paintEngine()->type() == QPaintEngine::Raster) {
        painter.drawImage(placed, picture);
    } else {
        // Viewers of SVG and PDF blur what they enlarge, and the PDF writer would compress it with loss.
        painter.setRenderHint(QPainter::LosslessImageRendering);
        painter.drawImage(placed, picture.scaled(picture.size() *
                                                 std::max(1, static_cast<int>(std::ceil(2 * enlargement)))));
    }
    painter.restore();
}

} // namespace jostle
