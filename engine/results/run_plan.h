#pragma once

#include "experiments/experiment.h"

#include <span>

namespace jostle {

/// Opens studies, and keeps the last two open, since runs on one model tend to follow each other.
class StudyCache {
public:
    using Open = std::function<Study(const StudyRequest&, const Control&)>;

    explicit StudyCache(Open open) : open_(std::move(open)) {}

    std::shared_ptr<const Study> open(const StudyRequest& request, const Control& control);

private:
    Open open_;
    std::vector<std::pair<StudyRequest, std::shared_ptr<const Study>>> recent_;
};

/// Whether a setting of a study is one that each of several compared models has for itself.
bool isOfAModel(const Field& field);

/// Returns the request that opens the model of `other`, read as `other` reads it, on the samples of
/// `request`.
StudyRequest onSameSamples(StudyRequest request, StudyRequest other);

/// Puts a preset in place of any other preprocessing.
void choosePreset(StudyRequest& request, const std::string& preset);

/// Several models, each under the same attacks, noises or strategies.
struct RunPlan {
    /// A model without a name gets one.
    std::vector<NamedModel> models;
    /// Returns the same runs for each model, with its own classes. An empty list of ε or of levels is filled
    /// with values that suit all the models.
    std::function<std::vector<AnyRun>(const Study&)> runsFor;
    /// Each attack's images are also scored on every model.
    bool transfers = false;
};

/// Opens each model and refuses whatever would fail later. Returns the runs model by model, and then the
/// transfers. They have no results, but have names and looks that differ from those of the `kept` runs.
std::vector<Experiment> plannedRuns(RunPlan plan, StudyCache& studies, std::span<const Experiment> kept,
                                    const Control& control);

/// Returns the colours with those first that the fewest of the `kept` runs of this kind have.
std::vector<size_t> leastUsedColours(const Experiment& run, std::span<const Experiment> kept);

/// The theme has this many colours for runs.
constexpr size_t runColours = 10;

} // namespace jostle
