#pragma once

#include "runs/run_table.h"

#include <QTreeView>

namespace jostle {

/// The table of kept runs, with all that can be done to the selected ones.
class RunView : public QTreeView {
    Q_OBJECT

public:
    RunView(RunList& runs, RunQueue& queue);

    RunTable& table() { return *table_; }
    /// Returns the selected runs, from the top.
    std::vector<RunList::Id> selectedRuns() const;
    std::optional<RunList::Id> currentRun() const;
    void select(RunList::Id id);
    /// These are the actions that deserve a button.
    QList<QAction*> mainActions() const { return {reopen_, again_, pin_, remove_}; }

Q_SIGNALS:
    void chosenRunsChanged();
    void reopenWanted(jostle::RunList::Id id);

protected:
    void contextMenuEvent(QContextMenuEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QAction* makeAction(const QString& name, const QString& icon, const QString& text, const QString& tip);
    void keepSelectionOverResets();
    void enableActions();
    void fitColumns();
    void toggle(bool Look::* flag);
    void addLookMenu(QMenu& menu, const QString& title, size_t count, size_t Look::* part);

    RunList& runs_;
    RunTable* table_;
    QAction* reopen_;
    QAction* again_;
    QAction* pin_;
    QAction* remove_;
    std::vector<RunList::Id> selectedBeforeReset_;
    int rowBeforeReset_ = 0;
};

} // namespace jostle
