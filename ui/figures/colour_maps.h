#pragma once

#include "core/tensor.h"

#include <QImage>

namespace jostle {

/// Colours for a share from 0 to 1, which read the same to colour-blind eyes.
using ColourMap = QRgb (*)(double share);

/// Black through purple and orange to pale yellow.
QRgb heatColour(double share);
/// Blue through white to orange.
QRgb divergingColour(double share);

/// A height × width map in colours. With `under`, it is smoothed to that size and laid over it in grey.
QImage mapPicture(const Tensor& map, float low, float high, ColourMap colours, const QImage& under = {});

} // namespace jostle
