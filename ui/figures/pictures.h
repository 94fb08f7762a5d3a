#pragma once

#include "data/images/image.h"

#include <QImage>

class QPainter;

namespace jostle {

/// As the model sees it: without its alpha.
QImage toPicture(const Image& image);

/// The largest rectangle of that shape in the middle of `frame`.
QRectF fitInside(const QSizeF& shape, const QRectF& frame);

/// Shows the `visible` part of a picture, in shares of its size. Enlarges by nearest neighbour.
void paintPicture(QPainter& painter, const QRectF& target, const QImage& picture,
                  const QRectF& visible = {0, 0, 1, 1});

} // namespace jostle
