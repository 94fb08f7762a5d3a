#include "document/snapshot.h"

#include "experiments/reopening.h"
#include "figures/part_plots.h"

namespace jostle {
namespace {

/// Those that no page shows, which only a file that was edited by hand has.
std::vector<Part> unshownParts(const Experiment& stored) {
    std::vector<Part> parts;
    for (auto part = stored.parts.begin(); part != stored.parts.end(); ++part) {
        const bool isSecond = std::any_of(stored.parts.begin(), part, [&](const Part& other) {
            return other.pin.empty() && areOfOneKind(other.question, part->question);
        });
        if (part->pin.empty() && !std::holds_alternative<TrainingOrder>(part->question) &&
            (isSecond || part->study != stored.study))
            parts.push_back(*part);
    }
    return parts;
}

} // namespace

Snapshot takeSnapshot(Workspace& work) {
    const Document& document = work.document;
    Snapshot snapshot{{.study = document.study()->request,
                       .view = document.view(),
                       .ranges = document.ranges(),
                       .training = work.trainingSetup.choices()},
                      document.study(),
                      work.training.job(),
                      work.gallery.pairs()};
    std::vector<Part>& parts = snapshot.experiment.parts;
    if (const auto& shown = work.comparison.result();
        document.canExplore() && work.comparison.failure().isEmpty()) {
        parts.push_back({.study = document.study()->request,
                         .question = document.view().comparison,
                         .opening = document.study()->serial});
        if (shown && shown->study == document.study() &&
            shown->comparison.request == document.view().comparison)
            parts.back().answer = attackedImageOf(shown->comparison);
    }
    for (const LiveJob* job :
         std::initializer_list<LiveJob*>{&work.attackCurve, &work.imageCurve, &work.noiseCurve, &work.gallery,
                                         &work.layers, &work.grid, &work.landscape, &work.training})
        std::ranges::copy(job->parts(), std::back_inserter(parts));
    if (const Experiment* stored = document.stored())
        std::ranges::copy(unshownParts(*stored), std::back_inserter(parts));
    return snapshot;
}

void HashBook::note(const Study& study, const Control& control) {
    // The curves need the cores more.
    Study alone = study;
    alone.threads = 1;
    if (!entries_.contains({study.serial, {}}))
        entries_.emplace(Key(study.serial, {}), fingerprintOf(alone, control));
}

void HashBook::note(const TrainingData& data, const Control& control) {
    if (const Key key(data.study.serial, data.testPath); !entries_.contains(key))
        entries_.emplace(key, fingerprintOf(data, control));
}

Experiment HashBook::complete(const Snapshot& snapshot) {
    Experiment experiment = snapshot.experiment;
    note(*snapshot.study, {});
    if (snapshot.training)
        note(*snapshot.training->data, {});
    experiment.hashes = entries_.at({snapshot.study->serial, {}});
    for (Part& part : experiment.parts) {
        const auto* order = std::get_if<TrainingOrder>(&part.question);
        const auto known =
            entries_.find({part.opening, order != nullptr ? std::optional(order->test) : std::nullopt});
        if (known != entries_.end())
            part.hashes = known->second;
        // Only one that comes from a file has its hashes and its pictures already.
        auto* gallery = std::get_if<Gallery>(&part.answer);
        if (gallery == nullptr || !gallery->isEmpty())
            continue;
        for (const LiveGallery::Pair& pair : snapshot.pairs)
            gallery->pairs.push_back(
                {pair.entry, packPair(*snapshot.study, pair.original, pair.adversarial)});
        std::ranges::sort(gallery->pairs, {}, [](const GalleryPair& pair) { return pair.entry.sample; });
    }
    return experiment;
}

} // namespace jostle
