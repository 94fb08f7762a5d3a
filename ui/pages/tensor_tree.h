#pragma once

#include "document/workspace.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QLineEdit;
class QTreeWidget;
class QTreeWidgetItem;

namespace jostle {

/// Every tensor of the model with its rules: ticks choose those to perturb, and the current one is shown.
class TensorTree : public QWidget {
    Q_OBJECT

public:
    explicit TensorTree(Workspace& work);

    /// Returns the name of the current tensor, or the pattern of the current group.
    std::string currentPattern() const;

private:
    QWidget* makeChooseButton();
    void build();
    void addGroup(QTreeWidgetItem* parent, const std::vector<size_t>& tensors, size_t from);
    void showStatistics();
    void showRules();
    void fitColumn(int column);
    void fitColumns();
    void filter();
    void choose(const std::function<bool(size_t tensor)>& wanted);
    void setPatterns(const std::vector<std::string>& patterns);
    void refresh();

    Workspace& work_;
    Document& document_;
    QLineEdit* search_;
    QTreeWidget* tree_;
    QLabel* note_;
    std::vector<QTreeWidgetItem*> leaves_; ///< By tensor.
    std::optional<std::vector<std::string>> shownPatterns_;
    std::vector<size_t> chosen_;
    bool hasStatistics_ = false;
    QTimer ticksSettled_; ///< A tick on a group arrives one tensor at a time.
};

} // namespace jostle
