#include "figures/bars.h"

#include <QPainter>

#include <algorithm>

namespace jostle {

std::vector<Bar> topBars(const Head& head, std::span<const float> logits, std::optional<int> label) {
    std::vector<int> top = head.ranking(logits, topCount);
    if (label && !top.empty() && std::ranges::count(top, *label) == 0)
        top.back() = *label;
    const std::vector<double> probabilities = head.probabilities(logits);
    std::vector<Bar> bars;
    for (const int index : top) {
        const auto kind = index == label          ? Bar::Kind::Right
                          : label && bars.empty() ? Bar::Kind::Wrong
                                                  : Bar::Kind::Plain;
        bars.push_back(
            {qt(head.classes[static_cast<size_t>(index)]), probabilities[static_cast<size_t>(index)], kind});
    }
    return bars;
}

double barsHeight(const QFont& font, size_t count) {
    return static_cast<double>(count) * std::ceil(1.2 * QFontMetricsF(font).height());
}

void paintBars(QPainter& painter, const QRectF& frame, const std::vector<Bar>& bars, const Theme& theme) {
    painter.save();
    const QFont font = painter.font();
    const double pitch = barsHeight(font, 1);
    const double padding = 0.3 * pitch;
    const double numberWidth = QFontMetricsF(boldFont(font)).horizontalAdvance(">99.9%") + padding;
    for (size_t i = 0; i < bars.size(); ++i) {
        const Bar& bar = bars[i];
        const QRectF row(frame.left(), frame.top() + static_cast<double>(i) * pitch, frame.width(),
                         pitch - 2);
        const QColor colour = bar.kind == Bar::Kind::Right   ? theme.good()
                              : bar.kind == Bar::Kind::Wrong ? theme.bad()
                                                             : theme.neutral();
        painter.fillRect(row, theme.mixed(theme.text, 0.05));
        painter.fillRect(QRectF(row.topLeft(), QSizeF(bar.share * row.width(), row.height())),
                         theme.mixed(colour, 0.42));
        if (bar.kind != Bar::Kind::Plain)
            painter.fillRect(QRectF(row.topLeft(), QSizeF(3, row.height())), colour);

        painter.setFont(i == 0 ? boldFont(font) : font);
        painter.setPen(theme.text);
        const QRectF inside = row.adjusted(padding + 2, 0, -padding, 0);
        const QFontMetricsF metrics(painter.font());
        // The tick tells the true class apart without relying on colour.
        const QString tick = bar.kind == Bar::Kind::Right ? " ✓" : "";
        const double room = inside.width() - numberWidth - metrics.horizontalAdvance(tick);
        painter.drawText(inside, Qt::AlignVCenter | Qt::TextSingleLine,
                         metrics.elidedText(bar.label, Qt::ElideRight, room) + tick);
        painter.drawText(inside, Qt::AlignVCenter | Qt::AlignRight, formatShare(bar.share));
    }
    painter.restore();
}

Figure figureOf(const QString& title, const std::vector<Bar>& bars) {
    const QSize size(420, 56 + 20 * static_cast<int>(bars.size()));
    return {size, [=](QPainter& painter) {
                paintBars(painter, QRectF(16, 40, size.width() - 32, size.height()), bars, Theme());
                painter.setFont(boldFont(painter.font()));
                painter.setPen(Theme().text);
                painter.drawText(QRectF(16, 8, size.width() - 32, 26), Qt::AlignVCenter, title);
            }};
}

} // namespace jostle
