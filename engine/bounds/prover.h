#pragma once

#include "bounds/linear_pass.h"
#include "core/control.h"
#include "model/head.h"

namespace jostle {

/// The methods that bound a whole region at once, from the cheapest to the tightest.
enum class BoundMethod { Ibp, Crown, Alpha };

/// Returns the quantities that are all positive where the head gives this class. The list is empty for the
/// class of a multi-label head that stands for all other sets.
std::vector<Difference> marginsOf(const LayeredModel& model, const Head& head, int label);

/// Bounds the margins of one region after another. One thread uses it at a time.
class Prover {
public:
    /// Both must outlive it.
    Prover(const LayeredModel& model, const Control& control);

    /// Returns a lower bound for each margin over the region. It stops tuning those that are above `enough`.
    /// Afterwards `pass` is planned for the logits, on the region's relaxation, for as long as the region
    /// lasts.
    std::vector<double> bound(const Region& region, std::span<const Difference> margins, BoundMethod method,
                              double enough = INFINITY);

    const LayeredModel& model() const { return model_; }
    const Control& control() const { return control_; }
    const Relaxation& relaxation() const { return relaxation_; }
    LinearPass& pass() { return pass_; }

private:
    void tighten(const LayeredModel::Layer& layer, bool tunes);
    LaneBounds boundLanes(std::span<const Difference> differences, bool tunes, double enough);

    const LayeredModel& model_;
    const Control& control_;
    Relaxation relaxation_;
    LinearPass pass_;
};

} // namespace jostle
