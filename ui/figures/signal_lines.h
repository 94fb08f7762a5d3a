#pragma once

#include "data/images/signal_shape.h"
#include "figures/theme.h"

#include <QRectF>

#include <array>

class QPainter;

namespace jostle {

/// A signal as a line for each channel, one above the other.
struct SignalLines {
    SignalShape shape;
    std::vector<float> values;
    /// The original is drawn in grey beneath the adversarial signal.
    std::vector<float> beneath;
    /// Each channel's lane spans these values.
    std::vector<std::pair<float, float>> ranges;
    bool areChanges = false;
};

/// Returns the original, the change and the adversarial signal. A channel has the same scale before and
/// after, and all channels of the change share one.
std::array<SignalLines, 3> compareSignals(const SignalShape& shape, const std::vector<float>& before,
                                          const std::vector<float>& after);

void paintSignalLines(QPainter& painter, const QRectF& frame, const SignalLines& lines, const Theme& theme);

} // namespace jostle
