#pragma once

#include "document/training_setup.h"

#include <QWidget>

class QFormLayout;
class QLabel;
class QLineEdit;

namespace jostle {

/// The Train page's rows for weight noise, augmentation and certified training.
class HardeningRows : public QWidget {
    Q_OBJECT
public:
    /// The rows line up with those of a form that has this longest label and this spacing.
    HardeningRows(TrainingSetup& setup, QString longestLabel, int spacing);

private:
    void addNoise();
    void addAugmentation();
    void addCertified();
    void addRow(const QString& title, QWidget* control);
    /// Returns a field whose text `enter` puts into the request. A refusal appears under the rows.
    QLineEdit* makeCheckedField(const QString& name, const QString& spokenName,
                                const std::function<void(TrainingRequest&, const QString&)>& enter,
                                const std::function<QString()>& text);
    void whenChanged(const std::function<void()>& refresh);
    const TrainingRequest& request() const { return setup_.choices().request; }

    TrainingSetup& setup_;
    QString longestLabel_;
    QFormLayout* form_;
    QLabel* refusal_;
};

} // namespace jostle
