#pragma once

#include "figures/theme.h"

#include <QRectF>
#include <QSize>
#include <QStringList>

#include <functional>
#include <optional>
#include <string>

class QImage;
class QPainter;

namespace jostle {

/// A drawing on white that can go to any kind of file, from any thread.
struct Figure {
    QSize size;
    std::function<void(QPainter&)> paint;
    /// A figure that rests on other data than the open study's lists its guesses here.
    std::optional<QString> ownGuesses;
    QStringList pinGuesses;
};

/// At the top left of a plot's frame. `margin` is room to leave at the right of the title.
void paintTitles(QPainter& painter, const QRectF& frame, const QString& title, const QString& subtitle,
                 const Theme& theme, double margin = 0);

/// Writes a line of text that reads upwards, in the middle of `place`.
void paintUpright(QPainter& painter, const QRectF& place, const QString& text);

/// Adds lines of small text under the figure. An empty text adds nothing.
Figure withFootnote(const Figure& figure, const QString& text);

/// At twice the figure's size.
QImage render(const Figure& figure);

/// Refuses a name that doesn't end in .png, .svg or .pdf.
void checkFigurePath(const std::string& path);

void saveFigure(const Figure& figure, const std::string& path);

} // namespace jostle
