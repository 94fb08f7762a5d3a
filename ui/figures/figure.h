#pragma once

#include "figures/theme.h"

#include <QRectF>
#include <QSize>

#include <functional>
#include <string>

class QImage;
class QPainter;

namespace jostle {

/// A drawing on white that can go to any kind of file, from any thread.
struct Figure {
    QSize size;
    std::function<void(QPainter&)> paint;
};

/// At the top left of a plot's frame. `margin` is room to leave at the right of the title.
void paintTitles(QPainter& painter, const QRectF& frame, const QString& title, const QString& subtitle,
                 const Theme& theme, double margin = 0);

/// Adds lines of small text under the figure. An empty text adds nothing.
Figure withFootnote(const Figure& figure, const QString& text);

/// At twice the figure's size.
QImage render(const Figure& figure);

/// Refuses a name that doesn't end in .png, .svg or .pdf.
void checkFigurePath(const std::string& path);

void saveFigure(const Figure& figure, const std::string& path);

} // namespace jostle
