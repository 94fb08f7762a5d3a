#pragma once

#include "cli/report.h"
#include "experiments/experiment.h"
#include "experiments/saving.h"

namespace jostle {

/// What the experiments of one command line have in common.
struct Job {
    Ranks& ranks;
    std::vector<std::string> freshJournals; ///< In the cache, and of no use if the job was quick.
};

struct Invocation {
    const Options& options;
    const Study& study;
    const Control& control;
    Job& job;
    mutable std::optional<Fingerprint> knownHashes;

    bool leads() const { return job.ranks.leads(); }
    const Fingerprint& hashes() const {
        return knownHashes ? *knownHashes : knownHashes.emplace(fingerprintOf(study, control));
    }
};

Report inspectCommand(const Invocation& call);
Report predictCommand(const Invocation& call);
Report evaluateCommand(const Invocation& call);
Report benchCommand(const Invocation& call);
Report attackCommand(const Invocation& call);
Report curveCommand(const Invocation& call);
Report galleryCommand(const Invocation& call);
Report noiseCommand(const Invocation& call);
Report layersCommand(const Invocation& call);
Report gridCommand(const Invocation& call);
Report landscapeCommand(const Invocation& call);
Report tensorCommand(const Invocation& call);
/// Both "train" and "federate".
Report trainingCommand(const Invocation& call);
/// It opens its studies itself.
Report runCommand(const Options& options, const Control& control, Job& job);

/// On every rank. The leader downloads a model first, so that the others find it in the cache.
Study openTogether(StudyRequest request, const Control& control, Ranks& ranks, const Study* lender = nullptr);
TrainingRun followTraining(Report& report, const Invocation& call, const TrainingJob& job,
                           const Fingerprint& hashes);
Gallery followGallery(Report& report, const Invocation& call, const GalleryRequest& request,
                      bool withPictures);

// These put a result into the report, as its command gives it.
void describe(Report& report, const Study& study, const Comparison& comparison,
              const std::optional<Explanation>& explanation = {});
void describe(Report& report, const Study& study, const AttackCurveRequest& request, const Curve& curve);
void describe(Report& report, const Study& study, const NoiseCurveRequest& request, const Curve& curve);
void describe(Report& report, const Study& study, const GalleryRequest& request, const Gallery& gallery);
void describe(Report& report, const Study& study, const LayerRequest& request, const AccuracyMap& map);
void describe(Report& report, const Study& study, const GridRequest& request, const AccuracyMap& map);
void describe(Report& report, const Study& study, const LandscapeRequest& request,
              const Landscape& landscape);
void describe(Report& report, const TrainingJob& job, const TrainingRun& run);

ExportOptions exportOptionsOf(const Options& options);
void noteSettings(Report& report, const Options& options, const AttackChoice& attack);
void noteSettings(Report& report, const NoiseChoice& noise);

} // namespace jostle
