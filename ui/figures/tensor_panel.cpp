#include "figures/tensor_panel.h"

#include "experiments/common/scales.h"
#include "figures/colour_maps.h"
#include "figures/pictures.h"
#include "figures/sweep_axes.h"
#include "io/text.h"
#include "ops/roles.h"

#include <QPainter>
#include <algorithm>

namespace jostle {
namespace {

constexpr int64_t mostPixels = 256;

/// For each pixel of the picture, the weight that it shows, or −1.
struct Arrangement {
    int64_t height = 0;
    int64_t width = 0;
    std::vector<int64_t> weights;
    QString note;
};

/// A convolution's kernel as filters × inputs × rows × columns, in whichever order its file keeps those.
struct KernelAxes {
    Shape shape;
    Shape strides;
};

KernelAxes kernelAxesOf(const Shape& stored, size_t filterAxis) {
    // TensorFlow and Keras keep the rows and columns first.
    std::array<size_t, 4> order{0, 1, 2, 3};
    if (filterAxis >= 2)
        order = {filterAxis, 5 - filterAxis, 0, 1};
    const Shape strides = rowMajorStrides(stored);
    KernelAxes axes;
    for (const size_t axis : order) {
        axes.shape.push_back(stored[axis]);
        axes.strides.push_back(strides[axis]);
    }
    return axes;
}

Arrangement filterGrid(const KernelAxes& kernel) {
    const Shape& shape = kernel.shape;
    const Shape& strides = kernel.strides;
    const int64_t rows = shape[2];
    const int64_t columns = shape[3];
    // With few inputs, each filter's tiles stand side by side and the filters wrap. Else a row is a filter.
    const int64_t most = std::max<int64_t>(96 / (std::max(rows, columns) + 1), 1);
    const int64_t inputs = std::min(shape[1], most);
    const int64_t side =
        std::llround(std::ceil(std::sqrt(static_cast<double>(shape[0]) / static_cast<double>(inputs))));
    const int64_t filtersAcross = std::clamp<int64_t>(side, 1, std::max<int64_t>(most / inputs, 1));
    const int64_t down = std::min((shape[0] + filtersAcross - 1) / filtersAcross, most);
    const int64_t filters = std::min(shape[0], down * filtersAcross);

    Arrangement grid{down * (rows + 1) - 1, filtersAcross * inputs * (columns + 1) - 1};
    grid.weights.assign(static_cast<size_t>(grid.height * grid.width), -1);
    for (int64_t tile = 0; tile < filters * inputs; ++tile) {
        const int64_t top = tile / (filtersAcross * inputs) * (rows + 1);
        const int64_t left = tile % (filtersAcross * inputs) * (columns + 1);
        for (int64_t at = 0; at < rows * columns; ++at)
            grid.weights[static_cast<size_t>((top + at / columns) * grid.width + left + at % columns)] =
                tile / inputs * strides[0] + tile % inputs * strides[1] + at / columns * strides[2] +
                at % columns * strides[3];
    }
    if (filters < shape[0] || inputs < shape[1])
        grid.note = QString("the first %1 filters and %2 inputs").arg(filters).arg(inputs);
    return grid;
}

Arrangement matrix(const Shape& shape, size_t filterAxis) {
    const int64_t count = elementCount(shape);
    const bool flat = std::ranges::count_if(shape, [](int64_t extent) { return extent > 1; }) < 2;
    const int64_t columns =
        flat ? std::llround(std::ceil(std::sqrt(static_cast<double>(count)))) : count / shape[filterAxis];
    const int64_t rows = (count + columns - 1) / columns;
    const int64_t inner = flat ? columns : rowMajorStrides(shape)[filterAxis];
    Arrangement grid{std::min(rows, mostPixels), std::min(columns, mostPixels)};
    for (int64_t y = 0; y < grid.height; ++y) {
        for (int64_t x = 0; x < grid.width; ++x) {
            const int64_t row = y * rows / grid.height;
            const int64_t column = x * columns / grid.width;
            const int64_t index = (column / inner * rows + row) * inner + column % inner;
            grid.weights.push_back(index < count ? index : -1);
        }
    }
    if (grid.height < rows || grid.width < columns)
        grid.note = "an even sample";
    return grid;
}

/// Up to where all but a two-hundredth of the values lie, so that one outlier doesn't bleach the rest.
float colourReach(const std::vector<float>& values) {
    std::vector<float> magnitudes{0};
    for (const float value : values)
        if (std::isfinite(value) && value != 0)
            magnitudes.push_back(std::abs(value));
    const auto top = magnitudes.end() - 1 - std::ssize(magnitudes) / 200;
    std::ranges::nth_element(magnitudes, top);
    return *top;
}

QImage pictureOf(const Arrangement& grid, const std::vector<float>& values, float reach) {
    QImage picture = mapPicture({{grid.height, grid.width}, values}, -std::max(reach, 1e-30F),
                                std::max(reach, 1e-30F), divergingColour)
                         .convertToFormat(QImage::Format_ARGB32);
    auto* pixels = reinterpret_cast<QRgb*>(picture.bits());
    for (size_t i = 0; i < values.size(); ++i)
        if (grid.weights[i] < 0 || !std::isfinite(values[i]))
            pixels[i] = grid.weights[i] < 0 ? 0 : qRgb(0, 0, 0);
    return picture;
}

void paintHistogram(QPainter& painter, const QRectF& frame, const Histogram& histogram, const Theme& theme) {
    const double line = QFontMetricsF(painter.font()).height();
    const QRectF area = frame.adjusted(1.3 * line, 0, 0, -2.2 * line);
    const QRectF ticks(area.bottomLeft(), QSizeF(area.width(), 1.2 * line));
    const QRectF names = ticks.translated(0, line);
    const auto bins = static_cast<double>(histogram.before.size());
    // The spike that pruning or rounding makes may run off the top.
    const auto before = static_cast<double>(std::ranges::max(histogram.before));
    const double top = std::clamp<double>(static_cast<double>(std::ranges::max(histogram.after)),
                                          std::max(before, 1.0), 2 * std::max(before, 1.0));
    const auto outline = [&](const std::vector<size_t>& counts) {
        QPolygonF points({area.bottomLeft()});
        for (double bin = 0; const size_t count : counts) {
            const double y = area.bottom() - std::min(static_cast<double>(count) / top, 1.0) * area.height();
            points << QPointF(area.left() + bin / bins * area.width(), y)
                   << QPointF(area.left() + (bin + 1) / bins * area.width(), y);
            ++bin;
        }
        return points << area.bottomRight();
    };
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.mixed(theme.good(), 0.45));
    painter.drawPolygon(outline(histogram.before));
    const bool changed = histogram.after != histogram.before;
    painter.setPen(QPen(theme.bad(), 1.5));
    if (changed) {
        painter.drawPolyline(outline(histogram.after));
        painter.drawText(names, Qt::AlignBottom | Qt::AlignRight, "— after");
        painter.setPen(theme.good());
        painter.drawText(names.adjusted(0, 0, -4.5 * line, 0), Qt::AlignBottom | Qt::AlignRight, "■ before");
    }
    painter.setPen(theme.muted());
    painter.drawLine(area.bottomLeft(), area.bottomRight());
    paintUpright(painter, {frame.topLeft(), QSizeF(line, area.height())}, "Count");
    painter.drawText(names, Qt::AlignBottom | (area.width() > 22 * line ? Qt::AlignHCenter : Qt::AlignLeft),
                     "Weight");
    painter.drawText(ticks, Qt::AlignBottom, QString::number(histogram.low, 'g', 3));
    painter.drawText(ticks, Qt::AlignBottom | Qt::AlignRight, QString::number(histogram.high, 'g', 3));
    if (const double zero = -histogram.low / (histogram.high - histogram.low); zero > 0.12 && zero < 0.88)
        painter.drawText(ticks.translated((zero - 0.5) * ticks.width(), 0),
                         Qt::AlignBottom | Qt::AlignHCenter, "0");
}

} // namespace

