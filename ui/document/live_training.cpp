#include "document/live_training.h"

#include "exports/saved_model.h"
#include "jobs/mailbox.h"
#include "presenters/kept_runs.h"
#include "results/before_and_after.h"

#include <QFileInfo>

namespace jostle {
LiveTraining::LiveTraining(Document& document, TrainingSetup& setup, RunList& runs)
    : LiveJob(document, true), setup_(setup), runs_(runs) {
    connect(&runs, &RunList::changed, this, &LiveJob::changed);
    connect(&setup, &TrainingSetup::changed, this, [this] {
        if (waitingToResume_ && !setup_.isBusy())
            begin(*waitingToResume_);
        Q_EMIT changed();
    });
    connect(this, &LiveJob::ended, &setup, &TrainingSetup::prepare);
    connect(&document, &Document::loadingChanged, this, [this] { isHandingOver_ = false; });
    connect(&saver_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            Q_EMIT savingFailed(message);
    });
}

bool LiveTraining::canBegin() const {
    return state() != State::Running && setup_.job() && !setup_.isBusy();
}

bool LiveTraining::canResume() const {
    if (!canBegin() || setup_.storedStage() == 0)
        return false;
    const TrainingJob& next = *setup_.job();
    const bool isShown = job_ && job_->study().request == next.study().request &&
                         job_->data->testPath == next.data->testPath && job_->request == next.request;
    return !isShown || (run_.stages.size() <= job_->length() && run_.divergence.empty());
}

void LiveTraining::begin(bool resume) {
    waitingToResume_ = setup_.isBusy() ? std::optional(resume) : std::nullopt;
    if (canBegin())
        launch(setup_.job(), resume);
}

void LiveTraining::launch(std::shared_ptr<const TrainingJob> job, bool resume) {
    job_ = std::move(job);
    restoring_.reset();
    run_ = {};
    *paused_ = false;
    start([this, resume, job = job_, paused = paused_](const JobContext& context) {
        const Control control([&] {
            context.control.checkpoint();
            while (*paused) {
                std::this_thread::sleep_for(std::chrono::milliseconds(20));
                context.control.checkpoint();
            }
            return false;
        });
        Mailbox<TrainingRun> mailbox(context, [this](TrainingRun newest) {
            run_ = std::move(newest);
            Q_EMIT changed();
        });
        const Observer<TrainingRun> show = [&](const TrainingRun& run) { mailbox.post(run); };
        show(runTraining(*job, {.enabled = true, .resume = resume}, control, show));
    });
}

void LiveTraining::setPaused(bool paused) {
    *paused_ = paused;
    Q_EMIT changed();
}

const TrainingJob* LiveTraining::shownJob() const {
    const bool isCurrent = job_ && (state() == State::Running || !setup_.job() ||
                                    job_->study().request.model == setup_.job()->study().request.model);
    return isCurrent ? job_.get() : setup_.job().get();
}

const TrainingRun& LiveTraining::shownRun() const {
    static const TrainingRun none;
    return shownJob() == job_.get() ? run_ : none;
}

Plot LiveTraining::plot(size_t head, const std::string& value) const {
    return trainingPlot(*shownJob(), shownRun(), head, value, runs_.all());
}

NamedChart LiveTraining::chart() const {
    const Experiment experiment = experimentOfRun();
    return named(experiment, chartsOf({job_->study(), runs_.all()}, experiment).front());
}

Table LiveTraining::table() const {
    return exportedTable({job_->study(), runs_.all()}, experimentOfRun());
}

Experiment LiveTraining::experimentOfRun() const {
    const Study& study = job_->study();
    return {.study = study.request,
            .run = Run<TrainingKind>{TrainingRunRequest::of(job_), resultOf(*job_, run_)},
            .hashes = {.model = study.modelHash},
            .studySerial = study.serial};
}

std::vector<Experiment> LiveTraining::experiments() const {
    std::vector<Experiment> all;
    if (restoring_)
        all.push_back(*restoring_);
    else if (hasTrained())
        all.push_back(experimentOfRun());
    const auto addUnstarted = [&all](const Experiment& next) {
        if (all.empty() || all[0].study != next.study || !all[0].hasSameRequest(next))
            all.push_back(next);
    };

    // The next run is part of the project while it is in view, or as long as it is the file's.
    const std::shared_ptr<const TrainingJob>& next = setup_.job();
    const Project* stored = document_.stored();
    if (next && (setup_.isWatched() || state() == State::Running) && !setup_.isBusy()) {
        addUnstarted({next->study().request, Run<TrainingKind>{{next->data->testPath, next->request}}});
    } else if (stored != nullptr && stored->training == setup_.choices()) {
        for (const Experiment& experiment : stored->experiments)
            if (experiment.as<TrainingKind>() != nullptr && !experiment.hasResult())
                addUnstarted(experiment);
    }
    return all;
}

