#include "experiments/common/sample_prover.h"

#include "attacks/norms/ball.h"
#include "experiments/common/attacker.h"

#include <algorithm>
#include <cfloat>

namespace jostle {

bool hasBounds(const Norm* norm) {
    return norm == linfNorm() || norm == l2Norm();
}

SampleProver::SampleProver(const Study& study, std::shared_ptr<const LayeredModel> model, const Norm* norm,
                           const Control& control)
    : study_(study), model_(std::move(model)), norm_(norm), prover_(*model_, control) {}

void SampleProver::select(std::vector<float> sample, int label, std::span<const float> mask) {
    sample_ = std::move(sample);
    label_ = label;
    box_ = boxOf(study_);
    if (!mask.empty())
        box_.pinOutside(mask, sample_);
    margins_ = marginsOf(*model_, study_.head(), label);
}

Region SampleProver::regionAt(double eps) const {
    return Region::around(sample_, eps, norm_ == l2Norm(), box_.lows(sample_.size()),
                          box_.highs(sample_.size()));
}

double SampleProver::margin(double eps, BoundMethod method, double enough) {
    if (margins_.empty())
        return -INFINITY;
    const double bound = std::ranges::min(prover_.bound(regionAt(eps), margins_, method, enough));
    if (norm_ != l2Norm() || method != BoundMethod::Crown || bound > enough)
        return bound;
    // The walls of the box make the lines tighter, but where the ball reaches far past them, also steeper.
    std::vector<float> lowest = sample_;
    std::vector<float> highest = sample_;
    for (size_t i = 0; i < sample_.size(); ++i) {
        lowest[i] = box_.isPinned(i) ? sample_[i] : -FLT_MAX;
        highest[i] = box_.isPinned(i) ? sample_[i] : FLT_MAX;
    }
    const Region ball = Region::around(sample_, eps, true, lowest, highest);
    return std::max(bound, std::ranges::min(prover_.bound(ball, margins_, method)));
}

size_t SampleProver::countProven(std::span<const double> eps,
                                 const std::function<void(size_t, double)>& onMargin) {
    size_t proven = 0;
    for (size_t failed = eps.size(); proven < failed;) {
        const size_t middle = (proven + failed) / 2;
        double bound = margin(eps[middle], BoundMethod::Ibp);
        if (bound <= 0)
            bound = std::max(bound, margin(eps[middle], BoundMethod::Crown, 0));
        if (onMargin)
            onMargin(middle, bound);
        if (bound > 0)
            proven = middle + 1;
        else
            failed = middle;
    }
    return proven;
}

Decision SampleProver::branch(double eps, const std::function<bool()>& isOutOfTime) {
    if (margins_.empty())
        return Decision::Undecided;
    Session judge(study_.classifier, {});
    const Ball ball{norm_, sample_, static_cast<float>(eps), box_};
    const auto breaksAt = [&](std::vector<float> point) {
        // The region is a little larger than the ball, and only a point of the ball counts against the model.
        ball.project(point);
        return study_.head().predictedClass(judge.predict(point)[study_.headIndex]) != label_;
    };
    const Region region = regionAt(eps);
    return branchAndBound(prover_, {region, margins_, isOutOfTime, breaksAt});
}

} // namespace jostle
