#pragma once

#include "document/document.h"

class QComboBox;
class QGridLayout;
class QLineEdit;

namespace jostle {

class Banners;
class ScaleSlider;

/// The attack with its ε, in the first six columns of a new row of a grid.
class AttackControls : public QObject {
    Q_OBJECT

public:
    AttackControls(Document& document, Banners& banners, QGridLayout* grid, int row);

    /// From a plot: a measured value is taken as it is, and any other is rounded as the slider would.
    void pickEps(double eps);

private:
    void setEps(double eps);
    void enterEps(const QString& text);
    bool isInLevels() const;
    void refresh();

    Document& document_;
    Banners& banners_;
    QComboBox* attack_;
    QComboBox* norm_;
    ScaleSlider* slider_;
    QLineEdit* field_;
};

} // namespace jostle
