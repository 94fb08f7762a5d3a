#include "figures/feature_bars.h"

#include "figures/pictures.h"

#include <QPainter>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace jostle {
namespace {

constexpr double featureMargin = 3;

double featurePitch(const QFont& font) {
    return std::ceil(1.15 * QFontMetricsF(font).height());
}

double shareBetween(float low, float high, float value) {
    return high > low ? (static_cast<double>(value) - low) / (static_cast<double>(high) - low) : 0.5;
}

/// Returns how many columns of bars have room for their names and numbers.
size_t featureColumnsIn(const FeatureBars& bars, double width, const QFont& font) {
    const QFontMetricsF metrics(font);
    const QString& longest = *std::ranges::max_element(bars.names, {}, &QString::size);
    const double needed = metrics.horizontalAdvance(longest + "  −0.000000") + metrics.height();
    return static_cast<size_t>(std::max(1.0, width / needed));
}

void paintFeatureBar(QPainter& painter, const QRectF& row, const FeatureBars& bars, size_t feature,
                     const Theme& theme) {
    const float value = bars.values[feature];
    const double zero = shareBetween(bars.low, bars.high, 0) * row.width();
    const double end = shareBetween(bars.low, bars.high, value) * row.width();
    painter.fillRect(row, theme.mixed(theme.text, 0.04));
    painter.fillRect(QRectF(row.left() + zero, row.top(), end - zero, row.height()).normalized(),
                     theme.mixed(bars.areChanges && value > 0 ? theme.bad() : theme.good(), 0.35));
    const QFontMetricsF metrics(painter.font());
    const QString number = bars.areChanges ? formatFeatureChange(value) : formatFeature(value);
    const QRectF inside = row.adjusted(4, 0, -4, 0);
    painter.setPen(theme.text);
    painter.drawText(inside, Qt::AlignVCenter | Qt::AlignRight | Qt::TextDontClip, number);
    painter.drawText(inside, Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip,
                     metrics.elidedText(bars.names[static_cast<qsizetype>(feature)], Qt::ElideMiddle,
                                        inside.width() - metrics.horizontalAdvance(number) - 6));
}

/// Where there are more features than pixels, a bar is the mean of its own, over their pale range.
void paintUprightFeatures(QPainter& painter, const QRectF& frame, const std::vector<float>& values,
                          const Theme& theme) {
    const float low = std::min(std::ranges::min(values), 0.0F);
    const float high = std::max(std::ranges::max(values), 0.0F);
    const size_t count = values.size();
    const size_t columns = std::clamp<size_t>(static_cast<size_t>(frame.width()), 1, count);
    const double pitch = frame.width() / static_cast<double>(columns);
    const auto y = [&](float value) {
        return frame.bottom() - shareBetween(low, high, value) * frame.height();
    };
    for (size_t column = 0; column < columns; ++column) {
        const std::span own(values.data() + column * count / columns,
                            values.data() + (column + 1) * count / columns);
        const auto [least, most] = std::ranges::minmax(own);
        const float mean = std::accumulate(own.begin(), own.end(), 0.0F) / static_cast<float>(own.size());
        for (const auto& [value, strength] :
             {std::pair(least, 0.25), std::pair(most, 0.25), std::pair(mean, 1.0)})
            painter.fillRect(QRectF(frame.left() + static_cast<double>(column) * pitch, y(0),
                                    pitch > 3 ? pitch - 1 : pitch, y(value) - y(0))
                                 .normalized(),
                             theme.mixed(theme.good(), strength));
    }
}

} // namespace

QString formatFeature(float value) {
    // Six digits would write a whole number such as an income with an exponent.
    const int digits = std::abs(value) >= 1e5F ? 8 : 6;
    return QString::number(value + 0.0F, 'g', digits);
}

QString formatFeatureChange(float change) {
    const int digits = std::abs(change) >= 999 ? 6 : 3;
    return (change > 0 ? "+" : "") + QString::number(change + 0.0F, 'g', digits);
}

std::vector<size_t> mostChangedFirst(const std::vector<float>& changes) {
    float largest = 0;
    for (const float change : changes)
        largest = std::max(largest, std::abs(change));
    // An L∞ attack moves most features equally far, and rounding must not shuffle those.
    const auto percentOfLargest = [&](size_t feature) {
        const float share = std::abs(changes[feature]) / largest;
        return std::isfinite(share) ? std::round(100 * share) : 0;
    };
    std::vector<size_t> order(changes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), percentOfLargest);
    return order;
}

double featureBarsHeight(const FeatureBars& bars, double width, const QFont& font) {
    const size_t columns = featureColumnsIn(bars, width, font);
    const size_t lines = (bars.values.size() + columns - 1) / columns;
    return static_cast<double>(lines) * featurePitch(font) + 2 * featureMargin;
}

FeatureGrid featureGridOf(const FeatureBars& bars, const QSizeF& frame, const QFont& font) {
    const size_t count = bars.values.size();
    const auto lines =
        static_cast<size_t>(std::max(1.0, (frame.height() - 2 * featureMargin) / featurePitch(font)));
    const size_t columns = std::min(featureColumnsIn(bars, frame.width(), font), (count + lines - 1) / lines);
    if (columns * lines >= count)
        return {columns, (count + columns - 1) / columns, true};
    // The last line says which features are shown.
    return {columns, std::max<size_t>(lines - 1, 1), false};
}

void paintFeatureBars(QPainter& painter, const QRectF& frame, const FeatureBars& bars, const Theme& theme,
                      size_t skipped) {
    painter.save();
    painter.setClipRect(frame, Qt::IntersectClip);
    painter.fillRect(frame, theme.background);
    const QRectF inside = frame.adjusted(featureMargin, featureMargin, -featureMargin, -featureMargin);
    const FeatureGrid grid = featureGridOf(bars, frame.size(), painter.font());
    const size_t count = std::min(grid.size(), bars.values.size());
    const size_t first = std::min(skipped, bars.values.size() - count);
    const double pitch = featurePitch(painter.font());
    const double gap = 2 * featureMargin;
    const double stride = (inside.width() + gap) / static_cast<double>(grid.columns);
    for (size_t place = 0; place < count; ++place) {
        const size_t column = place / grid.lines;
        const size_t line = place % grid.lines;
        const QRectF row(inside.left() + static_cast<double>(column) * stride,
                         inside.top() + static_cast<double>(line) * pitch + 1, stride - gap, pitch - 2);
        paintFeatureBar(painter, row, bars, grid.holdsAll ? place : bars.mostChanged[first + place], theme);
    }
    if (!grid.holdsAll) {
        const QString note = QString("%1–%2 of %3, most changed first")
                                 .arg(first + 1)
                                 .arg(first + count)
                                 .arg(bars.values.size());
        painter.setPen(theme.muted());
        painter.drawText(inside.adjusted(0, static_cast<double>(grid.lines) * pitch, 0, 0),
                         Qt::AlignHCenter | Qt::AlignTop,
                         QFontMetricsF(painter.font()).elidedText(note, Qt::ElideRight, inside.width()));
    }
    painter.restore();
}

QImage samplePicture(const Image& sample, bool asFeatures) {
    if (!asFeatures)
        return toPicture(sample);
    const Theme theme{QColor(0xe8, 0xec, 0xf0)};
    QImage picture(72, 72, QImage::Format_RGB32);
    picture.fill(theme.background);
    QPainter painter(&picture);
    paintUprightFeatures(painter, picture.rect().adjusted(3, 3, -3, -3), sample.pixels, theme);
    return picture;
}

} // namespace jostle
