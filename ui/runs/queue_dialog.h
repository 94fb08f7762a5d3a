#pragma once

#include "document/workspace.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QListWidget;
class QTabWidget;

namespace jostle {

class ModelChoice;

/// Asks which models to run under which attacks, corruptions, noises or strategies, and adds those runs to
/// the queue.
class QueueDialog : public QDialog {
    Q_OBJECT

public:
    QueueDialog(Workspace& work, QWidget* parent);

protected:
    void showEvent(QShowEvent* event) override;

private:
    enum Tab { Attacks, Corruptions, Noises, Strategies };

    QWidget* makeAttacksTab();
    QWidget* makeCorruptionsTab();
    QLayout* makeModels();
    void refresh();
    void submit();
    std::vector<std::string> tickedNames() const;
    RunPlan attacksPlan() const;
    RunPlan corruptionsPlan() const;
    RunPlan noisesPlan() const;
    RunPlan strategiesPlan() const;

    Workspace& work_;
    ModelChoice* models_;
    QTabWidget* tabs_;
    std::vector<QListWidget*> lists_; ///< There is one for each tab.
    QComboBox* norm_ = nullptr;
    QLineEdit* eps_ = nullptr;
    QLineEdit* target_ = nullptr;
    QCheckBox* transfer_ = nullptr;
    QCheckBox* prove_ = nullptr;
    QCheckBox* worst_ = nullptr;
    QLabel* summary_;
    QPushButton* start_;
    bool hasShownGuesses_ = false; ///< They were shown for the choices as they are now.
};

} // namespace jostle
