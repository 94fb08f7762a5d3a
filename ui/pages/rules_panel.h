#pragma once

#include "document/workspace.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QListWidget;
class QPushButton;
class QToolButton;

namespace jostle {

class Messages;

/// Lists the rules and the edits that are on, above the controls of the activations.
class RulesPanel : public QWidget {
    Q_OBJECT

public:
    RulesPanel(Workspace& work, Messages& messages);

Q_SIGNALS:
    void newRuleWanted();
    /// The user has picked an edit, whose first weight has this place in row-major order.
    void editPicked(const std::string& tensor, size_t place);

private:
    QLayout* makeHeadingRow();
    QLayout* makeActivationRow();
    void enterActivationNoise(const QString& text);
    void pick(size_t row);
    void removeCurrent();
    void refresh();
    void showLoadedAccuracy();
    void fitList();

    Workspace& work_;
    Document& document_;
    Messages& messages_;
    QLabel* loaded_;
    QListWidget* list_;
    QPushButton* add_ = nullptr;
    QToolButton* remove_ = nullptr;
    QToolButton* clear_ = nullptr;
    QComboBox* bits_ = nullptr;
    QLineEdit* noise_ = nullptr;
};

} // namespace jostle
