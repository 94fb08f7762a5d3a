#pragma once

#include "data/images/image.h"

#include <QColor>
#include <QRectF>
#include <QSize>

#include <vector>

class QPainter;

namespace jostle {

/// Dots on the pixels that a sparse attack changed, which would otherwise be too small to see.
struct ChangeMarks {
    struct Mark {
        QPoint pixel;
        QColor colour; ///< This is the direction of the change, at full strength.
        double share;  ///< This is the size of the change, as a share of the largest.
    };

    QSize size;
    std::vector<Mark> marks; ///< The largest come last, so that they are painted on top.
};

/// Marks the 300 pixels that changed most.
ChangeMarks markChanges(const Image& original, const Image& changed);

/// Paints over a picture that `paintPicture` put there. Pixels that are large enough to see get no dots.
void paintChangeMarks(QPainter& painter, const QRectF& target, const ChangeMarks& marks,
                      const QRectF& visible);

} // namespace jostle
