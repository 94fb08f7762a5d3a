#pragma once

#include "experiments/explanation.h"
#include "experiments/scales.h"
#include "experiments/training_job.h"

namespace jostle {

/// What the user has set on the pages.
struct View {
    ComparisonRequest comparison;
    size_t trials = 10;
    ExplanationRequest explanation;
    size_t mapTrials = 3; ///< Of layer sensitivity and the ε × noise map, which cost many curves each.
    size_t tensor = 0;    ///< The one that the Weights page shows.

    bool operator==(const View&) const = default;
};

/// What the user has set on the Train page.
struct TrainingChoices {
    TrainingRequest request{.federated = true};
    /// Where these are left open, they follow from the images that are open.
    std::optional<std::string> data;
    std::optional<std::string> testData;
    std::map<std::string, std::string> labelColumns; ///< By head.

    bool operator==(const TrainingChoices&) const = default;
};

/// The sliders' ranges. They are estimates, so another processor might round them otherwise.
struct Ranges {
    EpsScales eps;
    Scale gaussian;
    /// Of the view's noise, if that is known: as suggested, and as widened by a typed level.
    std::optional<Scale> suggestedNoise;
    std::optional<Scale> noise;
};

} // namespace jostle
