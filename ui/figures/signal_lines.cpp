#include "figures/signal_lines.h"

#include <QPainter>

#include <cmath>

namespace jostle {
namespace {

QPolygonF channelLine(const SignalLines& lines, const std::vector<float>& values, size_t channel,
                      const QRectF& lane) {
    const auto [low, high] = lines.ranges[channel];
    QPolygonF line;
    for (size_t step = 0; step < lines.shape.steps && !values.empty(); ++step) {
        const double value = values[lines.shape.indexOf(step, channel)];
        const double share = high > low ? (value - low) / (static_cast<double>(high) - low) : 0.5;
        line << QPointF(lane.left() + lane.width() * static_cast<double>(step) /
                                          static_cast<double>(lines.shape.steps - 1),
                        lane.bottom() - share * lane.height());
    }
    return line;
}

/// Qt fills a long smooth line as one shape, which is far slower than drawing its pieces.
void paintPieces(QPainter& painter, const QPolygonF& line, const QColor& colour) {
    QList<QLineF> pieces;
    for (qsizetype end = 1; end < line.size(); ++end)
        pieces << QLineF(line[end - 1], line[end]);
    painter.setPen(QPen(colour, 1, Qt::SolidLine, Qt::RoundCap));
    painter.drawLines(pieces);
}

} // namespace

std::array<SignalLines, 3> compareSignals(const SignalShape& shape, const std::vector<float>& before,
                                          const std::vector<float>& after) {
    std::vector<float> change(before.size());
    std::vector<std::pair<float, float>> ranges(shape.channels, {INFINITY, -INFINITY});
    float reach = 0;
    for (size_t channel = 0; channel < shape.channels; ++channel) {
        auto& [low, high] = ranges[channel];
        for (size_t step = 0; step < shape.steps; ++step) {
            const size_t at = shape.indexOf(step, channel);
            low = std::min({low, before[at], after[at]});
            high = std::max({high, before[at], after[at]});
            change[at] = after[at] - before[at];
            reach = std::max(reach, std::abs(change[at]));
        }
    }
    return {{{.shape = shape, .values = before, .ranges = ranges},
             {.shape = shape,
              .values = change,
              .ranges = std::vector(shape.channels, std::pair(-reach, reach)),
              .areChanges = true},
             {.shape = shape, .values = after, .beneath = before, .ranges = ranges}}};
}

void paintSignalLines(QPainter& painter, const QRectF& frame, const SignalLines& lines, const Theme& theme) {
    painter.save();
    painter.fillRect(frame, theme.background);
    painter.setFont(scaledFont(painter.font(), 0.85));
    const QFontMetricsF metrics(painter.font());
    const size_t channels = lines.shape.channels;
    const double numbers = channels > 1 ? metrics.horizontalAdvance(QString::number(channels)) + 4 : 0;
    const QRectF lanes = frame.adjusted(3 + numbers, 2, -4, -metrics.height() - 2);
    const double pitch = lanes.height() / static_cast<double>(channels);

    painter.setPen(theme.muted());
    const QRectF foot(lanes.bottomLeft(), QSizeF(lanes.width(), metrics.height()));
    const auto [low, high] = lines.ranges.front();
    painter.drawText(foot, Qt::AlignLeft, "1");
    painter.drawText(foot, Qt::AlignRight, QString::number(lines.shape.steps));
    const bool hasOneScale = lines.areChanges || channels == 1;
    const QString note =
        hasOneScale ? QString("%1 to %2").arg(low + 0.0F, 0, 'g', 3).arg(high, 0, 'g', 3) : "step";
    painter.drawText(foot, Qt::AlignHCenter, note);

    for (size_t channel = 0; channel < channels; ++channel) {
        const QRectF row(lanes.left(), lanes.top() + pitch * static_cast<double>(channel), lanes.width(),
                         pitch);
        if (channel % 2 == 0 && channels > 1)
            painter.fillRect(row, theme.mixed(theme.text, 0.05));
        painter.setPen(theme.muted());
        if (channels > 1 && pitch > 0.75 * metrics.height())
            painter.drawText(QRectF(frame.left(), row.top(), numbers, pitch),
                             Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip,
                             QString::number(channel + 1));
        const QRectF lane = row.adjusted(0, 0.1 * pitch, 0, -0.1 * pitch);
        painter.setRenderHint(QPainter::Antialiasing);
        paintPieces(painter, channelLine(lines, lines.beneath, channel, lane), theme.neutral());
        paintPieces(painter, channelLine(lines, lines.values, channel, lane),
                    lines.areChanges ? theme.bad() : theme.good());
    }
    painter.restore();
}

} // namespace jostle
