#include "runs/difference_panel.h"

#include "io/text.h"
#include "widgets/controls.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QTreeWidget>

namespace jostle {

DifferencePanel::DifferencePanel() : text_(new QLabel), rows_(new QTreeWidget) {
    QLabel* heading = makeLabel(true);
    heading->setText("Paired difference");
    text_->setObjectName("differenceText");
    text_->setTextFormat(Qt::PlainText);
    text_->setWordWrap(true);
    text_->setAlignment(Qt::AlignTop);
    text_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    nameControl(rows_, "differences", "Paired differences");
    rows_->setRootIsDecorated(false);
    rows_->setHeaderLabels({"At", "A", "B", "A − B (95% interval)"});
    rows_->setToolTip("In percentage points. Where the interval leaves out 0, the difference is in bold.");
    rows_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(4, 4, 0, 0);
    column->addWidget(heading);
    column->addWidget(text_);
    column->addWidget(rows_, 1);
    column->addStretch();
}

void DifferencePanel::showRuns(const Runs& runs) {
    rows_->clear();
    table_.clear();
    text_->setText("Select two runs, with Ctrl or Shift, to see whether one is really ahead of the other.");
    try {
        if (runs.size() == 2)
            showDifferences(*runs[0], *runs[1]);
    } catch (const InputError& error) {
        text_->setText(qt(error.what()));
    }
    rows_->setVisible(!table_.empty());
    Q_EMIT changed();
}

void DifferencePanel::showDifferences(const Experiment& first, const Experiment& second) {
    const std::vector<PairedDifference> differences = pairedDifferences(first, second);
    text_->setText(qt(fmt::format("A: {}\nB: {}\nBoth on the same {}.", first.pin, second.pin,
                                  counted(differences.front().samples, first.listing.value().noun))));
    table_ = {{"at", first.pin, second.pin, "difference", "low", "high", "samples"}};
    for (const PairedDifference& each : differences) {
        const std::string place = placeOfDifference(first, each);
        auto* row = new QTreeWidgetItem(rows_, {qt(place), qt(percent(each.first)), qt(percent(each.second)),
                                                qt(describeDifference(each))});
        if (each.isClear())
            row->setFont(row->columnCount() - 1, boldFont(QFont()));
        table_.push_back({place});
        for (const double value :
             {each.first, each.second, each.difference(), each.interval.low, each.interval.high})
            table_.back().push_back(fmt::format("{:.6g}", value));
        table_.back().push_back(std::to_string(each.samples));
    }
}

} // namespace jostle
