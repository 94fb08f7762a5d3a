#include "figures/figure.h"

#include "core/error.h"
#include "io/files.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <cmath>

namespace jostle {
namespace {

constexpr double titleMargin = 7;
constexpr double subtitleSize = 0.9;

void paintOn(QPaintDevice& device, const Figure& figure, double scale) {
    QPainter painter(&device);
    painter.scale(scale, scale);
    painter.setFont(figure.paper.font());
    const QRectF frame(QPointF(), figure.size);
    painter.fillRect(frame, Qt::white);
    paintFigure(painter, frame, figure);
}

double wrappedHeight(const QFont& font, double width, const QString& text) {
    if (text.isEmpty())
        return 0;
    return QFontMetricsF(font)
               .boundingRect({0, 0, width - 2 * titleMargin, 0}, Qt::TextWordWrap, text)
               .height() +
           2;
}

/// Returns the frame that is left below the text.
QRectF paintWrapped(QPainter& painter, const QRectF& frame, const QString& text) {
    painter.drawText(frame.adjusted(titleMargin, 0, -titleMargin, 0), Qt::TextWordWrap | Qt::TextDontClip,
                     text);
    return frame.adjusted(0, wrappedHeight(painter.font(), frame.width(), text), 0, 0);
}

} // namespace

QFont Paper::font() const {
    QFont font(family);
    font.setStyleHint(QFont::SansSerif);
    font.setPixelSize(fontUnits);
    font.setHintingPreference(QFont::PreferNoHinting);
    return font;
}

double wrappedTitlesHeight(const QFont& font, double width, const QString& title, const QString& subtitle) {
    const double height = wrappedHeight(boldFont(font), width, title) +
                          wrappedHeight(scaledFont(font, subtitleSize), width, subtitle);
    return height > 0 ? titleMargin + height : 0;
}

void paintWrappedTitles(QPainter& painter, const QRectF& frame, const QString& title,
                        const QString& subtitle) {
    const QFont font = painter.font();
    painter.save();
    painter.setFont(boldFont(font));
    painter.setPen(Theme().text);
    const QRectF rest = paintWrapped(painter, frame.adjusted(0, titleMargin, 0, 0), title);
    painter.setFont(scaledFont(font, subtitleSize));
    painter.setPen(Theme().muted());
    paintWrapped(painter, rest, subtitle);
    painter.restore();
}

void paintFigure(QPainter& painter, const QRectF& frame, const Figure& figure) {
    paintWrappedTitles(painter, frame, figure.title, figure.subtitle);
    const double titles = wrappedTitlesHeight(painter.font(), frame.width(), figure.title, figure.subtitle);
    painter.save();
    figure.paint(painter, frame.adjusted(0, titles, 0, 0));
    painter.restore();
}

void paintTitles(QPainter& painter, const QRectF& frame, const QString& title, const QString& subtitle,
                 const Theme& theme, double margin) {
    painter.save();
    const QFont small = scaledFont(painter.font(), subtitleSize);
    const double line = QFontMetricsF(small).height();
    const QRectF row(frame.left() + 0.8 * line, frame.top() + 0.5 * line, frame.width() - 1.6 * line,
                     1.3 * line);
    painter.setFont(boldFont(painter.font()));
    painter.setPen(theme.text);
    painter.drawText(row, Qt::AlignVCenter,
                     QFontMetricsF(painter.font()).elidedText(title, Qt::ElideRight, row.width() - margin));
    painter.setFont(small);
    painter.setPen(theme.muted());
    painter.drawText(row.translated(0, 1.25 * line), Qt::AlignVCenter,
                     QFontMetricsF(small).elidedText(subtitle, Qt::ElideRight, row.width()));
    painter.restore();
}

void paintUpright(QPainter& painter, const QRectF& place, const QString& text) {
    painter.save();
    painter.translate(place.bottomLeft());
    painter.rotate(-90);
    painter.drawText(QRectF(QPointF(), place.size().transposed()), Qt::AlignCenter | Qt::TextDontClip,
                     QFontMetricsF(painter.font()).elidedText(text, Qt::ElideRight, place.height()));
    painter.restore();
}

Figure withFootnote(const Figure& figure, const QString& text) {
    if (text.isEmpty())
        return figure;
    Figure noted = figure;
    if (!figure.paper.hasFixedHeight) {
        // The size is needed before there is a font to measure with, so it allows for wide letters.
        constexpr double letterWidth = 7;
        constexpr double lineHeight = 15;
        const double width = figure.size.width() - 24;
        noted.size.rheight() +=
            lineHeight * std::floor(static_cast<double>(text.size()) * letterWidth / width + 1) + 6;
    }
    noted.paint = [paint = figure.paint, text](QPainter& painter, const QRectF& frame) {
        const QFont small = scaledFont(painter.font(), 0.85);
        const double top = frame.bottom() - wrappedHeight(small, frame.width(), text) - 3;
        painter.save();
        paint(painter, {frame.topLeft(), QPointF(frame.right(), top)});
        painter.restore();
        painter.setFont(small);
        painter.setPen(Theme().muted());
        paintWrapped(painter, {QPointF(frame.left(), top), frame.bottomRight()}, text);
    };
    return noted;
}

Figure stacked(const std::vector<Figure>& figures) {
    Figure all{.size = {1, 0}, .paper = figures.front().paper};
    const double scale = all.paper.scale;
    for (const Figure& figure : figures) {
        const QSizeF size = figure.size * figure.paper.scale / scale;
        all.size = {std::max(all.size.width(), size.width()), all.size.height() + size.height()};
    }
    all.paint = [figures, scale, height = all.size.height()](QPainter& painter, const QRectF& frame) {
        painter.translate(frame.topLeft());
        for (const Figure& figure : figures) {
            const double own = figure.paper.scale / scale;
            const QRectF place(0, 0, figure.size.width(), figure.size.height() * frame.height() / height);
            painter.save();
            painter.scale(own, own);
            painter.setFont(figure.paper.font());
            paintFigure(painter, place, figure);
            painter.restore();
            painter.translate(0, place.height() * own);
        }
    };
    return all;
}

QSize pixelsOf(const Figure& figure) {
    constexpr double mostPixels = 2e8;
    const QSizeF pixels = figure.inches() * figure.paper.dpi;
    if (pixels.width() * pixels.height() > mostPixels)
        refuse("A picture of {:.0f} × {:.0f} pixels is too large. Lower its dpi, or save it as PDF or SVG.",
               pixels.width(), pixels.height());
    return pixels.toSize();
}

QImage render(const Figure& figure) {
    QImage image(pixelsOf(figure), QImage::Format_RGB32);
    if (image.isNull())
        throw std::bad_alloc();
    image.fill(Qt::white);
    const double pixelsPerUnit = figure.paper.dpi * figure.paper.scale / Paper::unitsPerInch;
    // Qt ignores a ratio below 1.
    image.setDevicePixelRatio(std::max(pixelsPerUnit, 1.0));
    paintOn(image, figure, std::min(pixelsPerUnit, 1.0));
    const int dotsPerMetre = qRound(figure.paper.dpi / 0.0254);
    image.setDotsPerMeterX(dotsPerMetre);
    image.setDotsPerMeterY(dotsPerMetre);
    return image;
}

void checkFigurePath(const std::string& path) {
    if (const std::string extension = fileExtension(path);
        extension != ".png" && extension != ".svg" && extension != ".pdf")
        refuse("Can't write {}: a figure is saved as .png, .svg or .pdf.", fileName(path));
}

void saveFigure(const Figure& figure, const std::string& path) {
    checkFigurePath(path);
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (fileExtension(path) == ".png") {
        render(figure).save(&buffer, "PNG");
    } else if (fileExtension(path) == ".svg") {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setTitle("Jostle figure");
        // Qt takes the size in whole dots, so these are made small.
        constexpr int dotsPerInch = 2400;
        svg.setResolution(dotsPerInch);
        svg.setSize((figure.inches() * dotsPerInch).toSize());
        svg.setViewBox(QRectF(QPointF(), figure.size));
        paintOn(svg, figure, 1);
    } else {
        QPdfWriter pdf(&buffer);
        pdf.setCreator("Jostle");
        pdf.setResolution(static_cast<int>(Paper::unitsPerInch));
        pdf.setPageSize(QPageSize(figure.inches(), QPageSize::Inch, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        paintOn(pdf, figure, figure.paper.scale);
    }
    writeFile(path, {buffer.data().constData(), static_cast<size_t>(buffer.size())});
}

} // namespace jostle
