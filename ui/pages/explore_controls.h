#pragma once

#include "document/document.h"

#include <QWidget>

class QComboBox;
class QGridLayout;
class QLineEdit;

namespace jostle {

class Banners;
class ScaleSlider;

/// The two rows of Explore: the attack with its ε, and the noise with its level.
class ExploreControls : public QWidget {
    Q_OBJECT

public:
    ExploreControls(Document& document, Banners& banners);

    /// From a plot: a measured value is taken as it is, and any other is rounded as the slider would.
    void pickEps(double eps);
    void pickLevel(double level);

    bool isDragging() const;

private:
    void addAttackRow(QGridLayout* grid);
    void addNoiseRow(QGridLayout* grid);
    void setEps(double eps);
    void setLevel(double level);
    void enterEps(const QString& text);
    void enterLevel(const QString& text);
    void refresh();

    Document& document_;
    Banners& banners_;
    QComboBox* attack_ = nullptr;
    QComboBox* norm_ = nullptr;
    ScaleSlider* epsSlider_ = nullptr;
    QLineEdit* epsField_ = nullptr;
    QComboBox* noise_ = nullptr;
    ScaleSlider* levelSlider_ = nullptr;
    QLineEdit* levelField_ = nullptr;
    QWidget* redraw_ = nullptr;
};

} // namespace jostle
