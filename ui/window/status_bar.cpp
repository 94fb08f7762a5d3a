#include "window/status_bar.h"

#include "widgets/controls.h"

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

constexpr int progressSteps = 1000;

QString durationText(double seconds) {
    if (seconds < 90)
        return QString("%1 s").arg(std::ceil(seconds));
    return seconds < 5400 ? QString("%1 min").arg(std::round(seconds / 60))
                          : QString("%1 h").arg(seconds / 3600, 0, 'f', 1);
}

/// The bar has room for only two jobs.
QString listOfJobs(const QStringList& parts) {
    const QString shown = parts.mid(0, 2).join("  ·  ");
    return parts.size() > 2 ? shown + QString("  ·  and %1 more").arg(parts.size() - 2) : shown;
}

QString progressOf(const LiveJob& job) {
    const std::optional<double> left = job.secondsLeft();
    if (!left)
        return job.progressText();
    if (job.willPause())
        return job.progressText() + ", a sample first (all: " + durationText(job.secondsTaken() + *left) +
               ')';
    return job.progressText() + ", " + durationText(*left) + " left";
}

} // namespace

StatusBar::StatusBar(Workspace& work)
    : document_(work.document), comparison_(work.comparison), jobs_(work.jobs()), text_(makeLabel()),
      progress_(new QProgressBar),
      rest_(makePrimaryButton("measureRest", "Measure the rest", "Go on with the remaining samples (F5).")),
      stop_(new QPushButton), timing_(new QLabel) {
    setSizeGripEnabled(false);
    setContentsMargins(6, 0, 6, 0);
    text_->setObjectName("status");
    nameControl(progress_, "progress", "Progress");
    progress_->setTextVisible(false);
    progress_->setFixedSize(140, 10);
    nameControl(stop_, "stop", "Stop or restart the work");
    // Hidden controls keep their room, so that the page doesn't jump when work starts.
    for (QWidget* widget : std::initializer_list<QWidget*>{progress_, stop_}) {
        QSizePolicy policy = widget->sizePolicy();
        policy.setRetainSizeWhenHidden(true);
        widget->setSizePolicy(policy);
    }
    timing_->setToolTip("How long the last image took to compute.");
    timing_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    followFont(timing_,
               [this] { timing_->setFixedWidth(timing_->fontMetrics().horizontalAdvance("88888 ms")); });
    followFont(stop_, [this] { stop_->setFixedWidth(5 * stop_->fontMetrics().height()); });
    addWidget(text_, 1);
    addPermanentWidget(rest_);
    addPermanentWidget(progress_);
    addPermanentWidget(stop_);
    addPermanentWidget(timing_);

    connect(stop_, &QPushButton::clicked, this, &StatusBar::stopOrRestart);
    connect(rest_, &QPushButton::clicked, this, [this] {
        for (LiveJob* job : jobs_)
            job->measureTheRest();
    });
    connect(&document_, &Document::loadingChanged, this, &StatusBar::refresh);
    connect(&comparison_, &LiveComparison::changed, this, &StatusBar::refresh);
    for (const LiveJob* job : jobs_)
        connect(job, &LiveJob::changed, this, &StatusBar::refresh);
    refresh();
}

void StatusBar::setTellsVerdict(bool tells) {
    tellsVerdict_ = tells;
    refresh();
}

std::vector<LiveJob*> StatusBar::jobsThatAre(LiveJob::State state) const {
    std::vector<LiveJob*> found = jobs_;
    std::erase_if(found, [state](const LiveJob* job) { return job->state() != state; });
    return found;
}

void StatusBar::stopOrRestart() {
    const std::vector<LiveJob*> running = jobsThatAre(LiveJob::State::Running);
    for (LiveJob* job : running)
        job->stop();
    if (running.empty())
        for (LiveJob* job : jobsThatAre(LiveJob::State::Stopped))
            job->restart();
}

QString StatusBar::statusText() const {
    if (document_.isLoading())
        return document_.isDownloading() ? "Downloading…" : "Opening…";
    QStringList parts;
    for (const LiveJob* job : jobsThatAre(LiveJob::State::Running))
        parts << progressOf(*job);
    if (!parts.isEmpty())
        return listOfJobs(parts);
    for (const LiveJob* job : jobsThatAre(LiveJob::State::Sampled))
        parts << job->progressText();
    if (!parts.isEmpty())
        return "Paused on a first sample. " + listOfJobs(parts);
    for (const LiveJob* job : jobsThatAre(LiveJob::State::Stopped))
        parts << job->progressText();
    if (!parts.isEmpty())
        return "Stopped. " + listOfJobs(parts);
    return tellsVerdict_ && comparison_.result() ? comparison_.result()->triptych.verdictSentence : QString();
}

void StatusBar::refreshRestButton() {
    const std::vector<LiveJob*> sampled = jobsThatAre(LiveJob::State::Sampled);
    rest_->setVisible(!sampled.empty());
    if (sampled.empty())
        return;
    // The jobs ran side by side, so each one's pace already allows for the others.
    double seconds = 0;
    for (const LiveJob* job : sampled)
        seconds = std::max(seconds, job->secondsLeft().value_or(0));
    rest_->setText("Measure the rest (about " + durationText(seconds) + ')');
    // Setting a button's text clears its shortcut.
    rest_->setShortcut(QKeySequence("F5"));
}

void StatusBar::refresh() {
    const std::vector<LiveJob*> running = jobsThatAre(LiveJob::State::Running);
    double done = 1;
    for (const LiveJob* job : running)
        done = std::min(done, job->done());
    if (document_.isLoading())
        done = document_.isDownloading() ? document_.download().second : 0;

    text_->setText(statusText());
    progress_->setVisible(!running.empty() || document_.isLoading());
    progress_->setMaximum(document_.isLoading() && done == 0 ? 0 : progressSteps);
    progress_->setValue(static_cast<int>(progressSteps * done));
    refreshRestButton();
    stop_->setVisible(!running.empty() || !jobsThatAre(LiveJob::State::Stopped).empty());
    // A curve starts again from its first sample, while the queue goes on from its journal.
    const std::vector<LiveJob*> stopped = jobsThatAre(LiveJob::State::Stopped);
    const bool isQueueAlone = stopped.size() == 1 && qobject_cast<RunQueue*>(stopped.front()) != nullptr;
    const QString again = isQueueAlone ? "Re&sume" : "Re&start";
    stop_->setText(running.empty() ? again : "&Stop");
    const auto& result = comparison_.result();
    const bool isTimed = result && tellsVerdict_;
    timing_->setText(
        isTimed ? QString("%1 ms").arg(result->milliseconds, 0, 'f', result->milliseconds < 10 ? 1 : 0) : "");
}

} // namespace jostle
