#include "runs/results_page.h"

#include "exports/exporter.h"
#include "exports/file_dialogs.h"
#include "runs/difference_panel.h"
#include "runs/queue_dialog.h"
#include "runs/reopening.h"
#include "runs/run_view.h"
#include "study/assumptions.h"
#include "widgets/controls.h"
#include "widgets/heat_map_view.h"
#include "widgets/plot_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QSplitter>
#include <QStackedWidget>
#include <QToolButton>

#include <algorithm>

namespace jostle {

ResultsPage::ResultsPage(const Context& context)
    : Page(context), runs_(new RunView(work_.runs, work_.queue)), doubts_(makeLabel()), plot_(new PlotView),
      plotChoice_(makeCombo("resultsValue", "What the plot shows", [this](const QString&) { refresh(); })),
      side_(new QStackedWidget), difference_(new DifferencePanel), matrix_(new HeatMapView) {
    doubts_->setObjectName("runDoubts");
    auto* list = new QWidget;
    auto* listColumn = new QVBoxLayout(list);
    listColumn->setContentsMargins(0, 0, 0, 0);
    listColumn->setSpacing(2);
    listColumn->addWidget(runs_, 1);
    listColumn->addWidget(doubts_);

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setObjectName("resultsDivider");
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(list);
    splitter->addWidget(makeCharts());
    splitter->setSizes({190, 380});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(splitter);
    addTools();
    addExports();

    constexpr int redrawInterval = 200;
    progressed_.setSingleShot(true);
    progressed_.setInterval(redrawInterval);
    connect(&progressed_, &QTimer::timeout, this, &ResultsPage::refresh);
    const auto soon = [this] {
        if (!progressed_.isActive())
            progressed_.start();
    };
    connect(&work_.runs, &RunList::progressed, this, soon);
    connect(&work_.queue, &LiveJob::ended, this, soon);
    connect(&work_.runs, &RunList::changed, this, &ResultsPage::refresh);
    connect(runs_, &RunView::chosenRunsChanged, this, &ResultsPage::refresh);
    connect(runs_, &RunView::reopenWanted, this, &ResultsPage::reopen);
    connect(&work_.queue, &RunQueue::planned, runs_, &RunView::select);
    connect(plot_, &PlotView::picked, this, &ResultsPage::pickPoint);
}

QWidget* ResultsPage::makeCharts() {
    plot_->setObjectName("resultsPlot");
    matrix_->setObjectName("transferMatrix");
    connect(matrix_, &HeatMapView::picked, matrix_, &HeatMapView::mark);
    plotChoice_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    plot_->addTool(plotChoice_);
    side_->addWidget(difference_);
    side_->addWidget(matrix_);
    followFont(side_, [this] { side_->setFixedWidth(22 * fontMetrics().height()); });
    auto* charts = new QWidget;
    auto* row = new QHBoxLayout(charts);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(plot_, 1);
    row->addWidget(side_);
    return charts;
}

void ResultsPage::addTools() {
    QPushButton* queue = makePrimaryButton("queueRuns", "&Queue runs…",
                                           "Run several models under several attacks, "
                                           "noises or strategies",
                                           "queue");
    QPushButton* resume =
        makeButton("resumeQueue", "&Resume", "Go on with the runs that are not finished", "play");
    auto* dialog = new QueueDialog(work_, this);
    connect(queue, &QPushButton::clicked, dialog, &QDialog::open);
    connect(resume, &QPushButton::clicked, &work_.queue, &RunQueue::restart);
    const auto enable = [=, this] {
        setExcuse(queue, document_.study() ? "" : "No model is open yet.");
        resume->setVisible(work_.queue.canResume());
    };
    connect(&document_, &Document::opened, this, enable);
    connect(&work_.queue, &LiveJob::changed, this, enable);
    connect(&work_.runs, &RunList::changed, this, enable);

    toolRow()->insertWidget(0, queue);
    toolRow()->insertWidget(1, resume);
    enable();
    for (QAction* action : runs_->mainActions()) {
        QPushButton* button =
            makeButton(action->objectName() + "Button", action->text().remove('&'), action->toolTip());
        button->setIcon(action->icon());
        connect(button, &QPushButton::clicked, action, &QAction::trigger);
        const auto follow = [=] { setExcuse(button, excuseOf(action)); };
        connect(runs_, &RunView::chosenRunsChanged, button, follow);
        follow();
        toolRow()->addWidget(button);
    }
}

void ResultsPage::addExports() {
    // Each run brings the guesses of its own model.
    const auto noneOfItsOwn = [] { return Assumptions(); };
    const auto hasNumbers = [this] { return std::ranges::any_of(shownGroup(), &Experiment::hasResult); };
    const auto table = [this] { return resultsTable(shownGroup()); };
    const auto plot = [this] {
        const std::vector<NamedChart> charts = shownCharts();
        return charts[std::min(static_cast<size_t>(std::max(plotChoice_->currentIndex(), 0)),
                               charts.size() - 1)];
    };
    Exporter& exporter = context_.exporter;
    QMenu* plots =
        exporter.addSource(*this, "Res&ults plot", "results", {hasNumbers, plot, table, noneOfItsOwn});
    plot_->addTool(makeExportButton("resultsExport", plots));

    const auto hasMatrix = [=, this] {
        return hasNumbers() && shownGroup().front()->as<TransferKind>() != nullptr;
    };
    const auto matrix = [this] { return shownCharts().back(); };
    const auto guesses = [this] { return assumptionsOfAll(shownGroup()); };
    QMenu* matrices =
        exporter.addSource(*this, "Transfer matri&x", "transfer", {hasMatrix, matrix, table, guesses});
    matrix_->addTool(makeExportButton("transferExport", matrices));

    QAction* differences = plots->addAction("Save &difference…", this, [this] {
        context_.exporter.askForTable("difference", difference_->table());
    });
    connect(difference_, &DifferencePanel::changed, differences, [=, this] {
        setExcuse(differences, difference_->table().empty() ? "Select two runs that can be paired." : "");
    });
}

Runs ResultsPage::shownGroup() const {
    const std::vector<Runs> groups = groupsOf(work_.runs.all());
    const std::optional<RunList::Id> id = runs_->currentRun();
    const Experiment* current = id ? work_.runs.find(*id) : nullptr;
    for (const Runs& group : groups)
        if (std::ranges::count(group, current) > 0)
            return group;
    // The current run is hidden, and the plot that it was on stays.
    for (const Runs& group : groups)
        if (current != nullptr && shareAPlot(*group.front(), *current))
            return group;
    return groups.empty() ? Runs() : groups.front();
}

std::optional<double> ResultsPage::pointOf(const Runs& group) const {
    return pickedPoint_ && hasPoint(group, *pickedPoint_) ? pickedPoint_ : usualPointOf(group);
}

std::vector<NamedChart> ResultsPage::shownCharts() const {
    const Runs group = shownGroup();
    return group.empty() ? std::vector<NamedChart>() : resultCharts(group, pointOf(group));
}

void ResultsPage::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void ResultsPage::refresh() {
    if (isVisible()) {
        std::map<RunList::Id, double> points;
        for (const Runs& group : groupsOf(work_.runs.all()))
            if (const std::optional<double> point = pointOf(group))
                for (const Experiment* run : group)
                    points[work_.runs.idAt(static_cast<size_t>(run - work_.runs.all().data()))] = *point;
        runs_->table().setPoints(points);
        showCharts();
        showDoubts();
    }
    Q_EMIT changed();
}

void ResultsPage::showCharts() {
    const Runs group = shownGroup();
    std::vector<Plot> plots;
    QStringList titles;
    std::optional<HeatMap> matrix;
    for (NamedChart& each : shownCharts()) {
        if (const auto* plot = std::get_if<Plot>(&each.chart)) {
            titles << plot->title;
            plots.push_back(*plot);
        } else {
            matrix = std::get<HeatMap>(std::move(each.chart));
        }
    }
    if (plotChoice_->property("titles") != titles) {
        plotChoice_->setProperty("titles", titles);
        plotChoice_->clear();
        plotChoice_->addItems(titles);
    }
    plotChoice_->setVisible(titles.size() > 1);

    QString note;
    if (work_.runs.all().empty())
        note = "No run is kept yet. Queue some here, or pin a curve on another page.";
    else if (group.empty())
        note = "Every run is hidden.";
    else if (std::ranges::none_of(group, &Experiment::hasResult))
        note = "These runs have no result yet.";
    plot_->showPlot(plots.empty() ? Plot{.title = "Results"}
                                  : plots[static_cast<size_t>(plotChoice_->currentIndex())],
                    note);
    plot_->setCursorAt(pointOf(group));

    side_->setCurrentWidget(matrix ? static_cast<QWidget*>(matrix_) : difference_);
    if (matrix)
        matrix_->showMap(*matrix);
    Runs selected;
    for (const RunList::Id id : runs_->selectedRuns())
        selected.push_back(work_.runs.find(id));
    difference_->showRuns(selected.size() < 2 && group.size() == 2 ? group : selected);
}

void ResultsPage::showDoubts() {
    // A guess about any run on the plot bears on the comparison, whichever row is current.
    QStringList doubts;
    for (const Experiment* run : shownGroup())
        if (const std::string guesses = listGuesses(run->assumptions); !guesses.empty())
            doubts << qt(fmt::format("Guessed for {} – {}.", modelTitle(run->study), guesses));
    doubts.removeDuplicates();
    doubts << runs_->currentIndex().data(RunTable::warningsRole).toStringList();
    doubts_->setText(doubts.isEmpty() ? QString() : "⚠ " + doubts.join(' '));
}

void ResultsPage::pickPoint(double x) {
    std::optional<double> nearest;
    const Axis& axis = plot_->plot().axis;
    const auto distanceTo = [&](double other) {
        return std::abs(axis.positionOf(other) - axis.positionOf(x));
    };
    for (const Series& series : plot_->plot().series)
        for (const CurvePoint& point : series.curve.points)
            if (!nearest || distanceTo(point.x) < distanceTo(*nearest))
                nearest = point.x;
    if (std::exchange(pickedPoint_, nearest) != nearest)
        refresh();
}

void ResultsPage::reopen(RunList::Id id) {
    const Experiment run = work_.runs.at(id).withoutResult();
    reopenRun(work_, run);
    Q_EMIT reopened(run);
}

QStringList ResultsPage::commands() const {
    const Runs group = shownGroup();
    if (group.empty())
        refuse("No run is shown.");
    return commandsOf(document_, group, shownCharts().empty() ? "" : shownCharts().front().name);
}

} // namespace jostle
