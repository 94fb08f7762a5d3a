#include "window/status_bar.h"

#include "core/text.h"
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

StatusBar::StatusBar(Document& document, LiveComparison& comparison, std::vector<LiveCurve*> curves)
    : document_(document), comparison_(comparison), curves_(std::move(curves)), text_(makeLabel()),
      progress_(new QProgressBar), stop_(new QPushButton), timing_(new QLabel) {
    setSizeGripEnabled(false);
    setContentsMargins(6, 0, 6, 0);
    text_->setObjectName("status");
    nameControl(progress_, "progress", "Progress of the curves");
    progress_->setTextVisible(false);
    progress_->setFixedSize(140, 10);
    nameControl(stop_, "stop", "Stop or restart the curves");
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
    connect(&document, &Document::loadingChanged, this, &StatusBar::refresh);
    connect(&comparison, &LiveComparison::changed, this, &StatusBar::refresh);
    for (const LiveCurve* curve : curves_)
        connect(curve, &LiveCurve::changed, this, &StatusBar::refresh);
    refresh();
}

bool StatusBar::any(LiveCurve::State state) const {
    return std::ranges::count(curves_, state, &LiveCurve::state) > 0;
}

void StatusBar::stopOrRestart() {
    const bool running = any(LiveCurve::State::Running);
    for (LiveCurve* curve : curves_) {
        if (running)
            curve->stop();
        else if (curve->state() == LiveCurve::State::Stopped)
            curve->restart();
    }
}

QString StatusBar::progressText(const LiveCurve& curve) const {
    const size_t total = document_.study()->samples.size();
    const QString share = QString("%1%").arg(static_cast<int>(100 * curve.curve().done));
    QString text =
        curve.kind() == LiveCurve::Kind::Noise ? "Noise curve: " + share
        : total == 1
            ? "ε curve: " + share
            : QString("ε curve: %1 of %2").arg(curve.curve().samples).arg(qt(counted(total, "image")));
    if (const auto seconds = curve.secondsLeft())
        text += ", " + durationText(*seconds) + " left";
    return text;
}

void StatusBar::refresh() {
    QStringList parts;
    double done = 1;
    for (const LiveCurve* curve : curves_) {
        if (curve->state() == LiveCurve::State::Running) {
            parts << progressText(*curve);
            done = std::min(done, curve->curve().done);
        }
    }
    const bool running = !parts.isEmpty();
    const auto& result = comparison_.result();
    text_->setText(document_.isLoading() ? "Opening…"
                   : running             ? parts.join("  ·  ")
                   : result              ? result->triptych.verdictSentence
                                         : "");
    progress_->setVisible(running || document_.isLoading());
    progress_->setMaximum(document_.isLoading() ? 0 : progressSteps);
    progress_->setValue(static_cast<int>(progressSteps * done));
    stop_->setVisible(running || any(LiveCurve::State::Stopped));
    stop_->setText(running ? "&Stop" : "Re&start");
    timing_->setText(
        result ? QString("%1 ms").arg(result->milliseconds, 0, 'f', result->milliseconds < 10 ? 1 : 0) : "");
}

} // namespace jostle
