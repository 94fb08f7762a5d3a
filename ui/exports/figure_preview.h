#pragma once

#include "figures/figure.h"

#include <QWidget>

namespace jostle {

/// Shows a figure as large as it fits, as its file will have it.
class FigurePreview : public QWidget {
public:
    FigurePreview();

    void showFigure(Figure figure);
    void setGrey(bool isGrey);
    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Figure figure_;
    bool isGrey_ = false;
};

} // namespace jostle
