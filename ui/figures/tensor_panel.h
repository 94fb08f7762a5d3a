#pragma once

#include "experiments/common/table.h"
#include "figures/figure.h"
#include "model/network.h"
#include "noise/tensor_statistics.h"

#include <QImage>

namespace jostle {

/// One tensor before and after the noise, ready to paint.
struct TensorPanel {
    QString title;
    QString subtitle;
    TensorPtr before;
    TensorPtr after;
    Histogram histogram;
    /// Before, the change, and after: a grid of filters for a convolution, else a row for each output.
    std::array<QImage, 3> pictures;
    std::array<QString, 3> captions;
    size_t filterAxis = 0;
    size_t inputAxis = 0;
};

TensorPanel makeTensorPanel(const Network& network, size_t index, const TensorPtr& after);
void paintTensorPanel(QPainter& painter, const QRectF& frame, const TensorPanel& panel, const Theme& theme,
                      double titleMargin = 0);
Figure figureOf(const TensorPanel& panel);

/// A row for each weight, in the file's order.
Table valuesTable(const TensorPanel& panel);

} // namespace jostle
