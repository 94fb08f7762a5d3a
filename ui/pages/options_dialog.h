#pragma once

#include "document/document.h"

#include <QDialog>

class QCheckBox;
class QLabel;
class QLineEdit;
class QFormLayout;
class QStringListModel;

namespace jostle {

class FieldRows;
class SettingsForm;

/// The rarer settings. It is modeless, and changes apply at once.
class OptionsDialog : public QDialog {
    Q_OBJECT

public:
    OptionsDialog(Document& document, QWidget* parent);

private:
    QWidget* makeAttackGroup();
    QWidget* makeNoiseGroup();
    void addLayerRow(QFormLayout* form);
    /// Adds the rows that the view's fields under this heading describe.
    void addFields(QFormLayout* form, const std::string& heading);
    QLineEdit* makeLabelField();

    /// Shows a refusal in the dialog, and leaves the view as it was.
    void attempt(const std::function<void(View&)>& change);
    void refresh();

    Document& document_;
    QStringListModel* classNames_;
    QLineEdit* label_ = nullptr;

    SettingsForm* attackSettings_ = nullptr;

    QCheckBox* bf16_ = nullptr;

    SettingsForm* noiseSettings_ = nullptr;
    std::vector<FieldRows*> fieldRows_;
    QLabel* problem_ = nullptr;
};

} // namespace jostle
