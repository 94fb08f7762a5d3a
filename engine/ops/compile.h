#pragma once

#include "core/precision.h"
#include "runtime/plan.h"

#include <set>

namespace jostle {

struct PlanOptions {
    int64_t batch = 1;
    bool inputGradient = false;
    int threads = 1;
    Precision precision = Precision::Fp32;
    std::string watched; ///< An inner value to keep, with its gradient.
    bool weightGradients = false;
    /// oneDNN's ReLU and pooling turn NaN into a number. With this, an overflow in any layer makes the
    /// sample's outputs NaN.
    bool catchesOverflow = false;
    std::set<size_t> fixedWeights; ///< The indices of the weights that get no gradient.
    /// The dropouts and batch norms that run in training mode, by their outputs. A dropout multiplies by the
    /// feed of its name. A batch norm reads the feed `filledShare`, and leaves its statistics as a tap.
    std::set<std::string> trainingNodes;
    /// Winograd's method spreads the rounding of one huge value over its neighbours, so it is never used
    /// together with `catchesOverflow`.
    bool allowsWinograd = true;

    auto operator<=>(const PlanOptions&) const = default;
};

/// The name of the feed that says what share of a training batch is filled.
inline const std::string filledShare = "(filled share)";

/// Returns `wanted`, or fp32 if this processor has no bf16.
Precision usablePrecision(Precision wanted);

/// Lowers a graph to a plan whose input and outputs are row-major.
std::shared_ptr<const Plan> compile(const Graph& graph, const PlanOptions& options);

} // namespace jostle
