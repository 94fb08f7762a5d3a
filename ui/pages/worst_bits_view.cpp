#include "pages/worst_bits_view.h"

#include "pages/bit_views.h"
#include "presenters/curves.h"
#include "presenters/worst_bits.h"
#include "widgets/controls.h"
#include "widgets/number_box.h"
#include "widgets/plot_view.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>

#include <cmath>

namespace jostle {
namespace {

enum FlipColumn { FlipNumber, FlipWeight, FlipBit, FlipBefore, FlipAfter, FlipAccuracy };

} // namespace

WorstBitsView::WorstBitsView(Workspace& work, PlotView* plot)
    : document_(work.document), search_(work.live<WorstBitsKind>()), plot_(plot), verdict_(makeLabel(true)),
      flips_(new QTreeWidget), showWeight_(makeButton("showFlippedWeight", "Show the weight",
                                                      "Go to this flip's weight in its tensor")) {
    verdict_->setObjectName("worstBitsVerdict");
    verdict_->setWordWrap(true);
    nameControl(flips_, "worstBits", "The flips, in their order");
    flips_->setHeaderLabels({"Flip", "Weight", "Bit", "Before", "After", "Accuracy"});
    flips_->setRootIsDecorated(false);
    flips_->setUniformRowHeights(true);
    flips_->setTextElideMode(Qt::ElideMiddle);
    flips_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    flips_->header()->setStretchLastSection(false);
    flips_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    flips_->header()->setSectionResizeMode(FlipWeight, QHeaderView::Stretch);

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 4, 0, 0);
    column->addLayout(makeControls());
    column->addWidget(verdict_);
    column->addWidget(plot_, 3);
    column->addWidget(flips_, 2);

    connect(&search_, &LiveJob::changed, this, &WorstBitsView::showResult);
    connect(flips_, &QTreeWidget::currentItemChanged, this, &WorstBitsView::followCurrentFlip);
    connect(flips_, &QTreeWidget::itemActivated, this, &WorstBitsView::pickCurrentWeight);
    connect(showWeight_, &QPushButton::clicked, this, &WorstBitsView::pickCurrentWeight);
    connect(plot_, &PlotView::picked, this, [this](double flips) {
        flips_->setCurrentItem(flips_->topLevelItem(static_cast<int>(std::lround(flips)) - 1));
    });
    showResult();
}

QLayout* WorstBitsView::makeControls() {
    auto* until = new NumberBox({.maximum = 100});
    nameControl(until, "bitsUntil", "The accuracy in percent at which the search stops");
    auto* most = new NumberBox({.kind = Setting::Kind::Integer, .minimum = 1, .maximum = mostWorstBits});
    nameControl(most, "mostFlips", "The number of flips after which the search stops");
    connect(until, &NumberBox::valueChanged, this, [this](double percentage) {
        document_.changeView([percentage](View& view) { view.brokenAccuracy = percentage / 100; });
    });
    connect(most, &NumberBox::valueChanged, this, [this](double count) {
        document_.changeView([count](View& view) { view.mostFlips = static_cast<uint64_t>(count); });
    });
    const auto show = [=, this] {
        const std::optional<WorstBitsRequest> request =
            document_.study() ? WorstBitsKind::requestFor(*document_.study(), document_.view(), {})
                              : std::nullopt;
        const QSignalBlocker quiet[] = {QSignalBlocker(until), QSignalBlocker(most)};
        until->setValue(100 * request.value_or(WorstBitsRequest()).until);
        most->setValue(static_cast<double>(request.value_or(WorstBitsRequest()).most));
    };
    connect(&document_, &Document::viewChanged, this, show);
    show();

    auto* controls = new QHBoxLayout;
    controls->addWidget(labelFor(until, "Stop at"));
    controls->addWidget(until);
    controls->addWidget(labelFor(most, "% or after"));
    controls->addWidget(most);
    controls->addWidget(new QLabel("flips"), 1);
    controls->addWidget(showWeight_);
    return controls;
}

void WorstBitsView::showResult() {
    const bool hasResult = search_.hasResult();
    const Run<WorstBitsKind>& run = search_.run<WorstBitsKind>();
    plot_->showPlot(search_.chart<Plot>("Accuracy vs flipped bits"),
                    hasResult ? "" : noteOf(document_, search_));
    verdict_->setText(hasResult ? describeFall(run) : "");

    // The rows that are there stay, so that the list keeps its place while the search goes on.
    const Table table = hasResult ? flipsTable(*search_.study(), *run.result) : Table(1);
    const int rows = static_cast<int>(table.size()) - 1;
    while (flips_->topLevelItemCount() > rows)
        delete flips_->topLevelItem(rows);
    while (flips_->topLevelItemCount() < rows)
        flips_->addTopLevelItem(new QTreeWidgetItem);
    for (int row = 0; row < rows; ++row) {
        QTreeWidgetItem* item = flips_->topLevelItem(row);
        for (int column = 0; const std::string& cell : table[row + 1]) {
            item->setText(column, qt(cell));
            item->setTextAlignment(column, Qt::AlignVCenter |
                                               (column == FlipWeight ? Qt::AlignLeft : Qt::AlignRight));
            ++column;
        }
    }
    flips_->headerItem()->setText(FlipAccuracy, measureTitle(run.resultSoFar().curve.measure));
    followCurrentFlip();
}

int WorstBitsView::currentFlip() const {
    return flips_->indexOfTopLevelItem(flips_->currentItem());
}

void WorstBitsView::followCurrentFlip() {
    const int row = currentFlip();
    plot_->setCursorAt(row < 0 ? std::nullopt : std::optional<double>(row + 1));
    setExcuse(showWeight_, row < 0 ? "Choose a flip in the list first." : "");
}

void WorstBitsView::pickCurrentWeight() {
    const BitFlip flip = search_.run<WorstBitsKind>().resultSoFar().flips.at(currentFlip());
    Q_EMIT weightPicked(flip.tensor, flip.index);
}

} // namespace jostle
