#include "attacks/apgd_l1.h"
#include "attacks/attack.h"
#include "kernels/kernels.h"

#include <algorithm>
#include <utility>

namespace jostle {
namespace {

/// Decides when the step is halved. With 100 steps it looks at steps 22, 41, 57, 70, 80, 87, 93 and 99.
class Checkpoints {
public:
    Checkpoints(int steps, double firstLoss)
        : length_(std::max(22 * steps / 100, 1)), shortest_(std::max(6 * steps / 100, 1)),
          shortening_(std::max(3 * steps / 100, 1)), last_(firstLoss), bestAtCheck_(firstLoss) {}

    bool shouldHalve(double loss, double bestLoss) {
        if (loss > last_)
            ++rises_;
        last_ = loss;
        if (++taken_ < length_)
            return false;
        halved_ = 4 * rises_ <= 3 * length_ || (!halved_ && bestLoss <= bestAtCheck_);
        bestAtCheck_ = bestLoss;
        length_ = std::max(length_ - shortening_, shortest_);
        taken_ = rises_ = 0;
        return halved_;
    }

private:
    int length_;
    int shortest_;
    int shortening_;
    int taken_ = 0;
    int rises_ = 0;
    bool halved_ = true;
    double last_;
    double bestAtCheck_;
};

class Apgd : public Search {
public:
    using Search::Search;

protected:
    void climb(const Ball& ball, const Objective& objective, const RandomKey& key, BestPoint& best,
               const StepHook& onStep) {
        if (ball.norm == l1Norm())
            ApgdInL1(problem_, objective, onStep).climb(ball, key, best);
        else
            climbWithMomentum(ball, objective, key, best, onStep);
    }

private:
    void climbWithMomentum(const Ball& ball, const Objective& objective, const RandomKey& key,
                           BestPoint& best, const StepHook& onStep) {
        Victim& victim = problem_.victim;
        const int steps = problem_.whole("steps");
        point_.resize(ball.centre.size());
        gradient_.resize(point_.size());
        ball.randomPoint(key, point_, true);
        Victim::Reading reading = victim.evaluate(point_, objective);
        best.consider(point_, reading);
        before_ = highest_ = point_;
        double highestLoss = reading.objective;
        Checkpoints checkpoints(steps, highestLoss);

        float length = 2 * ball.radius;
        for (int step = 0; step < steps && !(best.succeeded() && problem_.stopAtSuccess); ++step) {
            onStep(static_cast<double>(step) / steps);
            victim.gradient(gradient_);
            next_ = point_;
            ball.ascend(next_, gradient_, length);
            if (step > 0) {
                // point + 0.75 (next − point) + 0.25 (point − before)
                kernels::addScaled(next_, -0.25F, next_, next_);
                kernels::addScaled(next_, 0.5F, point_, next_);
                kernels::addScaled(next_, -0.25F, before_, next_);
                ball.project(next_);
            }
            before_.swap(point_);
            point_.swap(next_);

            reading = victim.evaluate(point_, objective);
            best.consider(point_, reading);
            if (reading.objective > highestLoss) {
                highestLoss = reading.objective;
                highest_ = point_;
            }
            if (checkpoints.shouldHalve(reading.objective, highestLoss)) {
                length /= 2;
                point_ = highest_;
                victim.evaluate(point_, objective);
            }
        }
    }

    std::vector<float> point_;
    std::vector<float> before_;
    std::vector<float> next_;
    std::vector<float> highest_;
    std::vector<float> gradient_;
};

class ApgdCe final : public Apgd {
public:
    using Apgd::Apgd;

private:
    void search(const Ball& ball, std::span<float> result, const StepHook& onStep) override {
        BestPoint best(result);
        climb(ball, {}, problem_.key, best, onStep);
    }
};

class ApgdTargeted final : public Apgd {
public:
    using Apgd::Apgd;

private:
    void search(const Ball& ball, std::span<float> result, const StepHook& onStep) override {
        problem_.victim.query(problem_.original.pixels);
        const std::vector<int> rivals =
            problem_.victim.rivals(static_cast<size_t>(problem_.whole("classes")));
        BestPoint best(result);
        for (size_t i = 0; i < rivals.size() && !best.succeeded(); ++i)
            climb(ball, {Objective::Loss::Dlr, rivals[i]}, problem_.key.with(i), best,
                  partOf(onStep, i, rivals.size()));
    }
};

} // namespace

Attack apgdCeAttack() {
    return {"apgd-ce",
            "APGD-CE",
            "PGD on the cross-entropy, with momentum and a step that tunes itself.",
            {stepsSetting(100)},
            Attack::Kind::Iterative,
            startSearch<ApgdCe>,
            {linfNorm(), l2Norm(), l1Norm()}};
}

Attack apgdTargetedAttack() {
    return {.name = "apgd-t",
            .title = "APGD-T",
            .help =
                "APGD towards each of the likeliest wrong classes, on a loss that ignores the logits' scale.",
            .settings = {stepsSetting(100),
                         {"classes", "Classes", "How many wrong classes to try.", Setting::Kind::Integer, 9,
                          1, 1000}},
            .kind = Attack::Kind::Iterative,
            .start = startSearch<ApgdTargeted>,
            .norms = {linfNorm(), l2Norm(), l1Norm()},
            .usesDlr = true};
}

} // namespace jostle
