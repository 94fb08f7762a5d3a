#pragma once

#include "attacks/box.h"
#include "attacks/norms/norm.h"
#include "bounds/branching.h"
#include "study/study.h"

namespace jostle {

/// Whether bounds are worked out in this norm.
bool hasBounds(const Norm* norm);

/// Seeks certificates for one sample of a study after another, on the loaded weights. One thread uses it at a
/// time.
class SampleProver {
public:
    /// `study` and `control` must outlive it.
    SampleProver(const Study& study, std::shared_ptr<const LayeredModel> model, const Norm* norm,
                 const Control& control);

    /// `mask` has one value for each pixel, or none for the whole image.
    void select(std::vector<float> sample, int label, std::span<const float> mask = {});

    /// Returns a lower bound on the least margin within `eps`. Tuning stops at `enough`.
    double margin(double eps, BoundMethod method, double enough = INFINITY);
    /// Returns how many of the first values of a rising list CROWN proves, as far as a bisection finds.
    size_t countProven(std::span<const double> eps, const std::function<void(size_t, double)>& onMargin = {});
    Decision branch(double eps, const std::function<bool()>& isOutOfTime);

private:
    Region regionAt(double eps) const;

    const Study& study_;
    std::shared_ptr<const LayeredModel> model_;
    const Norm* norm_;
    Prover prover_;
    std::vector<float> sample_;
    int label_ = 0;
    Box box_{true};
    std::vector<Difference> margins_;
};

} // namespace jostle
