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

} // namespace

StatusBar::StatusBar(Workspace& work)
    : document_(work.document), comparison_(work.comparison), jobs_(work.jobs()), text_(makeLabel()),
      progress_(new QProgressBar), stop_(new QPushButton), timing_(new QLabel) {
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
    timing_->setFixedWidth(fontMetrics().horizontalAdvance("88888 ms"));
    addWidget(text_, 1);
    addPermanentWidget(progress_);
    addPermanentWidget(stop_);
    addPermanentWidget(timing_);

    connect(stop_, &QPushButton::clicked, this, &StatusBar::stopOrRestart);
    connect(&document_, &Document::loadingChanged, this, &StatusBar::refresh);
    connect(&comparison_, &LiveComparison::changed, this, &StatusBar::refresh);
    for (const LiveJob* job : jobs_)
        connect(job, &LiveJob::changed, this, &StatusBar::refresh);
    refresh();
}

bool StatusBar::any(LiveJob::State state) const {
    return std::ranges::count(jobs_, state, &LiveJob::state) > 0;
}

void StatusBar::stopOrRestart() {
    if (document_.isDownloading()) {
        document_.stopDownload();
        return;
    }
    const bool running = any(LiveJob::State::Running);
    for (LiveJob* job : jobs_) {
        if (running)
            job->stop();
        else if (job->state() == LiveJob::State::Stopped)
            job->restart();
    }
}

void StatusBar::refresh() {
    QStringList parts;
    double done = 1;
    for (const LiveJob* job : jobs_) {
        if (job->state() == LiveJob::State::Running) {
            parts << job->progressText();
            if (const auto seconds = job->secondsLeft())
                parts.back() += ", " + durationText(*seconds) + " left";
            done = std::min(done, job->done());
        }
    }
    const bool running = !parts.isEmpty();
    const auto& result = comparison_.result();
    const bool downloading = document_.isDownloading();
    done = downloading ? document_.download().second : done;
    if (downloading)
        text_->setText(document_.download().first);
    else if (document_.isLoading())
        text_->setText("Opening…");
    else if (running)
        text_->setText(parts.join("  ·  "));
    else
        text_->setText(result ? result->triptych.verdictSentence : "");
    progress_->setVisible(running || document_.isLoading());
    progress_->setMaximum(document_.isLoading() && (!downloading || done == 0) ? 0 : progressSteps);
    progress_->setValue(static_cast<int>(progressSteps * done));
    stop_->setVisible(running || downloading || any(LiveJob::State::Stopped));
    stop_->setText(running || downloading ? "&Stop" : "Re&start");
    timing_->setText(
        result ? QString("%1 ms").arg(result->milliseconds, 0, 'f', result->milliseconds < 10 ? 1 : 0) : "");
}

} // namespace jostle
