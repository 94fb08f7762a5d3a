#pragma once

#include "document/workspace.h"

#include <QDialog>

class QComboBox;
class QDoubleSpinBox;
class QLabel;
class QTreeWidget;

namespace jostle {

/// Sets the requirements, runs them on the open model, and shows its verdict.
class CheckDialog : public QDialog {
    Q_OBJECT

public:
    CheckDialog(Workspace& work, QWidget* parent);

Q_SIGNALS:
    void reportWanted();
    void commandWanted();

protected:
    void showEvent(QShowEvent* event) override;

private:
    QLayout* makeEntry();
    QLayout* makeButtons();
    const std::vector<std::string>& requirements() const { return work_.document.view().requirements; }
    void change(const std::function<void(std::vector<std::string>&)>& edit);
    std::string typedRequirement() const;
    void offerGauges();
    void describeTyped();
    void add();
    void removeSelected();
    void runOrStop();
    void refresh();
    /// `excuse` says why the check can't be run, or is empty.
    void showVerdict(const QString& excuse);

    Workspace& work_;
    LiveExperiment& check_;
    QLabel* verdict_;
    QLabel* details_;
    QTreeWidget* rows_;
    QDoubleSpinBox* share_;
    QComboBox* gauge_;
    QLabel* meaning_;
    QPushButton* add_;
    QPushButton* remove_;
    QPushButton* report_;
    QPushButton* copy_;
    QPushButton* run_;
};

} // namespace jostle
