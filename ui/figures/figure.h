#pragma once

#include "figures/theme.h"

#include <QRectF>
#include <QStringList>

#include <functional>
#include <optional>
#include <string>

class QImage;
class QPainter;

namespace jostle {

/// How a figure's units become lengths in a file.
struct Paper {
    static constexpr double unitsPerInch = 96;
    /// A figure is painted with a font of this many units. The labels of plots and maps have `labelUnits`.
    static constexpr int fontUnits = 13;
    static constexpr int labelUnits = 12;

    QString family = "DejaVu Sans";
    /// This enlarges all that is drawn, so that lines and markers keep their proportion to the text.
    double scale = 1;
    double dpi = 192;
    /// Whatever is added to a figure of a fixed height takes its room from the rest.
    bool hasFixedHeight = false;

    QFont font() const;
};

/// A drawing on white that can go to any kind of file, from any thread.
struct Figure {
    QSizeF size;
    /// Paints into the frame, which may have another size than `size`.
    std::function<void(QPainter&, const QRectF& frame)> paint;
    /// These stand above the frame, within `size`.
    QString title;
    QString subtitle;
    /// A figure that rests on other data than the open study's lists its guesses here.
    std::optional<QString> ownGuesses;
    QStringList pinGuesses;
    Paper paper;
    /// The height that the figure needs changes by this share of a change in its width.
    double heightPerWidth = 0;

    QSizeF inches() const { return size * paper.scale / Paper::unitsPerInch; }
};

/// At the top left of a plot's frame on screen. `margin` is room to leave at the right of the title.
void paintTitles(QPainter& painter, const QRectF& frame, const QString& title, const QString& subtitle,
                 const Theme& theme, double margin = 0);

/// In a file, titles are wrapped and never cut, and an empty one takes no room.
double wrappedTitlesHeight(const QFont& font, double width, const QString& title, const QString& subtitle);
void paintWrappedTitles(QPainter& painter, const QRectF& frame, const QString& title,
                        const QString& subtitle);

/// Writes a line of text that reads upwards, in the middle of `place`.
void paintUpright(QPainter& painter, const QRectF& place, const QString& text);

/// Paints the figure with its titles.
void paintFigure(QPainter& painter, const QRectF& frame, const Figure& figure);

/// Adds lines of small text under the figure. An empty text adds nothing.
Figure withFootnote(const Figure& figure, const QString& text);

/// Puts figures one above the other, each with its own font and size.
Figure stacked(const std::vector<Figure>& figures);

/// Refuses a picture that would be too large.
QSize pixelsOf(const Figure& figure);
QImage render(const Figure& figure);

/// Refuses a name that doesn't end in .png, .svg or .pdf.
void checkFigurePath(const std::string& path);

void saveFigure(const Figure& figure, const std::string& path);

} // namespace jostle
