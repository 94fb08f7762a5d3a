#include "document/snapshot.h"

#include "presenters/gallery_pictures.h"

#include <algorithm>

namespace jostle {
namespace {

/// Returns the stored experiments that no page shows, which only a file that was edited by hand has.
std::vector<Experiment> unshownExperiments(const Project& stored) {
    std::vector<Experiment> unshown;
    for (auto each = stored.experiments.begin(); each != stored.experiments.end(); ++each) {
        const bool isSecond = std::any_of(stored.experiments.begin(), each, [&](const Experiment& other) {
            return other.pin.empty() && other.sharesPlaceWith(*each);
        });
        if (each->pin.empty() && each->as<TrainingKind>() == nullptr &&
            ((isSecond && !isSliderColumn(*each, stored.view)) || each->study != stored.study))
            unshown.push_back(*each);
    }
    return unshown;
}

} // namespace

Snapshot takeSnapshot(Workspace& work) {
    const Document& document = work.document;
    Project project{.study = document.study()->request,
                    .view = document.view(),
                    .ranges = document.ranges(),
                    .training = work.trainingSetup.choices()};
    const auto add = [&project](std::vector<Experiment> more) {
        std::ranges::move(more, std::back_inserter(project.experiments));
    };
    add(work.comparison.experiments());
    for (const LiveJob* job : work.jobs())
        add(job->experiments());
    add(work.runs.all());
    if (const Project* stored = document.stored())
        add(unshownExperiments(*stored));
    return {std::move(project), document.study()};
}

void HashBook::note(const Study& study, const Control& control) {
    const Key key(study.serial, std::nullopt);
    if (entries_.contains(key))
        return;
    // The curves need the cores more.
    Study alone = study;
    alone.threads = 1;
    entries_.emplace(key, fingerprintOf(alone, control));
}

void HashBook::note(const TrainingData& data, const Control& control) {
    if (const Key key(data.study.serial, data.testPath); !entries_.contains(key))
        entries_.emplace(key, fingerprintOf(data, control));
}

Project HashBook::complete(const Snapshot& snapshot) {
    Project project = snapshot.project;
    note(*snapshot.study, {});
    project.hashes = entries_.at({snapshot.study->serial, std::nullopt});
    for (Experiment& experiment : project.experiments) {
        Key key(experiment.studySerial, std::nullopt);
        if (const auto* training = experiment.as<TrainingKind>()) {
            key.second = training->request.testData;
            if (training->request.job)
                note(*training->request.job->data, {});
        }
        // An experiment that comes from a file has no entry, and keeps the hashes that it came with.
        if (const auto known = entries_.find(key); known != entries_.end())
            experiment.hashes = known->second;
        if (auto* gallery = experiment.as<GalleryKind>(); gallery != nullptr && gallery->result)
            compressPictures(*snapshot.study, *gallery->result);
    }
    return project;
}

} // namespace jostle
