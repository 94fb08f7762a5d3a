#include "figures/change_marks.h"

#include <QPainter>

#include <algorithm>
#include <cmath>

namespace jostle {

ChangeMarks markChanges(const Image& original, const Image& changed) {
    constexpr size_t mostMarks = 300;
    const auto channels = static_cast<size_t>(original.channels);
    const auto width = static_cast<size_t>(original.width);
    const auto changeAt = [&](size_t pixel, size_t channel) {
        const size_t at = pixel * channels + std::min(channel, channels - 1);
        return changed.pixels[at] - original.pixels[at];
    };

    std::vector<std::pair<float, size_t>> sizes;
    for (size_t pixel = 0; pixel * channels < original.pixels.size(); ++pixel) {
        float size = 0;
        for (size_t channel = 0; channel < channels; ++channel)
            size = std::max(size, std::abs(changeAt(pixel, channel)));
        if (size > 0)
            sizes.emplace_back(size, pixel);
    }
    const size_t count = std::min(sizes.size(), mostMarks);
    std::ranges::partial_sort(sizes, sizes.begin() + static_cast<ptrdiff_t>(count), std::greater());

    ChangeMarks result{.size = {static_cast<int>(original.width), static_cast<int>(original.height)}};
    result.marks.reserve(count);
    for (size_t rank = count; rank-- > 0;) {
        const float size = sizes[rank].first;
        const size_t pixel = sizes[rank].second;
        const auto level = [&](size_t channel) { return (1 + changeAt(pixel, channel) / size) / 2; };
        result.marks.push_back({.pixel = {static_cast<int>(pixel % width), static_cast<int>(pixel / width)},
                                .colour = QColor::fromRgbF(level(0), level(1), level(2)),
                                .share = size / sizes.front().first});
    }
    return result;
}

void paintChangeMarks(QPainter& painter, const QRectF& target, const ChangeMarks& marks,
                      const QRectF& visible) {
    constexpr double largeEnough = 6;
    if (marks.marks.empty())
        return;
    const QSizeF pixel(target.width() / visible.width() / marks.size.width(),
                       target.height() / visible.height() / marks.size.height());
    if (pixel.width() >= largeEnough)
        return;
    const QPointF hidden(visible.left() * marks.size.width(), visible.top() * marks.size.height());
    const double largestRadius = std::max(target.width() / 60, largeEnough / 2);
    painter.save();
    painter.setClipRect(target, Qt::IntersectClip);
    painter.setRenderHint(QPainter::Antialiasing);
    for (const ChangeMarks::Mark& mark : marks.marks) {
        const QPointF place = QPointF(mark.pixel) + QPointF(0.5, 0.5) - hidden;
        const double radius = largestRadius * std::lerp(0.3, 1.0, std::sqrt(mark.share));
        // The picture behind is mid-grey in every theme, so a rim of the opposite lightness stands out.
        painter.setPen(QPen(qGray(mark.colour.rgb()) > 127 ? Qt::black : Qt::white, radius / 5));
        painter.setBrush(mark.colour);
        painter.drawEllipse(target.topLeft() + QPointF(place.x() * pixel.width(), place.y() * pixel.height()),
                            radius, radius);
    }
    painter.restore();
}

} // namespace jostle
