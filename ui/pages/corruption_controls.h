#pragma once

#include "document/document.h"

class QCheckBox;
class QComboBox;
class QGridLayout;
class QLineEdit;

namespace jostle {

class Messages;
class ScaleSlider;

/// The corruption with its level. They take the cells of the attack's norm, slider and number in turn with
/// those.
class CorruptionControls : public QObject {
    Q_OBJECT

public:
    CorruptionControls(Document& document, Messages& messages, QGridLayout* grid, int row);

    /// Puts the corruption that was last used on the image's slider, or says why that can't be.
    void turnOn();

private:
    void choose(const Corruption& corruption);
    void enterLevel(const QString& text);
    void refresh();

    Document& document_;
    Messages& messages_;
    CorruptionChoice last_;
    double reach_ = 0; ///< This is the highest level that the corruption has had.
    QComboBox* corruption_;
    QCheckBox* worst_;
    ScaleSlider* slider_;
    QLineEdit* field_;
    std::vector<QWidget*> cells_;
};

/// Takes a point from a curve of corruptions. A measured level is taken as it is, and any other is rounded as
/// the slider would.
void pickCorruptionLevel(Document& document, const CorruptionRequest& request, double level);

} // namespace jostle
