#include "pages/head_table.h"

#include "figures/theme.h"
#include "io/text.h"
#include "widgets/controls.h"
#include "widgets/number_box.h"

#include <QComboBox>
#include <QHeaderView>
#include <QMenu>
#include <QPushButton>

namespace jostle {
namespace {

enum HeadColumn { HeadName, HeadKind, HeadLabels, HeadLoss, HeadWeight, HeadMetrics };

} // namespace

HeadTable::HeadTable(TrainingSetup& setup) : QTableWidget(0, HeadMetrics + 1), setup_(setup) {
    nameControl(this, "headTable", "The model's heads");
    setHorizontalHeaderLabels({"Head", "Kind", "Labels", "Loss", "Weight", "Metrics"});
    verticalHeader()->hide();
    horizontalHeader()->setStretchLastSection(true);
    horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    setEditTriggers(NoEditTriggers);
    setSelectionMode(NoSelection);
    setFocusPolicy(Qt::NoFocus);
    setTabKeyNavigation(false);
    setShowGrid(false);
    setWordWrap(false);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    followFont(this, [this] { fitToFont(); });
    connect(&setup, &TrainingSetup::changed, this, &HeadTable::refresh);
}

void HeadTable::fitToFont() {
    const int line = fontMetrics().height();
    const double widths[] = {8, 6.4, 8.6, 7.6, 4.4};
    for (int column = 0; column < HeadMetrics; ++column)
        setColumnWidth(column, qRound(widths[column] * line));
    verticalHeader()->setDefaultSectionSize(2 * line);
    horizontalHeader()->setFixedHeight(qRound(1.6 * line));
    setFixedHeight(horizontalHeader()->height() + std::min(rowCount(), 4) * 2 * line + 2 * frameWidth());
}

void HeadTable::edit(const std::string& head, const std::function<void(HeadChoice&)>& change) {
    setup_.change([&](TrainingChoices& choices) {
        change(choices.request.heads[head]);
        if (choices.request.heads[head] == HeadChoice())
            choices.request.heads.erase(head);
    });
}

void HeadTable::refresh() {
    if (!setup_.start() || !setup_.isWatched())
        return;
    const std::vector<Head>& heads = setup_.start()->classifier.heads;
    if (std::exchange(shown_, setup_.start()) != shown_) {
        setRowCount(0);
        setRowCount(static_cast<int>(heads.size()));
        for (int row = 0; row < rowCount(); ++row)
            addRow(row, heads[static_cast<size_t>(row)]);
        fitToFont();
    }
    for (int row = 0; row < rowCount(); ++row)
        refreshRow(row, heads[static_cast<size_t>(row)]);
}

void HeadTable::addRow(int row, const Head& head) {
    const QString name = qt(head.name);
    setItem(row, HeadName, new QTableWidgetItem(name));
    item(row, HeadName)->setToolTip("<p>" + name.toHtmlEscaped());
    setItem(row, HeadKind,
            new QTableWidgetItem(qt(nameOf(head.kind)) +
                                 (head.width > 1 ? QString(", %1").arg(head.width) : "")));

    setCellWidget(row, HeadLabels,
                  makeCombo(QString("labels%1").arg(row), "The labels of " + name,
                            [this, own = head.name](const QString& column) {
                                setup_.change([&](TrainingChoices& choices) {
                                    choices.labelColumns[own] = column.toStdString();
                                });
                            }));
    QComboBox* loss = makeCombo(
        QString("loss%1").arg(row), "The loss of " + name, [this, own = head.name](const QString& chosen) {
            edit(own, [&](HeadChoice& choice) { choice.loss = chosen.toStdString(); });
        });
    for (const Loss each : lossesFor(head))
        loss->addItem(qt(nameOf(each)), qt(nameOf(each)));
    setCellWidget(row, HeadLoss, loss);

    auto* weight = new NumberBox({.defaultValue = 1, .maximum = 1e6});
    nameControl(weight, QString("weight%1").arg(row), "The loss weight of " + name);
    weight->setToolTip("With 0, the head is not trained.");
    weight->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    connect(weight, &NumberBox::valueChanged, this, [this, own = head.name](double value) {
        edit(own, [&](HeadChoice& choice) { choice.weight = value; });
    });
    setCellWidget(row, HeadWeight, weight);
    setCellWidget(row, HeadMetrics, makeMetricsButton(row, head));
}

QWidget* HeadTable::makeMetricsButton(int row, const Head& head) {
    auto* button = new QPushButton;
    nameControl(button, QString("metrics%1").arg(row), "The metrics of " + qt(head.name));
    auto* menu = new QMenu(button);
    menu->setObjectName(button->objectName() + "Menu");
    button->setMenu(menu);
    for (const Metric metric : metricsFor(head)) {
        QAction* action = menu->addAction(qt(titleOf(metric)));
        action->setCheckable(true);
        action->setData(static_cast<int>(metric));
        connect(action, &QAction::triggered, this, [this, menu, own = head.name] {
            edit(own, [&](HeadChoice& choice) {
                choice.metrics.clear();
                for (const QAction* each : menu->actions())
                    if (each->isChecked())
                        choice.metrics.emplace_back(nameOf(static_cast<Metric>(each->data().toInt())));
            });
            refresh();
        });
    }
    return button;
}

void HeadTable::refreshRow(int row, const Head& head) {
    const TrainingChoices& choices = setup_.choices();
    auto* labels = static_cast<QComboBox*>(cellWidget(row, HeadLabels));
    labels->clear();
    labels->setPlaceholderText("none");
    if (const auto& opened = setup_.opened()) {
        for (const std::string& column : opened->samples.allColumns)
            labels->addItem(qt(column), qt(column));
        const auto& columns = opened->samples.labelColumns;
        selectItem(labels, qt(choices.labelColumns.contains(head.name)    ? choices.labelColumns.at(head.name)
                              : static_cast<size_t>(row) < columns.size() ? columns[static_cast<size_t>(row)]
                                                                          : ""));
    }

    const HeadTask task(head, choices.request.heads.contains(head.name) ? choices.request.heads.at(head.name)
                                                                        : HeadChoice());
    selectItem(static_cast<QComboBox*>(cellWidget(row, HeadLoss)), qt(nameOf(task.loss)));
    auto* weight = static_cast<NumberBox*>(cellWidget(row, HeadWeight));
    if (const QSignalBlocker quiet(weight); weight->value() != task.weight)
        weight->setValue(task.weight);
    auto* metrics = static_cast<QPushButton*>(cellWidget(row, HeadMetrics));
    QStringList titles;
    for (QAction* action : metrics->menu()->actions()) {
        action->setChecked(task.has(static_cast<Metric>(action->data().toInt())));
        if (action->isChecked())
            titles << action->text();
    }
    metrics->setText(titles.size() > 2 ? QString("%1 and %2 more").arg(titles.front()).arg(titles.size() - 1)
                                       : titles.join(", "));
    metrics->setToolTip(titles.join(", "));
}

} // namespace jostle
