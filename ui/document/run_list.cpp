#include "document/run_list.h"

#include "presenters/kept_runs.h"
#include "results/run_names.h"
#include "results/run_plan.h"

#include <algorithm>

namespace jostle {
namespace {

/// Turns those guesses into facts that are stated, with the same value, among `others`.
bool confirmGuesses(Assumptions& assumptions, const Assumptions& others) {
    bool hasChanged = false;
    for (Assumption& own : assumptions) {
        for (const Assumption& other : others) {
            if (own.isGuess() && other.source == Assumption::Source::User && other.name == own.name &&
                other.value == own.value) {
                own = other;
                hasChanged = true;
            }
        }
    }
    return hasChanged;
}

} // namespace

RunList::RunList(Document& document) {
    connect(&document, &Document::opened, this, [this, &document](bool sameFiles) {
        if (sameFiles) {
            takeConfirmations(*document.study());
            return;
        }
        removed_.clear();
        if (document.stored() == nullptr)
            return;
        runs_.clear();
        ids_.clear();
        for (const Experiment& experiment : document.stored()->experiments)
            if (!experiment.pin.empty())
                append(experiment);
        // The jobs that draw the pins have yet to forget the earlier files.
        QMetaObject::invokeMethod(this, &RunList::changed, Qt::QueuedConnection);
        Q_EMIT replaced();
    });
}

void RunList::takeConfirmations(const Study& study) {
    bool hasChanged = false;
    for (Experiment& run : runs_) {
        const bool hasItsFiles =
            run.hashes.model == study.modelHash && dataPathsOf(run.study) == dataPathsOf(study.request);
        if (hasItsFiles && confirmGuesses(run.assumptions, study.assumptions))
            hasChanged = true;
    }
    // The jobs that draw the pins have yet to take the new study in.
    if (hasChanged)
        QMetaObject::invokeMethod(this, &RunList::changed, Qt::QueuedConnection);
}

std::optional<size_t> RunList::rowOf(Id id) const {
    const auto place = std::ranges::find(ids_, id);
    return place == ids_.end() ? std::nullopt : std::optional(static_cast<size_t>(place - ids_.begin()));
}

const Experiment* RunList::find(Id id) const {
    const std::optional<size_t> row = rowOf(id);
    return row ? &runs_[*row] : nullptr;
}

void RunList::append(Experiment run) {
    if (!run.listing) {
        // The first colour is left to the curve that such a pin was saved beside.
        std::vector<size_t> colours = leastUsedColours(run, runs_);
        std::erase(colours, 0);
        run.listing = Listing{.look = {.colour = colours.front()}};
    }
    runs_.push_back(run.lightened());
    ids_.push_back(++lastId_);
}

RunList::Id RunList::add(Experiment run) {
    run.pin = distinctName(run.pin, run, runs_);
    append(std::move(run));
    Q_EMIT changed();
    return lastId_;
}

void RunList::pin(const Experiment& run, const Study& study, const std::string& name) {
    for (size_t row = 0; row < runs_.size(); ++row) {
        if (runs_[row].isSameRunAs(run)) {
            restyle({ids_[row]}, [](Look& look) { look = {look.colour, look.line}; });
            return;
        }
    }
    Experiment kept = run;
    kept.pin = name;
    kept.listing = listingOf(study);
    kept.listing->look.colour = leastUsedColours(run, runs_).front();
    if (kept.assumptions.empty())
        kept.assumptions = study.assumptions;
    add(std::move(kept));
}

bool RunList::isPinned(const Experiment& run) const {
    Runs pins = pinsBeside(run, runs_);
    return takeOwnPin(run, pins) != nullptr;
}

bool RunList::hasPinsBeside(const Experiment& live) const {
    return !pinsBeside(live, runs_).empty();
}

void RunList::unpinBeside(const Experiment& live) {
    std::vector<Id> ids;
    for (const Experiment* pin : pinsBeside(live, runs_))
        ids.push_back(ids_[static_cast<size_t>(pin - runs_.data())]);
    restyle(ids, [](Look& look) { look.isPinned = false; });
}

void RunList::rename(Id id, const std::string& name) {
    Experiment& run = runs_[rowOf(id).value()];
    if (name.empty() || name == run.pin)
        return;
    run.pin = distinctName(name, run, runs_);
    Q_EMIT changed();
}

void RunList::restyle(const std::vector<Id>& ids, const std::function<void(Look&)>& change) {
    for (const Id id : ids)
        change(runs_[rowOf(id).value()].listing.value().look);
    Q_EMIT changed();
}

void RunList::remove(const std::vector<Id>& ids) {
    std::vector<Row> kept = rows();
    std::erase_if(kept, [&](const Row& row) { return std::ranges::count(ids, row.id) > 0; });
    restore(kept);
}

void RunList::update(Id id, Experiment run, bool isFinal) {
    const std::optional<size_t> row = rowOf(id);
    if (!row)
        return;
    Experiment& own = runs_[*row];
    run.pin = own.pin;
    confirmGuesses(run.assumptions, own.assumptions);
    run.listing.value().look = own.listing.value().look;
    own = run.lightened();
    if (isFinal)
        Q_EMIT changed();
    else
        Q_EMIT progressed(id);
}

std::vector<RunList::Row> RunList::rows() const {
    std::vector<Row> all;
    all.reserve(runs_.size());
    for (size_t row = 0; row < runs_.size(); ++row)
        all.push_back({ids_[row], runs_[row].pin, runs_[row].listing.value().look});
    return all;
}

void RunList::restore(const std::vector<Row>& wanted) {
    if (wanted == rows())
        return;
    for (size_t row = 0; row < runs_.size(); ++row)
        removed_[ids_[row]] = std::move(runs_[row]);
    runs_.clear();
    ids_.clear();
    for (const Row& row : wanted) {
        Experiment& run = runs_.emplace_back(std::move(removed_.at(row.id)));
        removed_.erase(row.id);
        run.pin = row.name;
        run.listing.value().look = row.look;
        ids_.push_back(row.id);
    }
    Q_EMIT changed();
}

} // namespace jostle
