#include "pages/head_curves.h"

#include "widgets/controls.h"
#include "widgets/heat_map_view.h"
#include "widgets/plot_view.h"

#include <QComboBox>
#include <QGridLayout>
#include <QStackedWidget>

namespace jostle {
namespace {

/// Between stages, the cursor stays where the user has put it.
void followNewestStage(PlotView& plot, const TrainingRun& run, size_t& shownStages) {
    if (run.stages.size() == shownStages)
        return;
    shownStages = run.stages.size();
    plot.setCursorAt(std::max(static_cast<double>(shownStages) - 1, 0.0));
}

} // namespace

HeadCurves::HeadCurves(LiveTraining& training) : training_(training) {
    setWidgetResizable(true);
    setFrameShape(NoFrame);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(&training, &LiveJob::changed, this, &HeadCurves::refresh);
}

/// It scrolls for further rows of heads, but always shows one row whole.
QSize HeadCurves::minimumSizeHint() const {
    return {QScrollArea::minimumSizeHint().width(), 13 * fontMetrics().height()};
}

void HeadCurves::refresh() {
    const TrainingJob* job = training_.shownJob();
    setVisible(job != nullptr);
    if (job == nullptr)
        return;
    std::vector<std::vector<std::string>> offered;
    for (const HeadTask& task : job->context.tasks) {
        offered.push_back(plottedValues(task));
        if (task.has(Metric::Confusion))
            offered.back().emplace_back(nameOf(Metric::Confusion));
    }
    const bool hasPrivacy = job->privacy.has_value();
    const bool hadPrivacy = std::exchange(hasPrivacy_, hasPrivacy);
    if (std::exchange(offered_, offered) != offered || hadPrivacy != hasPrivacy)
        rebuild(*job);
    for (const auto& paint : painters_)
        paint();
}

void HeadCurves::rebuild(const TrainingJob& job) {
    painters_.clear();
    auto* cards = new QWidget;
    auto* grid = new QGridLayout(cards);
    grid->setContentsMargins(0, 0, 0, 0);
    const int heads = static_cast<int>(job.context.tasks.size());
    for (int head = 0; head < heads; ++head)
        grid->addWidget(makeCardFor(head, offered_[head]), head / 2, head % 2);
    // It takes what the heads leave of a row.
    if (hasPrivacy_)
        grid->addWidget(makePrivacyCard(), heads / 2, heads % 2, 1, 2 - heads % 2);
    setWidget(cards);
}

QWidget* HeadCurves::makePrivacyCard() {
    auto* plot = new PlotView;
    plot->setObjectName("privacyPlot");
    connect(plot, &PlotView::picked, plot, &PlotView::setCursorAt);
    painters_.emplace_back([this, plot, shownStages = size_t{0}]() mutable {
        const TrainingRun& run = training_.shownRun();
        Plot spent = privacyPlot(*training_.shownJob(), run);
        if (run.privacy)
            spent.title += QString(": ε = %1").arg(run.privacy->epsilons.back(), 0, 'g', 3);
        plot->showPlot(spent, run.isEmpty() ? "Each round spends some." : "");
        followNewestStage(*plot, run, shownStages);
    });
    return plot;
}

QWidget* HeadCurves::makeCardFor(size_t head, const std::vector<std::string>& values) {
    if (std::ranges::count(values, chosen_[head]) == 0)
        chosen_[head] = values.front();
    auto* card = new QStackedWidget;
    auto* plot = new PlotView;
    auto* map = new HeatMapView;
    plot->setObjectName(QString("headPlot%1").arg(head));
    map->setObjectName(QString("headMap%1").arg(head));
    card->addWidget(plot);
    card->addWidget(map);
    connect(plot, &PlotView::picked, plot, &PlotView::setCursorAt);
    connect(map, &HeatMapView::picked, map, &HeatMapView::mark);
    const auto makeChoice = [&] {
        QComboBox* combo = makeCombo(QString("headValue%1").arg(head), "What the plot shows",
                                     [this, head](const QString& value) {
                                         chosen_[head] = value.toStdString();
                                         refresh();
                                     });
        for (const std::string& value : values)
            combo->addItem(titleOfValue(value), qt(value));
        return combo;
    };
    const std::array choices{makeChoice(), makeChoice()};
    plot->addTool(choices[0]);
    map->addTool(choices[1]);

    painters_.emplace_back([=, this, shownStages = size_t{0}]() mutable {
        const std::string& value = chosen_[head];
        const TrainingRun& run = training_.shownRun();
        QString note;
        if (run.isEmpty())
            note = training_.state() == LiveJob::State::Running ? "Starting…" : "Press Start to train.";
        for (QComboBox* combo : choices)
            selectItem(combo, qt(value));
        card->setCurrentIndex(value == nameOf(Metric::Confusion) ? 1 : 0);
        if (card->currentWidget() == map) {
            map->showMap(trainingConfusionMap(*training_.shownJob(), run, head), note);
            return;
        }
        Plot curves = training_.plot(head, value);
        // The choice beside the title names the value, so the title has room for where it stands.
        curves.title = qt(training_.shownJob()->context.tasks[head].head.name);
        if (const auto& points = curves.series.front().curve.points; !points.empty())
            curves.title +=
                ": " + (curves.top > 0 ? QString::number(points.back().value, 'g', 3)
                                       : QString::number(100 * points.back().value, 'f', 1) + '%');
        plot->showPlot(curves, note);
        followNewestStage(*plot, run, shownStages);
    });
    return card;
}

} // namespace jostle
