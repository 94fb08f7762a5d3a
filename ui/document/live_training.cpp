#include "document/live_training.h"

#include "figures/part_plots.h"

#include <QFileInfo>

namespace jostle {
namespace {

Part pinOf(Part run, std::string name) {
    run.pin = std::move(name);
    std::get<Trained>(run.answer).run.weights.clear();
    return run;
}

} // namespace

LiveTraining::LiveTraining(Document& document, TrainingSetup& setup)
    : LiveJob(document, true), setup_(setup) {
    connect(&setup, &TrainingSetup::changed, this, [this] {
        if (waitingToResume_ && !setup_.isBusy())
            begin(*waitingToResume_);
        Q_EMIT changed();
    });
    connect(this, &LiveJob::ended, &setup, &TrainingSetup::prepare);
    connect(&saver_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            Q_EMIT handOverFailed(message);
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
    isPinned_ = false;
    *paused_ = false;
    start([this, resume, job = job_, paused = paused_](const JobContext& context) {
        const Control control([&] {
            for (context.control.checkpoint(); *paused; context.control.checkpoint())
                std::this_thread::sleep_for(std::chrono::milliseconds(20));
            return false;
        });
        // Rounds of a small model can come faster than the window paints.
        const auto waiting = std::make_shared<std::atomic<int>>(0);
        TrainingRun newest;
        const auto show = [&] {
            ++*waiting;
            context.deliver([this, waiting, newest] {
                --*waiting;
                run_ = newest;
                Q_EMIT changed();
            });
        };
        try {
            newest =
                runTraining(*job, {.enabled = true, .resume = resume}, control, [&](const TrainingRun& run) {
                    newest = run;
                    if (*waiting < 2)
                        show();
                });
        } catch (...) {
            show();
            throw;
        }
        show();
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
    return trainingPlot(
        *shownJob(), shownRun(), head, value,
        std::span(pins_).first(pins_.size() - (isPinned_ && shownJob() == job_.get() ? 1 : 0)));
}

Part LiveTraining::partOfRun() const {
    return {job_->study().request,     TrainingOrder{job_->data->testPath, job_->request},
            trainedOf(*job_, run_),    {},
            {job_->study().modelHash}, job_->study().serial};
}

std::vector<Part> LiveTraining::parts() const {
    std::vector<Part> all;
    if (restoring_)
        all.push_back(*restoring_);
    else if (hasTrained())
        all.push_back(partOfRun());
    // The next run is part of the experiment while it is in view, or as long as it is the file's.
    const Experiment* stored = document_.stored();
    if (const auto& next = setup_.job();
        next && (setup_.isWatched() || state() == State::Running) && !setup_.isBusy()) {
        const Part part{next->study().request, TrainingOrder{next->data->testPath, next->request}};
        if (all.empty() || all[0].study != part.study || all[0].question != part.question)
            all.push_back(part);
    } else if (stored != nullptr && stored->training == setup_.choices()) {
        std::ranges::copy_if(stored->parts, std::back_inserter(all), [&](const Part& part) {
            return std::holds_alternative<TrainingOrder>(part.question) && part.answer.index() == 0 &&
                   (all.empty() || all[0].question != part.question);
        });
    }
    all.insert(all.end(), pins_.begin(), pins_.end());
    return all;
}

void LiveTraining::reopened(bool sameFiles) {
    if (sameFiles || document_.stored() == nullptr)
        return;
    job_.reset();
    run_ = {};
    pins_.clear();
    restoring_.reset();
    isPinned_ = false;
    *paused_ = false;
    for (const Part& part : document_.stored()->parts) {
        if (!std::holds_alternative<Trained>(part.answer))
            continue;
        if (part.pin.empty() && !restoring_)
            restoring_ = part;
        else
            pins_.push_back(part.pin.empty() ? pinOf(part, "Another run") : part);
    }
    if (restoring_)
        restore();
    else
        settle(State::Empty);
}

/// Its job has to be made again, from the samples.
void LiveTraining::restore() {
    start([this, part = *restoring_, lender = document_.study()](const JobContext& context) {
        const auto& order = std::get<TrainingOrder>(part.question);
        try {
            const auto job = std::make_shared<const TrainingJob>(
                loadTrainingData(openStudy(part.study, context.control, lender.get()), order.test,
                                 context.control),
                order.request);
            const Warnings changes =
                changesSince(part.hashes, fingerprintOf(*job->data, context.control), part.study);
            if (!changes.empty())
                throw InputError(changes.front().message);
            context.deliver([this, job, run = runOf(*job, std::get<Trained>(part.answer))] {
                restoring_.reset();
                job_ = job;
                run_ = run;
                const StudyRequest& open = document_.study()->request;
                if (open.model != job->study().request.model && document_.isTemporary(qt(open.model)))
                    setup_.startFrom({job, &job->study()});
                Q_EMIT changed();
            });
        } catch (const InputError& error) {
            context.deliver([this] { pins_.push_back(pinOf(*std::exchange(restoring_, {}), "As saved")); });
            refuse("The stored training run is shown as a pin. {}", error.what());
        }
        if (part.done() < 1)
            throw Stopped();
    });
}

void LiveTraining::restart() {
    if (restoring_)
        restore();
    else
        launch(job_, true);
}

bool LiveTraining::canPin() const {
    return hasTrained() && !isPinned_ && state() != State::Running;
}

void LiveTraining::pin() {
    pins_.push_back(pinOf(partOfRun(), fmt::format("Pin {}: {}", pins_.size() + 1, job_->title())));
    isPinned_ = true;
    Q_EMIT changed();
}

void LiveTraining::clearPins() {
    pins_.clear();
    isPinned_ = false;
    Q_EMIT changed();
}

void LiveTraining::handOver() {
    const Study& study = job_->study();
    StudyRequest request = study.request;
    const QString name = QFileInfo(qt(request.model).remove("sample:")).completeBaseName();
    request.model = document_.temporaryPath(
        qt(fmt::format("{}-{}-{}.onnx", name.toStdString(), job_->stageNoun(), run_.stages.size() - 1)));
    // The saved file states these.
    request.preprocess.clear();
    request.mean.clear();
    request.deviation.clear();
    request.classesFile.clear();
    if (job_->data->test) {
        request.data = {job_->data->testPath};
        request.clientFolders =
            request.clientFolders && holdsClientFolders(request.data.front(), study.request.data.front());
        request.bounds.clear();
        request.labelOffset = study.samples.labelOffsets[study.headIndex];
    }
    request.inputNode.clear();
    request.outputNodes.clear();
    request.step.reset();
    setup_.passOver(request);
    saver_.submit([this, request, job = job_, weights = run_.weights](const JobContext& context) {
        saveTrained(*job, weights, request.model);
        context.deliver([this, request] { document_.open(request); });
    });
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
