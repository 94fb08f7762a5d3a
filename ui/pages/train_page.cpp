#include "pages/train_page.h"

#include "exports/exporter.h"
#include "pages/head_curves.h"
#include "pages/head_table.h"
#include "pages/training_form.h"
#include "widgets/messages.h"
#include "widgets/controls.h"
#include "widgets/heat_map_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QToolButton>

namespace jostle {
namespace {

const QString trainingTopic = "training";

QPushButton* makeTrainButton(const QString& objectName, const QString& text, const QString& tip) {
    auto* button = new QPushButton(text);
    nameControl(button, objectName, tip);
    button->setToolTip(tip);
    button->setEnabled(false);
    return button;
}

} // namespace

TrainPage::TrainPage(const Context& context)
    : Page(context), setup_(work_.trainingSetup), training_(work_.training) {
    auto* results = new QVBoxLayout;
    results->addWidget(new HeadTable(setup_));
    results->addWidget(new HeadCurves(training_), 10);
    results->addWidget(makeLabelMix(), 9);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->addLayout(makeSettings());
    row->addLayout(results, 1);
    addTools();
    connect(&training_, &LiveJob::ended, this, &TrainPage::reportEnd);
    connect(&training_, &LiveTraining::handOverFailed, this, [this](const QString& message) {
        context_.messages.post(trainingTopic, {Notice::Level::Error, message});
    });
}

void TrainPage::showEvent(QShowEvent*) {
    setup_.setWatched(true);
}

void TrainPage::hideEvent(QHideEvent*) {
    setup_.setWatched(false);
}

QLayout* TrainPage::makeSettings() {
    auto* scroll = new QScrollArea;
    scroll->setWidget(new TrainingForm(setup_));
    scroll->setWidgetResizable(true);
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setFocusPolicy(Qt::NoFocus);
    scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroll->setFixedWidth(fontMetrics().horizontalAdvance("Server momentum Fashion-MNIST") +
                          4 * fontMetrics().height());
    auto* column = new QVBoxLayout;
    column->addLayout(makeRunButtons());
    column->addWidget(scroll, 1);
    return column;
}

QLayout* TrainPage::makeRunButtons() {
    QPushButton* start = makeTrainButton("startTraining", "S&tart", "Train from the beginning");
    QPushButton* pause = makeTrainButton("pauseTraining", "P&ause", "Hold the run where it is");
    QPushButton* stop = makeTrainButton("stopTraining", "Stop", "End the run, and keep its finished rounds");
    QPushButton* resume = makeTrainButton("resumeTraining", "Resume",
                                          "Go on from the pause, or from the checkpoint of these settings");
    start->setFont(boldFont(start->font()));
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
    connect(&training_, &LiveJob::changed, this, [=, this] {
        const bool running = training_.state() == LiveJob::State::Running;
        start->setEnabled(!running && (setup_.job() || setup_.isBusy()));
        pause->setEnabled(running && !training_.isPaused());
        stop->setEnabled(running);
        resume->setEnabled(training_.isPaused() || training_.canResume());
    });
    auto* row = new QHBoxLayout;
    row->setSpacing(2);
    for (QPushButton* button : {start, pause, stop, resume}) {
        button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        row->addWidget(button);
    }
    return row;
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
    QToolButton* clear = makeTool("unpinRuns", "Unpin", "Remove the pinned runs");
    QToolButton* pin = makeTool("pinRun", "Pin", "Keep this run's curves, to compare it with the next");
    QPushButton* use = makeTrainButton("useModel", "&Use this model", "Attack and perturb the trained model");
    QPushButton* save = makeTrainButton("saveTrained", "Save &model…", "Save the trained model as ONNX");
    connect(clear, &QToolButton::clicked, &training_, &LiveTraining::clearPins);
    connect(pin, &QToolButton::clicked, &training_, &LiveTraining::pin);
    connect(use, &QPushButton::clicked, this, [this] {
        training_.handOver();
        Q_EMIT modelHandedOver();
    });
    connect(save, &QPushButton::clicked, &context_.exporter, &Exporter::askForTrainedModel);
    connect(&training_, &LiveJob::changed, this, [=, this] {
        clear->setVisible(training_.hasPins());
        pin->setEnabled(training_.canPin());
        use->setEnabled(training_.hasTrained());
        save->setEnabled(training_.hasTrained());
    });
    for (QWidget* tool : std::initializer_list<QWidget*>{
             clear, pin, makeExportButton("trainingExport", context_.exporter.addTraining()), use, save})
        toolRow()->addWidget(tool);
}

void TrainPage::reportEnd() {
    const QString problem =
        training_.state() == LiveJob::State::Failed ? training_.failure() : qt(training_.run().divergence);
    if (!problem.isEmpty())
        context_.messages.post(trainingTopic, {Notice::Level::Error, problem});
}

} // namespace jostle
