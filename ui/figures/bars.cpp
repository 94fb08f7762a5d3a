#include "figures/bars.h"

#include <QPainter>
#include <fmt/format.h>

#include <algorithm>

namespace jostle {

namespace {

/// A multi-label head gets a bar for each label. Those that the sample has come first, and then the
/// likeliest.
std::vector<Bar> labelBars(const Head& head, std::span<const float> logits, std::optional<int> truth,
                           size_t count) {
    const Head labels = head.byLabel();
    const auto isTrue = [&](int index) {
        return truth && head.labelSets->has(*truth, static_cast<size_t>(index));
    };
    std::vector<int> order = labels.ranking(logits, SIZE_MAX);
    std::ranges::stable_partition(order, isTrue);
    order.resize(std::min(order.size(), count));
    const std::vector<double> probabilities = labels.probabilities(logits);
    std::vector<Bar> bars;
    for (const int index : order) {
        const auto place = static_cast<size_t>(index);
        Bar& bar = bars.emplace_back(Bar{qt(labels.classes[place]), probabilities[place]});
        if (isTrue(index))
            bar.kind = Bar::Kind::Right;
        else if (truth && logits[place] > 0)
            bar.kind = Bar::Kind::Wrong;
    }
    return bars;
}

} // namespace

std::vector<Bar> topBars(const Head& head, std::span<const float> logits, std::optional<int> label,
                         std::optional<int> wanted, size_t count) {
    if (head.labelSets)
        return labelBars(head, logits, label, count);
    std::vector<int> top = head.ranking(logits, count);
    for (const std::optional<int> needed : {label, wanted}) {
        const auto spare = std::find_if(top.rbegin(), top.rend(),
                                        [&](int index) { return index != label && index != wanted; });
        if (needed && spare != top.rend() && std::ranges::count(top, *needed) == 0) {
            top.erase(std::prev(spare.base()));
            top.push_back(*needed);
        }
    }
    const std::vector<double> probabilities = head.probabilities(logits);
    std::vector<Bar> bars;
    for (const int index : top) {
        const auto kind = index == label          ? Bar::Kind::Right
                          : label && bars.empty() ? Bar::Kind::Wrong
                                                  : Bar::Kind::Plain;
        bars.push_back({qt(head.classes[static_cast<size_t>(index)]),
                        probabilities[static_cast<size_t>(index)], kind, index});
    }
    return bars;
}

std::string answerOf(const Head& head, std::span<const float> logits) {
    if (head.classCount() == 0)
        return fmt::format("{:.4g}", logits[0]);
    return head.answerName(logits);
}

Bar headBar(const Head& head, std::span<const float> logits, std::optional<int> label) {
    const int index = head.predictedClass(logits);
    if (head.classCount() == 0 || index < 0)
        return {.label = qt(head.name), .value = qt(answerOf(head, logits))};
    return {qt(answerOf(head, logits) + " · " + head.name), head.probabilityOf(logits, index),
            !label           ? Bar::Kind::Plain
            : index == label ? Bar::Kind::Right
                             : Bar::Kind::Wrong};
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
        const QString tick = (bar.kind == Bar::Kind::Right ? " ✓" : "") + bar.mark;
        const double room = inside.width() - numberWidth - metrics.horizontalAdvance(tick);
        painter.drawText(inside, Qt::AlignVCenter | Qt::TextSingleLine,
                         metrics.elidedText(bar.label, Qt::ElideRight, room) + tick);
        painter.drawText(inside, Qt::AlignVCenter | Qt::AlignRight,
                         bar.value.isEmpty() ? formatShare(bar.share) : bar.value);
    }
    painter.restore();
}

void paintLossBar(QPainter& painter, const QRectF& row, const QString& name, double before, double after,
                  const QString& text, const Theme& theme) {
    const auto fill = [&](double share, const QColor& colour) {
        painter.fillRect(QRectF(row.topLeft(), QSizeF(share * row.width(), row.height())), colour);
    };
    fill(1, theme.mixed(theme.text, 0.05));
    fill(before, theme.mixed(theme.bad(), 0.25));
    fill(after, theme.mixed(theme.good(), 0.45));
    const QFontMetricsF metrics(painter.font());
    const QRectF inside = row.adjusted(6, 0, -6, 0);
    painter.setPen(theme.text);
    painter.drawText(
        inside, Qt::AlignVCenter | Qt::TextSingleLine,
        metrics.elidedText(name, Qt::ElideMiddle, inside.width() - metrics.horizontalAdvance(text) - 8));
    painter.drawText(inside, Qt::AlignVCenter | Qt::AlignRight, text);
}

Figure figureOf(const QString& title, const std::vector<Bar>& bars) {
    const auto paint = [bars](QPainter& painter, const QRectF& frame) {
        paintBars(painter, frame.adjusted(7, 8, -7, 0), bars, Theme());
    };
    return {.size = QSize(420, 56 + 20 * static_cast<int>(bars.size())), .paint = paint, .title = title};
}

} // namespace jostle
