#pragma once

#include "document/document.h"

class QComboBox;
class QGridLayout;
class QLabel;
class QLineEdit;
class QPushButton;

namespace jostle {

class Banners;
class ScaleSlider;

/// The weight noise with its level and Redraw, in a row of a grid.
class NoiseControls : public QObject {
    Q_OBJECT

public:
    NoiseControls(Document& document, Banners& banners, QGridLayout* grid, int row);

    /// From a plot: a measured value is taken as it is, and any other is rounded as the slider would.
    void pickLevel(double level);

private:
    void setLevel(double level);
    void enterLevel(const QString& text);
    void refresh();

    Document& document_;
    Banners& banners_;
    QComboBox* noise_;
    QLabel* symbol_;
    ScaleSlider* slider_;
    QLineEdit* field_;
    QPushButton* redraw_;
};

} // namespace jostle
