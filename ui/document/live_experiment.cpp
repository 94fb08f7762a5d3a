#include "document/live_experiment.h"

#include "io/text.h"
#include "jobs/mailbox.h"
#include "presenters/gallery_pictures.h"
#include "results/run_names.h"

#include <algorithm>
#include <cmath>

namespace jostle {

LiveExperiment::LiveExperiment(Document& document, RunList& runs, AnyRun blank, Wish wish)
    : LiveJob(document, false), runs_(runs), blank_(std::move(blank)), wish_(std::move(wish)),
      shown_{.run = blank_} {
    connect(&runs, &RunList::changed, this, &LiveJob::changed);
}

void LiveExperiment::reopened(bool sameFiles) {
    standIn_ = nullptr;
    // Files that are opened again may have changed.
    if (!sameFiles) {
        recent_.clear();
        firstWanted_.reset();
    }
    clear();
}

void LiveExperiment::clear() {
    study_.reset();
    shown_ = {.run = blank_};
    settle(State::Empty);
}

/// The file's experiment stands in for what the view asked when the file was opened. So its result is shown
/// even if it has another attack or other points, until the view asks for something else.
const Experiment* LiveExperiment::storedFor(const Experiment& wanted) {
    const Project* stored = document_.stored();
    if (filing_ == Filing::None || stored == nullptr || stored->study != wanted.study)
        return nullptr;
    if (!firstWanted_ && stored->view == document_.view())
        firstWanted_ = wanted;
    if (!firstWanted_ || !firstWanted_->hasSameRequest(wanted))
        return nullptr;
    for (const Experiment& experiment : stored->experiments)
        if (experiment.pin.empty() && experiment.study == stored->study &&
            (filing_ == Filing::SameRequest ? experiment.hasSameRequest(wanted)
                                            : experiment.sharesPlaceWith(wanted)))
            return &experiment;
    return nullptr;
}

void LiveExperiment::refresh() {
    const Study& study = *document_.study();
    std::optional<AnyRun> wished = wish_(study, document_.view(), document_.ranges());
    if (!wished) {
        if (hasRequest())
            clear();
        return;
    }
    Experiment wanted{.study = study.request,
                      .run = std::move(*wished),
                      .hashes = {.model = study.modelHash},
                      .studySerial = study.serial};
    standIn_ = storedFor(wanted);
    if (standIn_ != nullptr)
        wanted.run = standIn_->withoutResult().run;
    if (hasRequest() && shown_.hasSameRequest(wanted))
        return;

    const auto known = std::ranges::find_if(recent_, [&](const Experiment& each) {
        return each.study == wanted.study && each.hasSameRequest(wanted);
    });
    if (known != recent_.end())
        wanted.run = known->run;
    else if (standIn_ != nullptr)
        wanted.run = standIn_->run;

    if (wanted.hasResult() || isWatched())
        show(std::move(wanted));
    else if (hasRequest())
        clear();
}

void LiveExperiment::show(Experiment experiment) {
    study_ = document_.study();
    shown_ = std::move(experiment);
    if (shown_.hasResult())
        settle(shown_.done() < 1 ? State::Stopped : State::Done);
    else
        restart();
}

void LiveExperiment::restart() {
    shown_ = shown_.withoutResult();
    start([this, study = study_, wanted = shown_](const JobContext& context) {
        Mailbox<Experiment> mailbox(context, [this](Experiment newest) {
            const bool hasMoreSamples = newest.samples() > shown_.samples();
            shown_ = std::move(newest);
            pauseIfSampled(hasMoreSamples);
            Q_EMIT changed();
        });
        const RunContext lent{
            .control = context.control, .picture = shownPicture, .examplePicture = examplePicture};
        mailbox.post(
            wanted.computed(*study, lent, [&](const Experiment& partial) { mailbox.post(partial); }));
    });
}

void LiveExperiment::finished() {
    constexpr size_t remembered = 64;
    if (shown_.hasLargeResults())
        return;
    recent_.push_front(shown_);
    if (recent_.size() > remembered)
        recent_.pop_back();
}

void LiveExperiment::setWanted(bool wanted) {
    if (!wanted && isWatched() && hasRequest())
        clear();
    setWatched(wanted);
    if (wanted && state() == State::Done)
        Q_EMIT changed();
}

void LiveExperiment::setFloor(LiveExperiment& proofs) {
    floor_ = &proofs;
    connect(&proofs, &LiveJob::changed, this, &LiveJob::changed);
}

Scene LiveExperiment::scene() const {
    const bool hasFloor = floor_ != nullptr && floor_->hasResult() && document_.view().proves;
    return {
        .study = *study_, .pins = runs_.all(), .proofs = hasFloor ? &floor_->run<CertifyKind>() : nullptr};
}

Charts LiveExperiment::charts() const {
    if (!hasRequest())
        return {};
    Charts charts = chartsOf(scene(), shown_);
    if (state() != State::Stopped && state() != State::Sampled)
        return charts;
    const QString mark = state() == State::Stopped ? "Stopped early · " : "A first sample · ";
    // A map's caption has the samples of the cells that have come furthest.
    const auto isMap = []<class Kind>(const Run<Kind>&) {
        return std::is_same_v<typename Kind::Result, AccuracyMap>;
    };
    const QString uneven = std::visit(isMap, shown_.run) ? "Some cells have fewer samples · " : "";
    for (Chart& chart : charts) {
        if (auto* plot = std::get_if<Plot>(&chart))
            plot->subtitle.prepend(mark);
        else if (auto* map = std::get_if<HeatMap>(&chart))
            map->subtitle.prepend(mark + uneven);
    }
    return charts;
}

Table LiveExperiment::table() const {
    return exportedTable(scene(), shown_);
}

QString LiveExperiment::progressText() const {
    const SampleSet& samples = study_->samples;
    if (state() == State::Sampled && shown_.samples() < samples.size())
        return qt(fmt::format("{}: {} of {}", shown_.title(), shown_.samples(),
                              counted(samples.size(), samples.noun())));
    if (!shown_.goesSampleBySample())
        return qt(fmt::format("{}: {}%", shown_.title(), static_cast<int>(100 * done())));
    const double finishedSamples = std::round(done() * static_cast<double>(samples.size()));
    return qt(fmt::format("{}: {:.0f} of {}", shown_.title(), finishedSamples,
                          counted(samples.size(), samples.noun())));
}

Warnings LiveExperiment::warnings() const {
    return state() == State::Running ? Warnings() : shown_.warnings();
}

std::vector<Experiment> LiveExperiment::experiments() const {
    if (filing_ == Filing::None || state() == State::Failed)
        return {};
    if (hasRequest())
        return {shown_};
    if (standIn_ != nullptr)
        return {*standIn_};
    return {};
}

bool LiveExperiment::canPin() const {
    const bool hasEnded = state() == State::Done || state() == State::Stopped || state() == State::Sampled;
    return hasEnded && shown_.canBePinned() && !runs_.isPinned(shown_);
}

void LiveExperiment::pin() {
    const Plot alone = findChart<Plot>(chartsOf({*study_}, shown_)).value();
    std::string description = alone.series.front().name.toStdString();
    // Among its rivals, the curve is named after its class or its head alone.
    if (alone.series.size() > 1)
        description += fmt::format(", {} · {}", runTitle(shown_), shortModelName(shown_.study));
    runs_.pin(shown_, *study_, description);
    if (scene().proofs != nullptr && floor_->canPin())
        floor_->pin();
}

} // namespace jostle
