#pragma once

#include "figures/figure.h"
#include "figures/theme.h"
#include "model/head.h"

#include <QRectF>

class QPainter;

namespace jostle {

struct Bar {
    enum class Kind { Plain, Right, Wrong };

    QString label;
    double share = 0;
    Kind kind = Kind::Plain;
};

constexpr size_t topCount = 5;

/// The five likeliest classes. If `label` is not among them, it takes the last place.
std::vector<Bar> topBars(const Head& head, std::span<const float> logits, std::optional<int> label);

double barsHeight(const QFont& font, size_t count = topCount);
void paintBars(QPainter& painter, const QRectF& frame, const std::vector<Bar>& bars, const Theme& theme);

Figure figureOf(const QString& title, const std::vector<Bar>& bars);

} // namespace jostle
