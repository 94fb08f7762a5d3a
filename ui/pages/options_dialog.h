#pragma once

#include "document/document.h"

#include <QDialog>

class QCheckBox;
class QLabel;
class QLineEdit;
class QSpinBox;
class QStringListModel;

namespace jostle {

class SettingsForm;

/// The rarer settings. It is modeless, and changes apply at once.
class OptionsDialog : public QDialog {
    Q_OBJECT

public:
    OptionsDialog(Document& document, QWidget* parent);

private:
    QWidget* makeAttackGroup();
    QWidget* makeNoiseGroup();
    QSpinBox* makeTrialsBox(const QString& objectName, const QString& spokenName, size_t View::* member);
    QLineEdit* makeClassField(const QString& objectName, const QString& spokenName,
                              std::optional<int> ComparisonRequest::* member);

    /// Shows a refusal in the dialog, and leaves the view as it was.
    void attempt(const std::function<void(View&)>& change);
    void refresh();

    Document& document_;
    QStringListModel* classNames_;
    QLineEdit* label_ = nullptr;
    QLineEdit* target_ = nullptr;
    SettingsForm* attackSettings_ = nullptr;
    QCheckBox* leastLikely_ = nullptr;
    QCheckBox* allHeads_ = nullptr;
    QCheckBox* bf16_ = nullptr;
    QLineEdit* tensors_ = nullptr;
    QSpinBox* trials_ = nullptr;
    QSpinBox* mapTrials_ = nullptr;
    QCheckBox* attackerSeesNoise_ = nullptr;
    SettingsForm* noiseSettings_ = nullptr;
    QLineEdit* seed_ = nullptr;
    QLabel* problem_ = nullptr;
};

} // namespace jostle