TensorPanel makeTensorPanel(const Network& network, size_t index, const TensorPtr& after) {
    const WeightInfo& info = network.graph().weights[index];
    const auto bins =
        static_cast<size_t>(std::clamp(2 * std::sqrt(static_cast<double>(after->values.size())), 9.0, 81.0)) |
        1;
    const TensorPtr& before = network.weights()[index];
    const size_t filterAxis = filterAxisOf(network.graph(), index);
    const bool isConvolution = info.role == Role::Kernel && info.shape.size() == 4;
    const KernelAxes kernel = isConvolution ? kernelAxesOf(info.shape, filterAxis) : KernelAxes();
    const bool hasFilters = isConvolution && kernel.shape[2] * kernel.shape[3] > 1;
    const Arrangement grid = hasFilters ? filterGrid(kernel) : matrix(info.shape, filterAxis);

    std::array<std::vector<float>, 3> shown;
    for (const int64_t weight : grid.weights) {
        const auto at = static_cast<size_t>(weight);
        shown[0].push_back(weight < 0 ? 0 : before->values[at]);
        shown[2].push_back(weight < 0 ? 0 : after->values[at]);
        shown[1].push_back(shown[2].back() - shown[0].back());
    }
    const float reach = colourReach(shown[0]);
    const float changeReach = colourReach(shown[1]);
    const auto range = [](float value) {
        return value > 0 ? QString(", ±%1").arg(value, 0, 'g', 2) : QString();
    };
    QString subtitle = qt(fmt::format("{} {}. ", describe(info.shape), nameOf(info.role))) +
                       describeChange(measureChange({before}, {after})).remove(" in 1 tensor");
    if (!grid.note.isEmpty())
        subtitle += " The pictures show " + grid.note + '.';
    subtitle += " Blue is below 0, and orange above.";
    return {qt(info.name),
            subtitle,
            before,
            after,
            histogramOf(*before, *after, bins),
            {pictureOf(grid, shown[0], reach), pictureOf(grid, shown[1], changeReach),
             pictureOf(grid, shown[2], reach)},
            {"Before" + range(reach), "Change" + range(changeReach), "After" + range(reach)},
            filterAxis,
            inputAxisOf(network.graph(), index)};
}

