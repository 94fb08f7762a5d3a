#pragma once

#include "core/tensor.h"
#include "figures/theme.h"

#include <QImage>

namespace jostle {

/// Colours for a share from 0 to 1, which read the same to colour-blind eyes.
using ColourMap = QRgb (*)(double share);

/// Black through purple and orange to pale yellow. It is for explanations, which lie over a picture.
QRgb heatColour(double share);
/// Blue through white to orange.
QRgb divergingColour(double share);

/// The colours of every heat map and of the model's graph. They grow from near the background into the orange
/// of `divergingColour` for harm, and into its blue for what is `good`.
QColor mapColour(double share, const Theme& theme, bool good = false);
/// Returns black or white, whichever can be read on `fill`.
QColor inkOn(const QColor& fill);

/// A height × width map in colours. With `under`, it is smoothed to that size and laid over it in grey.
QImage mapPicture(const Tensor& map, float low, float high, ColourMap colours, const QImage& under = {});

} // namespace jostle
