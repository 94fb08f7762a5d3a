#pragma once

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

/// At twice the figure's size.
QImage render(const Figure& figure);

/// Refuses a name that doesn't end in .png, .svg or .pdf.
void checkFigurePath(const std::string& path);

void saveFigure(const Figure& figure, const std::string& path);

} // namespace jostle
