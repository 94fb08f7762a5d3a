#include "sidebar/row_table.h"

#include "widgets/controls.h"

#include <QHeaderView>
#include <QKeyEvent>

#include <algorithm>

namespace jostle {

RowTable::RowTable(Document& document) : document_(document), rows_(new TableRows(document)) {
    rows_->setParent(this);
    nameControl(this, "rows", "The table's rows");
    setAccessibleDescription("Space sorts by the current column.");
    setModel(rows_);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setTabKeyNavigation(false);
    setShowGrid(false);
    setWordWrap(false);
    setAlternatingRowColors(true);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(1);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setSortIndicator(0, Qt::AscendingOrder);
    setSortingEnabled(true);
    followFont(this, [this] { fitColumns(); });

    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) {
                if (index.isValid())
                    document_.changeView(
                        [&](View& view) { view.comparison.sample = rows_->sampleAt(index.row()); });
            });
    connect(&document, &Document::viewChanged, this, &RowTable::showCurrentSample);
    connect(&document, &Document::opened, this, [this](bool sameFiles) {
        // A setting that reopens the table keeps its order, unless the columns have changed.
        const bool keepsOrder = sameFiles && columns_ == rows_->columnCount({});
        columns_ = rows_->columnCount({});
        if (keepsOrder)
            rows_->sort(horizontalHeader()->sortIndicatorSection(), horizontalHeader()->sortIndicatorOrder());
        else
            horizontalHeader()->setSortIndicator(0, Qt::AscendingOrder);
        fitColumns();
    });
}

void RowTable::fitColumns() {
    const QFontMetrics metrics = fontMetrics();
    const int line = metrics.height();
    verticalHeader()->setDefaultSectionSize(line * 4 / 3);
    horizontalHeader()->setDefaultSectionSize(6 * line);
    // Measuring every cell of a large table would take seconds, so a few stand for the rest.
    constexpr int mostColumns = 100;
    constexpr int mostSteps = 20;
    const int last = rows_->rowCount({}) - 1;
    for (int column = 0; column < std::min(rows_->columnCount({}), mostColumns); ++column) {
        const QString name = rows_->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString();
        int width = metrics.horizontalAdvance(name) + line;
        for (int step = 0; step <= mostSteps; ++step) {
            const auto row = static_cast<int>(int64_t{last} * step / mostSteps);
            width = std::max(width, metrics.horizontalAdvance(rows_->index(row, column).data().toString()));
        }
        setColumnWidth(column, std::min(width + line, 12 * line));
    }
}

void RowTable::showCurrentSample() {
    const size_t sample = document_.view().comparison.sample;
    if (sample >= static_cast<size_t>(rows_->rowCount({})))
        return;
    const int row = rows_->rowOf(sample);
    if (currentIndex().row() != row)
        setCurrentIndex(rows_->index(row, std::max(currentIndex().column(), 0)));
}

void RowTable::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Space || !currentIndex().isValid()) {
        QTableView::keyPressEvent(event);
        return;
    }
    const int column = currentIndex().column();
    const bool isAscending = horizontalHeader()->sortIndicatorSection() == column &&
                             horizontalHeader()->sortIndicatorOrder() == Qt::AscendingOrder;
    sortByColumn(column, isAscending ? Qt::DescendingOrder : Qt::AscendingOrder);
}

} // namespace jostle
