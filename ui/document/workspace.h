#pragma once

#include "document/eps_finder.h"
#include "document/level_jobs.h"
#include "document/live_answer.h"
#include "document/live_comparison.h"
#include "document/live_experiment.h"
#include "document/live_training.h"
#include "document/live_weights.h"
#include "document/run_queue.h"

#include <list>

namespace jostle {

/// The document, and all the work that follows it.
class Workspace {
public:
    Workspace();

    /// Returns the job of a kind that follows the view.
    template <FollowsView Kind>
    LiveExperiment& live() {
        return *std::ranges::find_if(
            experiments_, [](const LiveExperiment& each) { return each.shown().as<Kind>() != nullptr; });
    }

    const LevelJobs& atLevel() const { return *atLevel_; }

    /// This is a second curve along ε, which follows the current image of a set.
    LiveExperiment& imageCurve() { return *imageCurve_; }
    /// This is the same along a corruption.
    LiveExperiment& imageCorruptionCurve() { return *imageCorruptionCurve_; }
    /// This has all of ImageNet-C's corruptions at all their severities.
    LiveExperiment& corruptionProfile() { return *corruptionProfile_; }

    /// This finds the proven radius of the current image.
    LiveExperiment& imageProofs() { return *imageProofs_; }
    /// Returns the panes as they are shown, with the verdict of the certificates. They must have a result.
    Triptych panes() const;

    /// These measure the accuracy where the sliders stand.
    std::list<LiveAnswer>& answers() { return answers_; }
    std::vector<LiveJob*> jobs();
    /// Sets the time after which a long curve or map pauses on the samples that it has done.
    void setSampleSeconds(double seconds);

    Document document;
    RunList runs{document};
    RunQueue queue{document, runs};
    LiveComparison comparison{document};
    EpsFinder epsFinder{document};
    LiveWeights weights{document};
    TrainingSetup trainingSetup{document};
    LiveTraining training{document, trainingSetup, runs};

private:
    std::optional<LevelJobs> atLevel_;
    std::list<LiveExperiment> experiments_;
    LiveExperiment* imageCurve_ = nullptr;
    LiveExperiment* imageCorruptionCurve_ = nullptr;
    LiveExperiment* corruptionProfile_ = nullptr;
    LiveExperiment* imageProofs_ = nullptr;
    std::list<LiveAnswer> answers_;
};

} // namespace jostle
