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
    std::optional<int> classIndex; ///< In the chosen head.
    QString mark;                  ///< After the label, for the target or the class that is explained.
    QString value;                 ///< In place of the share.
};

constexpr size_t topCount = 5;

/// The likeliest classes. `label` and `wanted` take the last places if they are not among them.
std::vector<Bar> topBars(const Head& head, std::span<const float> logits, std::optional<int> label,
                         std::optional<int> wanted = {}, size_t count = topCount);
/// The predicted class, or a regression's value.
std::string answerOf(const Head& head, std::span<const float> logits);
/// One bar for a head that is not the chosen one.
Bar headBar(const Head& head, std::span<const float> logits, std::optional<int> label);

double barsHeight(const QFont& font, size_t count = topCount);
void paintBars(QPainter& painter, const QRectF& frame, const std::vector<Bar>& bars, const Theme& theme);

/// One bar that shows what is left of a share, and what was lost.
void paintLossBar(QPainter& painter, const QRectF& row, const QString& name, double before, double after,
                  const QString& text, const Theme& theme);

Figure figureOf(const QString& title, const std::vector<Bar>& bars);

} // namespace jostle
