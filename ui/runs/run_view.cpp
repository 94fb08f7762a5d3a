#include "runs/run_view.h"

#include "figures/theme.h"
#include "widgets/controls.h"
#include "widgets/icons.h"

#include <QContextMenuEvent>
#include <QHeaderView>
#include <QMenu>

#include <algorithm>

namespace jostle {

RunView::RunView(RunList& runs, RunQueue& queue)
    : runs_(runs), table_(new RunTable(runs, queue, this)),
      reopen_(makeAction("reopenRun", "open", "&Reopen", "Open the run's model, data and settings (Enter)")),
      again_(makeAction("runAgain", "redraw", "Run &again", "Compute the selected runs again")),
      pin_(makeAction("pinRuns", "pin", "&Pin or unpin",
                      "Show the selected runs on the other pages too, or no longer")),
      remove_(makeAction("removeRuns", "remove", "Re&move",
                         "Remove the selected runs (Delete). Undo brings them back.")) {
    nameControl(this, "runs", "Kept runs");
    setModel(table_);
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setTextElideMode(Qt::ElideMiddle);
    setSelectionMode(ExtendedSelection);
    setEditTriggers(DoubleClicked);
    header()->setSectionsMovable(false);

    connect(reopen_, &QAction::triggered, this, [this] { Q_EMIT reopenWanted(selectedRuns().front()); });
    connect(again_, &QAction::triggered, this, [this, &queue] { queue.runAgain(selectedRuns()); });
    connect(pin_, &QAction::triggered, this, [this] { toggle(&Look::isPinned); });
    connect(remove_, &QAction::triggered, this, [this] { runs_.remove(selectedRuns()); });
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &RunView::chosenRunsChanged);
    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this, &RunView::chosenRunsChanged);
    connect(this, &RunView::chosenRunsChanged, this, &RunView::enableActions);
    connect(&runs, &RunList::changed, this, &RunView::fitColumns);
    followFont(this, [this] { fitColumns(); });
    keepSelectionOverResets();
    enableActions();
}

QAction* RunView::makeAction(const QString& name, const QString& icon, const QString& text,
                             const QString& tip) {
    auto* action = new QAction(iconNamed(icon), text, this);
    action->setObjectName(name);
    action->setToolTip(tip);
    return action;
}

void RunView::keepSelectionOverResets() {
    connect(table_, &QAbstractItemModel::modelAboutToBeReset, this, [this] {
        selectedBeforeReset_ = selectedRuns();
        rowBeforeReset_ = currentIndex().row();
    });
    connect(table_, &QAbstractItemModel::modelReset, this, [this] {
        for (const RunList::Id id : selectedBeforeReset_)
            if (const std::optional<size_t> row = runs_.rowOf(id))
                selectionModel()->setCurrentIndex(table_->index(static_cast<int>(*row), 0),
                                                  QItemSelectionModel::Select | QItemSelectionModel::Rows);
        // The row that has taken the place of a removed one comes next.
        if (!currentIndex().isValid() && table_->rowCount() > 0)
            setCurrentIndex(table_->index(std::clamp(rowBeforeReset_, 0, table_->rowCount() - 1), 0));
        Q_EMIT chosenRunsChanged();
    });
}

/// The columns that change during a run get room for their longest text, so that nothing moves.
void RunView::fitColumns() {
    const int line = fontMetrics().height();
    for (int column = 0; column < table_->columnCount(); ++column) {
        const int content = std::max(sizeHintForColumn(column), header()->sectionSizeHint(column));
        setColumnWidth(column, std::min(content + line / 2, (column < RunTable::Model ? 24 : 10) * line));
    }
    const auto widen = [&](RunTable::Column column, const QString& longest) {
        setColumnWidth(column,
                       std::max(columnWidth(column), fontMetrics().horizontalAdvance(longest) + 2 * line));
    };
    widen(RunTable::State, "Running, 99%");
    widen(RunTable::Numbers, "99.9% clean · 99.9% at 16/255");
    widen(RunTable::Samples, "999 images");
}

std::vector<RunList::Id> RunView::selectedRuns() const {
    QModelIndexList rows = selectionModel()->selectedRows();
    std::ranges::sort(rows, {}, &QModelIndex::row);
    std::vector<RunList::Id> ids;
    for (const QModelIndex& row : rows)
        if (runs_.find(table_->idAt(row.row())) != nullptr)
            ids.push_back(table_->idAt(row.row()));
    return ids;
}

std::optional<RunList::Id> RunView::currentRun() const {
    return currentIndex().isValid() ? std::optional(table_->idAt(currentIndex().row())) : std::nullopt;
}

void RunView::select(RunList::Id id) {
    const QModelIndex first = table_->index(static_cast<int>(runs_.rowOf(id).value()), 0);
    selectionModel()->setCurrentIndex(first, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

void RunView::enableActions() {
    const size_t count = selectedRuns().size();
    for (QAction* action : {again_, pin_, remove_})
        setExcuse(action, count > 0 ? "" : "Select a run first.");
    setExcuse(reopen_, count == 1 ? "" : "Select one run first.");
}

void RunView::toggle(bool Look::* flag) {
    const std::vector<RunList::Id> ids = selectedRuns();
    const bool allHaveIt =
        std::ranges::all_of(ids, [&](RunList::Id id) { return runs_.at(id).listing.value().look.*flag; });
    runs_.restyle(ids, [&](Look& look) { look.*flag = !allHaveIt; });
}

void RunView::addLookMenu(QMenu& menu, const QString& title, size_t count, size_t Look::* part) {
    QMenu* choices = menu.addMenu(title);
    Look shown = runs_.at(selectedRuns().front()).listing.value().look;
    for (size_t choice = 0; choice < count; ++choice) {
        shown.*part = choice;
        choices->addAction(swatchOf(shown, *this), QString::number(choice + 1), this, [this, part, choice] {
            runs_.restyle(selectedRuns(), [&](Look& look) { look.*part = choice; });
        });
    }
}

void RunView::contextMenuEvent(QContextMenuEvent* event) {
    if (selectedRuns().empty())
        return;
    constexpr size_t lines = 4;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    // Its entries are for the rows that are there now.
    connect(table_, &QAbstractItemModel::modelAboutToBeReset, menu, &QMenu::close);
    menu->addAction("Re&name\tF2", this, [this] { edit(currentIndex().siblingAtColumn(RunTable::Name)); });
    menu->addAction("&Hide or show\tSpace", this, [this] { toggle(&Look::isHidden); });
    addLookMenu(*menu, "&Colour", Theme::seriesCount, &Look::colour);
    addLookMenu(*menu, "&Line", lines, &Look::line);
    menu->addSeparator();
    menu->addActions(mainActions());
    menu->popup(event->globalPos());
}

void RunView::keyPressEvent(QKeyEvent* event) {
    const int key = state() == EditingState || selectedRuns().empty() ? 0 : event->key();
    if (key == Qt::Key_Delete)
        remove_->trigger();
    else if (key == Qt::Key_Return || key == Qt::Key_Enter)
        reopen_->trigger();
    else if (key == Qt::Key_F2)
        edit(currentIndex().siblingAtColumn(RunTable::Name));
    else if (key == Qt::Key_Space && event->modifiers() == Qt::NoModifier)
        toggle(&Look::isHidden);
    else
        QTreeView::keyPressEvent(event);
}

} // namespace jostle
