#pragma once

#include "document/document.h"
#include "noise/rules.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace jostle {

class SettingsForm;

/// Asks for the tensors, the noise and the level of one rule. It deletes itself when it closes.
class RuleDialog : public QDialog {
    Q_OBJECT

public:
    /// Changes the document's rule at this place.
    static void change(Document& document, size_t place, QWidget* parent);
    /// Changes the last rule of exactly this pattern, or adds one if there is none.
    static void setFor(Document& document, const std::string& pattern, QWidget* parent);
    static void add(Document& document, const std::string& pattern, QWidget* parent);

private:
    RuleDialog(Document& document, NoiseRule rule, std::optional<size_t> place, QWidget* parent);

    void chooseNoise(const std::string& name);
    void showNoise();
    /// Reads the fields into the rule, and says what it reaches or what is wrong.
    void check();
    void apply();

    Document& document_;
    NoiseRule rule_;
    std::optional<size_t> place_;
    QLineEdit* tensors_;
    QComboBox* noise_;
    QLineEdit* level_;
    SettingsForm* settings_;
    QLabel* verdict_;
    QPushButton* apply_;
};

} // namespace jostle