void LiveTraining::reopened(bool sameFiles) {
    if (sameFiles || document_.stored() == nullptr)
        return;
    job_.reset();
    run_ = {};
    restoring_.reset();
    *paused_ = false;
    for (const Experiment& experiment : document_.stored()->experiments) {
        if (experiment.as<TrainingKind>() == nullptr || !experiment.hasResult() || !experiment.pin.empty())
            continue;
        if (restoring_)
            keepStoredRun(experiment, "Another run");
        else
            restoring_ = experiment;
    }
    if (restoring_)
        restore();
    else
        settle(State::Empty);
}

/// A stored run can be shown once its job has been made again from the samples.
void LiveTraining::restore() {
    start([this, stored = *restoring_, lender = document_.study()](const JobContext& context) {
        try {
            Experiment loaded = stored;
            loaded.load(openStudy(stored.study, context.control, lender.get()), context.control);
            const Warnings changes =
                changesSince(stored.hashes, loaded.ownFingerprint(context.control).value(), stored.study);
            if (!changes.empty())
                throw InputError(changes.front().message);
            const Run<TrainingKind>& own = *loaded.as<TrainingKind>();
            context.deliver([this, job = own.request.job, run = runOf(*own.request.job, *own.result)] {
                restoring_.reset();
                job_ = job;
                run_ = run;
                const StudyRequest& open = document_.study()->request;
                if (open.model != job->study().request.model && document_.isTemporary(qt(open.model)))
                    setup_.startFrom({job, &job->study()});
                Q_EMIT changed();
            });
        } catch (const InputError& error) {
            context.deliver([this, stored] {
                restoring_.reset();
                keepStoredRun(stored, "As saved");
            });
            refuse("The stored training run is shown as a pin. {}", error.what());
        }
        if (stored.done() < 1)
            throw Stopped();
    });
}

void LiveTraining::restart() {
    if (restoring_)
        restore();
    else
        launch(job_, true);
}

void LiveTraining::keepStoredRun(Experiment run, const std::string& name) {
    run.pin = name;
    runs_.add(std::move(run));
}

bool LiveTraining::canPin() const {
    return hasTrained() && state() != State::Running && !runs_.isPinned(shownExperiment(*job_, run_));
}

void LiveTraining::pin() {
    Experiment run = experimentOfRun();
    run.assumptions = job_->study().assumptions;
    std::ranges::copy(job_->data->testGuesses, std::back_inserter(run.assumptions));
    runs_.pin(run, job_->study(), job_->title());
}

bool LiveTraining::hasPins() const {
    return shownJob() != nullptr && runs_.hasPinsBeside(shownExperiment(*shownJob(), {}));
}

void LiveTraining::unpin() {
    runs_.unpinBeside(shownExperiment(*shownJob(), {}));
}

std::string LiveTraining::newModelPath() {
    const QString name = QFileInfo(qt(job_->study().request.model).remove("sample:")).completeBaseName();
    return document_.temporaryPath(
        qt(fmt::format("{}-{}-{}.onnx", name.toStdString(), job_->stageNoun(), run_.stages.size() - 1)));
}

void LiveTraining::saveThen(const std::string& path, const std::function<void()>& saved) {
    saver_.submit([path, saved, job = job_, weights = run_.weights](const JobContext& context) {
        saveTrained(*job, weights, path);
        context.deliver(saved);
    });
}

void LiveTraining::handOver() {
    const StudyRequest request = trainedStudy(*job_, newModelPath());
    setup_.passOver(request);
    saveThen(request.model, [this, request] {
        document_.open(request);
        isHandingOver_ = true;
    });
}

void LiveTraining::planComparison() {
    const std::string path = newModelPath();
    saveThen(path, [this, plan = beforeAndAfter(*job_, path)] { Q_EMIT comparisonPlanned(plan); });
}

QString LiveTraining::progressText() const {
    if (!job_)
        return {};
    const size_t current = std::clamp<size_t>(run_.stages.size(), 1, std::max<size_t>(job_->length(), 1));
    return qt(fmt::format("{}: {} {} of {}", isPaused() ? "Training paused" : "Training", job_->stageNoun(),
                          current, job_->length()));
}

Warnings LiveTraining::warnings() const {
    if (!setup_.isWatched() || !document_.study())
        return {};
    Warnings all = setup_.job() ? setup_.job()->warnings : Warnings();
    for (const Warning& warning : run_.warnings)
        if (std::ranges::count(job_->warnings, warning) == 0)
            all.push_back(warning);
    std::erase_if(all, [&](const Warning& warning) {
        return std::ranges::count(document_.study()->warnings, warning.code, &Warning::code) > 0;
    });
    return all;
}

} // namespace jostle
