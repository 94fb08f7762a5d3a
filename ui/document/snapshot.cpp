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
        parts.push_back({document.study()->request, document.view().comparison});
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
    entries_.push_front({study.request, {}, fingerprintOf(alone, control)});
}

void HashBook::note(const TrainingData& data, const Control& control) {
    entries_.push_front({data.study.request, data.testPath, fingerprintOf(data, control)});
}

const Fingerprint* HashBook::find(const StudyRequest& study, const std::optional<std::string>& test) const {
    const auto found = std::ranges::find_if(
        entries_, [&](const Entry& entry) { return entry.study == study && entry.test == test; });
    return found == entries_.end() ? nullptr : &found->hashes;
}

Experiment HashBook::complete(const Snapshot& snapshot) {
    Experiment experiment = snapshot.experiment;
    if (find(experiment.study, {}) == nullptr)
        note(*snapshot.study, {});
    if (const auto& job = snapshot.training;
        job && find(job->study().request, job->data->testPath) == nullptr)
        note(*job->data, {});
    experiment.hashes = *find(experiment.study, {});
    for (Part& part : experiment.parts) {
        const auto* order = std::get_if<TrainingOrder>(&part.question);
        const Fingerprint* known =
            find(part.study, order != nullptr ? std::optional(order->test) : std::nullopt);
        if (part.hashes == Fingerprint() && known != nullptr)
            part.hashes = *known;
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