void paintTensorPanel(QPainter& painter, const QRectF& frame, const TensorPanel& panel, const Theme& theme,
                      double titleMargin) {
    painter.save();
    paintTitles(painter, frame, panel.title, panel.subtitle, theme, titleMargin);
    painter.setFont(scaledFont(painter.font(), 0.9));
    const double line = QFontMetricsF(painter.font()).height();
    const QRectF body = frame.adjusted(0.8 * line, 3.4 * line, -0.8 * line, -0.4 * line);
    const double width = (body.width() - 2 * line) / 3;
    const double height = std::min(width, 0.6 * body.height() - 1.2 * line);
    for (size_t i = 0; i < 3 && height > 0; ++i) {
        const QRectF place(body.left() + static_cast<double>(i) * (width + line), body.top() + 1.2 * line,
                           width, height);
        const QSizeF shape = panel.pictures[i].size();
        // Filters keep their shape; a matrix that is too thin to see is stretched.
        const bool thin = std::max(shape.width() / shape.height(), shape.height() / shape.width()) > 2.5;
        const QRectF target = thin ? place : fitInside(shape, place);
        painter.fillRect(target.adjusted(-1, -1, 1, 1), theme.mixed(theme.text, 0.25));
        paintPicture(painter, target, panel.pictures[i]);
        painter.setPen(theme.text);
        painter.drawText(QRectF(place.left(), body.top(), width, line), Qt::AlignCenter, panel.captions[i]);
    }
    paintHistogram(painter, body.adjusted(0, std::max(height, 0.0) + 1.8 * line, 0, 0), panel.histogram,
                   theme);
    painter.restore();
}

Figure figureOf(const TensorPanel& panel) {
    TensorPanel untitled = panel;
    untitled.title.clear();
    untitled.subtitle.clear();
    const auto paint = [untitled](QPainter& painter, const QRectF& frame) {
        // The figure has painted the titles, so the panel's own room for them lies above the frame.
        const double titles = 2.6 * QFontMetricsF(painter.font()).height();
        paintTensorPanel(painter, frame.adjusted(0, -titles, 0, 0), untitled, Theme());
    };
    return {.size = {840, 520}, .paint = paint, .title = panel.title, .subtitle = panel.subtitle};
}

Table valuesTable(const TensorPanel& panel) {
    Table table{{"index", "before", "after"}};
    for (size_t i = 0; i < panel.before->values.size(); ++i)
        table.push_back({std::to_string(i), fmt::format("{}", panel.before->values[i]),
                         fmt::format("{}", panel.after->values[i])});
    return table;
}

} // namespace jostle
