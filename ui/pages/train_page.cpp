#include "pages/train_page.h"

#include "exports/exporter.h"
#include "pages/head_curves.h"
#include "pages/head_table.h"
#include "pages/preset_list.h"
#include "pages/training_form.h"
#include "pages/training_summaries.h"
#include "widgets/controls.h"
#include "widgets/folding_section.h"
#include "widgets/heat_map_view.h"
#include "widgets/messages.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QToolButton>

namespace jostle {
namespace {

const QString trainingTopic = "training";

/// A button that doesn't apply is hidden but keeps its place, so that its neighbours never move.
void placeRunButton(QGridLayout* grid, QPushButton* button, int column) {
    QSizePolicy policy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    policy.setRetainSizeWhenHidden(true);
    button->setSizePolicy(policy);
    grid->addWidget(button, 0, column);
    grid->setColumnStretch(column, 1);
}

} // namespace

TrainPage::TrainPage(const Context& context)
    : Page(context), setup_(work_.trainingSetup), training_(work_.training) {
    auto* results = new QVBoxLayout;
    results->addWidget(makeHeads());
    results->addWidget(new HeadCurves(training_), 3);
    results->addWidget(makeLabelMix(), 2);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->addLayout(makeSettings());
    row->addLayout(results, 1);
    addTools();
    relayComparisons();
    connect(&training_, &LiveJob::ended, this, &TrainPage::reportEnd);
    connect(&document_, &Document::opened, this, &TrainPage::warnOfTrainingData);
    connect(&training_, &LiveJob::changed, this, &TrainPage::holdOtherJobs);
    connect(&training_, &LiveTraining::savingFailed, this, [this](const QString& message) {
        context_.messages.post(trainingTopic, {Notice::Level::Error, message});
    });
}

void TrainPage::showEvent(QShowEvent*) {
    setup_.setWatched(true);
}

void TrainPage::hideEvent(QHideEvent*) {
    setup_.setWatched(false);
}

/// The curves of the other pages would take cores from the run that the user is watching.
void TrainPage::holdOtherJobs() {
    const bool isTraining = training_.state() == LiveJob::State::Running && !training_.isPaused();
    for (LiveJob* job : work_.jobs())
        job->setHeld(job != &training_ && isTraining && setup_.isWatched());
}

QLayout* TrainPage::makeSettings() {
    auto* scroll = new QScrollArea;
    scroll->setWidget(new TrainingForm(setup_));
    scroll->setWidgetResizable(true);
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setFocusPolicy(Qt::NoFocus);
    scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    followFont(scroll, [scroll] { scroll->setFixedWidth(19 * scroll->fontMetrics().height()); });
    auto* presets = new PresetList(setup_);
    presets->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* column = new QVBoxLayout;
    column->addWidget(presets);
    column->addLayout(makeRunButtons());
    column->addWidget(scroll, 1);
    return column;
}

QLayout* TrainPage::makeRunButtons() {
    QPushButton* start = makePrimaryButton("startTraining", "S&tart", "Train from the beginning", "play");
    QPushButton* pause = makeButton("pauseTraining", "P&ause", "Hold the run where it is", "pause");
    QPushButton* resume = makeButton(
        "resumeTraining", "Resume", "Go on from the pause, or from the checkpoint of these settings", "play");
    QPushButton* stop =
        makeButton("stopTraining", "Stop", "End the run, and keep its finished rounds", "stop");
    auto* grid = new QGridLayout;
    grid->setSpacing(4);
    placeRunButton(grid, start, 0);
    placeRunButton(grid, pause, 1);
    placeRunButton(grid, resume, 1);
    placeRunButton(grid, stop, 2);
    const auto begin = [this](bool resumed) {
        context_.messages.dismiss(trainingTopic);
        training_.begin(resumed);
    };
    connect(start, &QPushButton::clicked, this, [begin] { begin(false); });
    connect(pause, &QPushButton::clicked, this, [this] { training_.setPaused(true); });
    connect(stop, &QPushButton::clicked, &training_, &LiveJob::stop);
    connect(resume, &QPushButton::clicked, this, [this, begin] {
        if (training_.isPaused())
            training_.setPaused(false);
        else
            begin(true);
    });
    const auto refresh = [=, this] {
        const bool running = training_.state() == LiveJob::State::Running;
        const std::pair<QPushButton*, bool> buttons[] = {
            {pause, running && !training_.isPaused()},
            {resume, training_.isPaused() || training_.canResume()},
            {start, !running && (setup_.job() || setup_.isBusy())},
            {stop, running}};
        const bool losesFocus = std::ranges::any_of(
            buttons, [](const auto& entry) { return entry.first->hasFocus() && !entry.second; });
        for (const auto& [button, applies] : buttons) {
            button->setEnabled(applies);
            button->setVisible(applies || button == start);
        }
        // The keyboard stays in this row when its button goes away.
        const auto* const heir =
            std::ranges::find_if(buttons, [](const auto& entry) { return entry.second; });
        if (losesFocus && heir != std::end(buttons))
            heir->first->setFocus();
    };
    connect(&training_, &LiveJob::changed, this, refresh);
    refresh();
    return grid;
}

QWidget* TrainPage::makeHeads() {
    auto* section = new FoldingSection("headsSection", "Labels, losses and metrics", new HeadTable(setup_));
    connect(&setup_, &TrainingSetup::changed, section,
            [this, section] { section->setSummary(setup_.job() ? headsSummary(*setup_.job()) : QString()); });
    return section;
}

QWidget* TrainPage::makeLabelMix() {
    auto* map = new HeatMapView;
    map->setObjectName("labelMix");
    connect(map, &HeatMapView::picked, map, &HeatMapView::mark);
    const auto show = [this, map] {
        const auto& job = setup_.job();
        map->showMap(job ? labelMixMap(*job, mixHead_) : HeatMap(),
                     setup_.isBusy() ? "Reading the samples…" : setup_.problem());
    };
    QComboBox* head =
        makeCombo("mixHead", "The head whose labels are shown", [this, show](const QString& index) {
            mixHead_ = index.toULongLong();
            show();
        });
    map->addTool(head);
    connect(&setup_, &TrainingSetup::changed, map, [this, head, show] {
        head->clear();
        if (const auto& job = setup_.job())
            for (const HeadTask& task : job->context.tasks)
                head->addItem(qt(task.head.name), QString::number(head->count()));
        if (setup_.job() && mixHead_ >= setup_.job()->context.tasks.size())
            mixHead_ = 0;
        head->setCurrentIndex(static_cast<int>(mixHead_));
        head->setVisible(head->count() > 1);
        show();
    });
    head->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    return map;
}

void TrainPage::addTools() {
    QToolButton* clear =
        makeTool("unpinRuns", "Unpin", "Take the pinned runs off these plots. Results keeps them.");
    QToolButton* pin = makeIconTool("pinRun", "pin", "Pin this run's curves, and keep it in Results");
    QPushButton* compare =
        makeButton("compareTrained", "Before and after",
                   "Plot the model before and after this run, against what it trained under");
    QPushButton* use = makeButton("useModel", "&Use this model", "Attack and perturb the trained model");
    QPushButton* save =
        makeButton("saveTrained", "Save &model…", "Save the trained model as ONNX or safetensors");

    connect(clear, &QToolButton::clicked, &training_, &LiveTraining::unpin);
    connect(pin, &QToolButton::clicked, &training_, &LiveTraining::pin);
    connect(compare, &QPushButton::clicked, &training_, &LiveTraining::planComparison);
    connect(use, &QPushButton::clicked, this, [this] {
        training_.handOver();
        Q_EMIT modelHandedOver();
    });
    connect(save, &QPushButton::clicked, &context_.exporter, &Exporter::askForTrainedModel);
    const auto enable = [=, this] {
        clear->setVisible(training_.hasPins());
        setExcuse(pin, training_.canPin() ? "" : "A run can be pinned once, when it has ended.");
        for (QPushButton* button : {compare, use, save})
            setExcuse(button,
                      training_.hasTrained() ? "" : "No model has been trained yet. Press Start first.");
    };
    connect(&training_, &LiveJob::changed, this, enable);
    for (QWidget* tool : std::initializer_list<QWidget*>{
             clear, pin, makeExportButton("trainingExport", context_.exporter.addTraining()), compare, use,
             save})
        toolRow()->addWidget(tool);
    enable();
}

void TrainPage::relayComparisons() {
    connect(&training_, &LiveTraining::comparisonPlanned, this, [this](const RunPlan& plan) {
        awaitsComparison_ = true;
        work_.queue.add(plan, true);
    });
    connect(&work_.queue, &RunQueue::planned, this, [this] {
        if (std::exchange(awaitsComparison_, false))
            Q_EMIT comparisonQueued();
    });
    connect(&work_.queue, &RunQueue::refused, this, [this](const QString& message) {
        if (std::exchange(awaitsComparison_, false))
            context_.messages.post(trainingTopic, {Notice::Level::Error, message});
    });
}

/// Without test data, "Use this model" opens the trained model on the samples that it has learned.
void TrainPage::warnOfTrainingData() {
    const StudyRequest& open = document_.study()->request;
    const auto& job = training_.job();
    if (job && document_.isTemporary(qt(open.model)) && !job->data->test &&
        open.data == job->study().request.data)
        context_.messages.post("study/trained-on",
                               {Notice::Level::Warning,
                                "This model was trained on the samples that are open, so its accuracy "
                                "on them is too good. Open other data to test it."});
}

void TrainPage::reportEnd() {
    const QString problem =
        training_.state() == LiveJob::State::Failed ? training_.failure() : qt(training_.run().divergence);
    if (!problem.isEmpty())
        context_.messages.post(trainingTopic, {Notice::Level::Error, problem});
}

} // namespace jostle
