#pragma once

#include "experiments/training/training_job.h"

/// The window's starting choices. They only fill in a `TrainingRequest`, so commands and files never name
/// them.
namespace jostle {

/// What the choices depend on, besides the user's wishes.
struct TrainingStart {
    bool isSample = false;
    bool isUntrained = false;
    bool hasStatistics = false; ///< This is true if the model has batch norm.
    size_t weights = 0;
    size_t samples = 0; ///< This many are trained on.

    /// Until the training data has been read, the samples that are open stand in for it.
    static TrainingStart of(const Study& study);
};

/// Sets the optimiser, its rate, the batch, the epochs and the frozen tensors to suit the start and the rest
/// of the request.
void suggestRecipe(TrainingRequest& request, const TrainingStart& start);
bool hasSuggestedRecipe(const TrainingRequest& request, const TrainingStart& start);

struct TrainingPreset {
    std::string name;
    std::string title;
    std::string explanation;
    TrainingRequest scenario; ///< This has only what sets the preset apart.
    bool isAdversarial = false;
    bool hasWeightNoise = false;

    /// Keeps the request's seed, its heads, and whether it starts from fresh weights. Training with weight
    /// noise always starts from the loaded ones.
    TrainingRequest appliedTo(const TrainingRequest& request, const TrainingStart& start) const;
    bool matches(const TrainingRequest& request, const TrainingStart& start) const;
};

const std::vector<TrainingPreset>& trainingPresets();

} // namespace jostle
