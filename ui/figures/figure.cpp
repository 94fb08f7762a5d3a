#include "figures/figure.h"

#include "core/error.h"
#include "io/files.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace jostle {
namespace {

constexpr int dotsPerInch = 96;

void paintOn(QPaintDevice& device, const Figure& figure) {
    QPainter painter(&device);
    QFont font("DejaVu Sans");
    font.setStyleHint(QFont::SansSerif);
    font.setPixelSize(13);
    font.setHintingPreference(QFont::PreferNoHinting);
    painter.setFont(font);
    painter.fillRect(QRect(QPoint(), figure.size), Qt::white);
    figure.paint(painter);
}

} // namespace

void paintTitles(QPainter& painter, const QRectF& frame, const QString& title, const QString& subtitle,
                 const Theme& theme, double margin) {
    painter.save();
    const QFont small = scaledFont(painter.font(), 0.9);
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
    // The size is needed before there is a font to measure with, so it allows for wide letters.
    constexpr int margin = 12;
    constexpr int letterWidth = 7;
    constexpr int lineHeight = 15;
    const int width = figure.size.width() - 2 * margin;
    const int lines = static_cast<int>(text.size()) * letterWidth / width + 1;
    const QRect frame(margin, figure.size.height(), width, lines * lineHeight);
    return {figure.size + QSize(0, frame.height() + margin / 2), [figure, text, frame](QPainter& painter) {
                painter.save();
                figure.paint(painter);
                painter.restore();
                painter.setFont(scaledFont(painter.font(), 0.85));
                painter.setPen(Qt::darkGray);
                painter.drawText(frame, Qt::TextWordWrap, text);
            }};
}

QImage render(const Figure& figure) {
    constexpr int sharpness = 2;
    QImage image(figure.size * sharpness, QImage::Format_RGB32);
    image.setDevicePixelRatio(sharpness);
    paintOn(image, figure);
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
        svg.setResolution(dotsPerInch);
        svg.setSize(figure.size);
        svg.setViewBox(QRect(QPoint(), figure.size));
        paintOn(svg, figure);
    } else {
        QPdfWriter pdf(&buffer);
        pdf.setCreator("Jostle");
        pdf.setResolution(dotsPerInch);
        pdf.setPageSize(
            QPageSize(QSizeF(figure.size) / dotsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        paintOn(pdf, figure);
    }
    writeFile(path, {buffer.data().constData(), static_cast<size_t>(buffer.size())});
}

} // namespace jostle
