#include "files/autosave.h"

#include "files/arrangement.h"
#include "project/project_file.h"
#include "study/source_files.h"

#include <QFile>
#include <QGuiApplication>

namespace jostle {

Autosave::Autosave(Workspace& work, QWidget& window) : work_(work), window_(window) {
    settled_.setSingleShot(true);
    settled_.setInterval(1000);
    connect(&settled_, &QTimer::timeout, this, &Autosave::update);
    rested_.setSingleShot(true);
    connect(&rested_, &QTimer::timeout, this, &Autosave::writeDraftWhenDue);
    const auto soon = [this] {
        if (!settled_.isActive())
            settled_.start();
    };
    connect(&work.document, &Document::viewChanged, this, soon);
    connect(&work.trainingSetup, &TrainingSetup::changed, this, soon);
    for (const LiveJob* job : work.jobs())
        connect(job, &LiveJob::changed, this, [this, soon, job] {
            constexpr double secondsAtRisk = 60;
            if (job->state() != LiveJob::State::Running ||
                std::min(job->secondsTaken(), sinceUpdate_.seconds()) > secondsAtRisk)
                soon();
        });
    connect(&work.document, &Document::opened, this, &Autosave::noteHashes);
    connect(&work.training, &LiveJob::changed, this, [this] {
        if (const auto& job = work_.training.job();
            job && std::exchange(hashedTraining_, job->data) != job->data)
            worker_.submit(
                [this, data = job->data](const JobContext& context) { hashes_.note(*data, context.control); },
                Worker::Order::Queue);
    });
    connect(&worker_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            Q_EMIT failed(message);
        writeDraftWhenDue();
    });
}

void Autosave::noteHashes() {
    if (!saved_ || (saved_->isInAFile && work_.document.stored() == nullptr))
        saved_ = saved_ ? Stamp()
                        : Stamp{work_.document.study()->request, work_.document.view(),
                                work_.trainingSetup.choices()};
    worker_.submit(
        [this, study = work_.document.study(), serial = ++opened_](const JobContext& context) {
            const auto isReplaced = [&] {
                context.control.checkpoint();
                return serial != opened_;
            };
            hashes_.note(*study, Control(isReplaced));
        },
        Worker::Order::Queue);
}

Snapshot Autosave::snapshot() const {
    Snapshot taken = takeSnapshot(work_);
    taken.project.screen = arrangementOf(window_);
    return taken;
}

Autosave::Stamp Autosave::stampOf(const Project& project) {
    Stamp stamp{project.study, project.view, project.training, {}, true};
    for (const Experiment& experiment : project.experiments)
        if ((experiment.hasResult() || !experiment.pin.empty()) && experiment.as<AttackKind>() == nullptr)
            stamp.results.push_back({experiment.withoutResult(), experiment.done()});
    return stamp;
}

bool Autosave::hasUnsavedWork() const {
    if (!saved_)
        return false;
    // A snapshot copies every result, and these tell most changes without one.
    if (work_.document.view() != saved_->view || work_.trainingSetup.choices() != saved_->training ||
        work_.document.study()->request != saved_->study)
        return true;
    const Stamp now = stampOf(takeSnapshot(work_).project);
    const auto isPin = std::mem_fn(&Progress::isPin);
    // The curves that start by themselves are no work of the user's, unless a file is waiting for them.
    const auto isNew = [&](const Progress& result) {
        const bool counts =
            saved_->isInAFile || result.isPin() || result.experiment.as<TrainingKind>() != nullptr;
        return counts && std::ranges::count(saved_->results, result) == 0;
    };
    return std::ranges::any_of(now.results, isNew) ||
           std::ranges::count_if(now.results, isPin) != std::ranges::count_if(saved_->results, isPin);
}

void Autosave::markOpened() {
    // The list has given the pins of an older file their looks.
    Project opened = *work_.document.stored();
    std::erase_if(opened.experiments, [](const Experiment& each) { return !each.pin.empty(); });
    std::ranges::copy(work_.runs.all(), std::back_inserter(opened.experiments));
    saved_ = stampOf(opened);
    saved_->view = work_.document.view();
    Q_EMIT changed();
}

void Autosave::markInFile(const Experiment& run) {
    if (!saved_)
        return;
    for (Progress& result : saved_->results)
        if (result.experiment.hasSameRequest(run))
            result.done = run.done();
}

void Autosave::markUnsaved() {
    saved_ = Stamp();
    update();
}

void Autosave::keep(const std::function<void(const Project&, const Snapshot&)>& write,
                    const std::function<void()>& written) {
    // It has no checkpoint, so it is finished even if the window closes first.
    worker_.submit(
        [=, this, taken = snapshot()](const JobContext& context) {
            write(hashes_.complete(taken), taken);
            if (written)
                context.deliver(written);
        },
        Worker::Order::Queue);
}

std::function<void(const Project&, const Snapshot&)> Autosave::writerTo(const std::string& path) const {
    return
        [path, temporary = work_.document.temporaryFolder()](const Project& project, const Snapshot& taken) {
            protectSources(*taken.study, path);
            writeProject(project, path, [&](const std::string& file) {
                return !temporary.empty() && file.starts_with(temporary);
            });
        };
}

void Autosave::save(const std::string& path, const std::function<void()>& written) {
    keep(writerTo(path), [this, written, stamp = stampOf(takeSnapshot(work_).project)] {
        saved_ = stamp;
        written();
        update();
    });
}

void Autosave::update() {
    if (!work_.document.study())
        return;
    sinceUpdate_.restart();
    Q_EMIT changed();
    needsDraft_ = hasUnsavedWork();
    if (needsDraft_)
        writeDraftWhenDue();
    else
        removeDraft();
}

/// A draft is never written in a drag, and a large one less often. The wait doesn't look at the work again.
void Autosave::writeDraftWhenDue() {
    // A busy worker calls this again when it ends.
    if (!needsDraft_ || isBusy())
        return;
    constexpr double restPerWork = 20;
    const double secondsToRest = restPerWork * draftSeconds_ - sinceDraft_.seconds();
    if (secondsToRest > 0 || QGuiApplication::mouseButtons() != Qt::NoButton)
        rested_.start(std::max(qRound(1000 * secondsToRest), settled_.interval()));
    else
        writeDraft();
}

void Autosave::writeDraft() {
    needsDraft_ = false;
    if (!draft_)
        draft_ = std::make_shared<Draft>();
    sinceDraft_.restart();
    keep(
        [this, draft = draft_, write = writerTo(draft_->path().toStdString())](const Project& project,
                                                                               const Snapshot& taken) {
            try {
                write(project, taken);
                draftFailed_ = false;
            } catch (const InputError& error) {
                if (!std::exchange(draftFailed_, true))
                    refuse("Unsaved work would not survive a crash. {}", error.what());
            }
        },
        [this] { draftSeconds_ = std::min(sinceDraft_.seconds(), 15.0); });
}

void Autosave::removeDraft() {
    needsDraft_ = false;
    if (draft_)
        worker_.submit([draft = std::move(draft_)](const JobContext&) { QFile::remove(draft->path()); },
                       Worker::Order::Queue);
}

bool Autosave::setAside(bool worthKeeping) {
    settled_.stop();
    if (!worthKeeping || !hasUnsavedWork()) {
        removeDraft();
        return false;
    }
    writeDraft();
    draft_.reset();
    return true;
}

} // namespace jostle
