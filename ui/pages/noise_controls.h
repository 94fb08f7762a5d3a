#pragma once

#include "document/document.h"

class QComboBox;
class QGridLayout;
class QLabel;
class QLineEdit;
class QPushButton;

namespace jostle {

class Messages;
class ScaleSlider;

/// Switches the controls to a chart's noise if that is another, so that the chart's level means the same on
/// the slider. A chart that comes from a file can differ from the controls in this way.
void useNoise(Document& document, const NoiseChoice& noise);

/// The weight noise with its level and Redraw, in a row of a grid.
class NoiseControls : public QObject {
    Q_OBJECT

public:
    NoiseControls(Document& document, Messages& messages, QGridLayout* grid, int row);

    /// Takes a point from a chart of `noise`. A measured value is taken as it is, and any other is rounded as
    /// the slider would.
    void pickLevel(const NoiseChoice& noise, double level);

private:
    void setLevel(double level);
    void enterLevel(const QString& text);
    void refresh();

    Document& document_;
    Messages& messages_;
    QComboBox* noise_;
    QLabel* tensors_;
    QLabel* symbol_;
    ScaleSlider* slider_;
    QLineEdit* field_;
    QPushButton* redraw_;
};

} // namespace jostle
