#pragma once

#include "document/document.h"

class QComboBox;
class QGridLayout;
class QHBoxLayout;
class QLineEdit;

namespace jostle {

class CorruptionControls;
class Messages;
class ScaleSlider;

/// Switches the controls to a chart's attack if that is in another norm, so that the chart's ε means the same
/// on the slider. A chart that comes from a file can differ from the controls in this way.
void useNorm(Document& document, const AttackChoice& attack);

/// The attack with its ε, in the first six columns of a new row of a grid.
class AttackControls : public QObject {
    Q_OBJECT

public:
    enum class Offer { Attacks, AttacksAndCorruptions };

    AttackControls(Document& document, Messages& messages, QGridLayout* grid, int row,
                   Offer offer = Offer::Attacks);

    /// Puts a further control between the norm and the slider.
    void addBesideAttack(QWidget* control);

    ScaleSlider& slider() const { return *slider_; }

    /// Takes a point from a chart of `attack`. A measured value is taken as it is, and any other is rounded
    /// as the slider would.
    void pickEps(const AttackChoice& attack, double eps);

private:
    /// Rounds an ε from the slider or a plot to one that reads well in the present norm.
    double rounded(double eps) const;
    void chooseNorm(const Norm* norm);
    void choose(const QString& name);
    void setEps(double eps);
    void enterEps(const QString& text);
    bool isInLevels() const;
    void refresh();

    Document& document_;
    Messages& messages_;
    QComboBox* attack_;
    QComboBox* norm_;
    QHBoxLayout* besideAttack_;
    ScaleSlider* slider_;
    QLineEdit* field_;
    std::vector<QWidget*> cells_; ///< A corruption's controls take the place of these.
    CorruptionControls* corruptions_ = nullptr;
};

} // namespace jostle
