#include "figures/feature_bars.h"

#include "figures/pictures.h"

#include <QPainter>
#include <algorithm>
#include <numeric>
#include <span>

namespace jostle {
namespace {

double shareOf(const FeatureBars& bars, float value) {
    return bars.high > bars.low ? (value - bars.low) / (bars.high - bars.low) : 0.5;
}

QColor colourOf(const FeatureBars& bars, float value, const Theme& theme) {
    return bars.signedColours && value > 0 ? theme.bad() : theme.good();
}

void paintLevel(QPainter& painter, const QRectF& frame, const FeatureBars& bars, const Theme& theme) {
    const double line = QFontMetricsF(painter.font()).height();
    const double pitch = std::min(frame.height() / static_cast<double>(bars.values.size()), 2.2 * line);
    painter.setFont(scaledFont(painter.font(), std::min(pitch / line, 1.0)));
    const QFontMetricsF metrics(painter.font());
    QRectF row(frame.left(), frame.center().y() - pitch * static_cast<double>(bars.values.size()) / 2,
               frame.width(), 0.88 * pitch);
    for (qsizetype i = 0; const float value : bars.values) {
        const double zero = shareOf(bars, 0) * row.width();
        painter.fillRect(
            QRectF(row.left() + zero, row.top(), shareOf(bars, value) * row.width() - zero, row.height())
                .normalized(),
            theme.mixed(colourOf(bars, value, theme), 0.42));
        const QString number = (bars.signedColours && value > 0 ? "+" : "") + QString::number(value, 'g', 4);
        const QRectF inside = row.adjusted(4, 0, -4, 0);
        painter.setPen(theme.text);
        painter.drawText(inside, Qt::AlignVCenter | Qt::AlignRight | Qt::TextDontClip, number);
        painter.drawText(inside, Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip,
                         metrics.elidedText(bars.names[i++], Qt::ElideRight,
                                            inside.width() - metrics.horizontalAdvance(number) - 6));
        row.translate(0, pitch);
    }
}

/// Where there are more features than pixels, a bar is the mean of its own, over their pale range.
void paintStanding(QPainter& painter, const QRectF& frame, const FeatureBars& bars, const Theme& theme,
                   const QRectF& visible) {
    const auto total = static_cast<double>(bars.values.size());
    const auto first = std::min(static_cast<size_t>(visible.left() * total), bars.values.size() - 1);
    const auto count =
        std::clamp<size_t>(static_cast<size_t>(visible.width() * total), 1, bars.values.size() - first);
    const size_t columns = std::clamp<size_t>(static_cast<size_t>(frame.width()), 1, count);
    const double pitch = frame.width() / static_cast<double>(columns);
    const auto y = [&](float value) { return frame.bottom() - shareOf(bars, value) * frame.height(); };
    for (size_t column = 0; column < columns; ++column) {
        const std::span own(bars.values.data() + first + column * count / columns,
                            bars.values.data() + first + (column + 1) * count / columns);
        const auto [least, most] = std::ranges::minmax(own);
        const float mean = std::accumulate(own.begin(), own.end(), 0.0F) / static_cast<float>(own.size());
        for (const auto& [value, strength] :
             {std::pair(least, 0.25), std::pair(most, 0.25), std::pair(mean, 1.0)})
            painter.fillRect(QRectF(frame.left() + static_cast<double>(column) * pitch, y(0),
                                    pitch > 3 ? pitch - 1 : pitch, y(value) - y(0))
                                 .normalized(),
                             theme.mixed(colourOf(bars, value, theme), strength));
    }
}

} // namespace

void paintFeatureBars(QPainter& painter, const QRectF& frame, const FeatureBars& bars, const Theme& theme,
                      const QRectF& visible) {
    painter.save();
    painter.fillRect(frame, theme.background);
    const QRectF inside = frame.adjusted(3, 3, -3, -3);
    if (bars.names.isEmpty())
        paintStanding(painter, inside, bars, theme, visible);
    else
        paintLevel(painter, inside, bars, theme);
    painter.restore();
}

QImage samplePicture(const Image& sample, bool asFeatures) {
    if (!asFeatures)
        return toPicture(sample);
    QImage picture(72, 72, QImage::Format_RGB32);
    QPainter painter(&picture);
    const auto [least, most] = std::ranges::minmax(sample.pixels);
    paintFeatureBars(painter, picture.rect(),
                     {{}, sample.pixels, std::min(least, 0.0F), std::max(most, 0.0F)},
                     {QColor(0xe8, 0xec, 0xf0)});
    return picture;
}

} // namespace jostle
