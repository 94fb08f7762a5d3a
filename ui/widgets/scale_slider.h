#pragma once

#include "figures/axis.h"

#include <QSlider>

#include <optional>

namespace jostle {

/// A slider along an `Axis`, with labelled marks. A click jumps to the spot and starts a drag.
class ScaleSlider : public QSlider {
    Q_OBJECT

public:
    explicit ScaleSlider(QWidget* parent = nullptr);

    /// `round` makes a dragged value readable. `mark` is a tick that stands out, or 0.
    void setAxis(Axis axis, std::function<double(double)> round, double mark);
    void showAmount(double amount);
    /// Marks the stretch from 0 that is proven, and the amount from which the image breaks.
    void showLimits(std::optional<double> provenUpTo, std::optional<double> brokenFrom);
    double amountAt(double position) const;

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

Q_SIGNALS:
    void amountMoved(double amount);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QRectF track() const;
    void dragTo(double x);

    Axis axis_;
    std::function<double(double)> round_ = [](double amount) { return amount; };
    double mark_ = 0;
    double amount_ = 0;
    std::optional<double> provenUpTo_;
    std::optional<double> brokenFrom_;
};

} // namespace jostle
