#pragma once

#include "experiments/common/explanation.h"
#include "experiments/common/proof_choice.h"
#include "experiments/common/scales.h"
#include "settings/figure_settings.h"

namespace jostle {

/// What the user has set on the window's pages.
struct View {
    static constexpr size_t mostTrials = 1000;

    ComparisonRequest comparison;
    size_t trials = defaultTrials;
    ExplanationRequest explanation;
    size_t mapTrials = 3; ///< A map costs as much as many curves, so it has fewer trials.
    size_t tensor = 0;    ///< The Weights page shows this one.
    Figures figures;
    std::vector<std::string> requirements; ///< Check tests these.

    // The Weights page's map of bit positions and its search for the fewest bits have defaults for these.
    std::string bitFormat;
    std::optional<double> bitRate;
    std::optional<double> allowedLoss;
    bool quantisesByChannel = false;
    /// The search for the worst bits stops at either of these two.
    std::optional<double> brokenAccuracy;
    std::optional<uint64_t> mostFlips;

    bool proves = false; ///< Explore seeks certificates beside its attack.
    ProofChoice proof;

    bool operator==(const View&) const = default;
};

Fields fieldsOf(View& view);

/// The sliders' ranges. They are stored, since they are estimates that another processor might round
/// otherwise.
struct Ranges {
    EpsScales eps;
    Scale gaussian;
    // These two are empty while a worker finds the range of the view's noise. A typed level widens `noise`.
    std::optional<Scale> suggestedNoise;
    std::optional<Scale> noise;
};

} // namespace jostle
