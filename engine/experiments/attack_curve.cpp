#include "experiments/curve.h"
#include "experiments/masking.h"
#include "experiments/set_runner.h"

#include <algorithm>

namespace jostle {
namespace {

struct Outcome {
    std::vector<bool> holds; ///< At each ε.
    double breaking = 0;
    MaskingEvidence evidence;
};

/// One worker's means of taking an image through all values of ε.
class EpsSweep {
public:
    EpsSweep(const Study& study, const AttackCurveRequest& request, const std::vector<double>& eps,
             const Control& control)
        : study_(study), request_(request), eps_(eps),
          checkpoint_([&control](double) { control.checkpoint(); }),
          attacker_(study, 1, request.attack.precision) {}

    Outcome run(size_t sample, const Goal& goal, bool probe) {
        const Attacker::Job job{std::make_shared<const Image>(study_.samples.image(sample)), request_.attack,
                                goal, attackKey(study_, request_.seed, sample), true};
        Search& search = attacker_.begin(job);
        Outcome outcome;
        const Attack::Kind kind = attackNamed(request_.attack.name).kind;
        if (kind == Attack::Kind::OneStep) {
            tryEach(search, goal, outcome);
        } else {
            outcome.breaking = kind == Attack::Kind::MinimumNorm
                                   ? search.smallestDistance(checkpoint_)
                                   : findBreakingPoint(search, outcome.evidence);
            for (const double eps : eps_)
                outcome.holds.push_back(eps < outcome.breaking);
        }
        outcome.evidence.withoutGradient = attacker_.victim().gradientFailed() ? 1 : 0;

        if (probe) {
            const auto firstBroken = std::ranges::lower_bound(eps_, outcome.breaking);
            const double held = firstBroken == eps_.begin() ? 0 : *std::prev(firstBroken);
            outcome.evidence.probed = 1;
            outcome.evidence.queriesWonProbe =
                queriesWinProbe(attacker_, job, held, outcome.breaking, checkpoint_) ? 1 : 0;
        }
        return outcome;
    }

private:
    /// The ε values in as few batches as fit, all about as full.
    int64_t judgingBatch() const {
        const int64_t values = std::max<int64_t>(std::ssize(eps_), 1);
        const int64_t batches =
            (values + study_.network().streamBatch() - 1) / study_.network().streamBatch();
        return (values + batches - 1) / batches;
    }

    void tryEach(Search& search, const Goal& goal, Outcome& outcome) {
        if (!judge_)
            judge_.emplace(study_.classifier, PlanOptions{.batch = judgingBatch()});
        adversarial_.resize(study_.classifier.input().count());
        std::vector<bool>& holds = outcome.holds;
        while (holds.size() < eps_.size()) {
            checkpoint_(0);
            const size_t rows = std::min(judge_->batch(), eps_.size() - holds.size());
            for (size_t row = 0; row < rows; ++row) {
                search.run(eps_[holds.size() + row], adversarial_, checkpoint_);
                judge_->setInput(row, adversarial_);
            }
            judge_->forward();
            for (size_t row = 0; row < rows; ++row)
                holds.push_back(!goal.isMetBy(study_.classifier.heads, judge_->prediction(row)));
        }
        const auto first = static_cast<size_t>(std::find(holds.begin(), holds.end(), false) - holds.begin());
        outcome.breaking = first < eps_.size() ? eps_[first] : INFINITY;
    }

    /// A success ends within a few steps and a failure takes them all, so the search leans to the top.
    double findBreakingPoint(const Search& search, MaskingEvidence& evidence) {
        constexpr size_t lean = 5;
        size_t broken = eps_.size();
        for (size_t held = 0; held < broken;) {
            const size_t probe = broken - 1 - (broken - held - 1) / lean;
            if (attacker_.breaksAt(eps_[probe], checkpoint_)) {
                broken = probe;
                evidence.queriesWon = search.queriesBeatGradients() ? 1 : 0;
            } else {
                held = probe + 1;
            }
        }
        return broken < eps_.size() ? eps_[broken] : INFINITY;
    }

    const Study& study_;
    const AttackCurveRequest& request_;
    const std::vector<double>& eps_;
    StepHook checkpoint_;
    Attacker attacker_;
    std::optional<Session> judge_;
    std::vector<float> adversarial_;
};

CurvePoint shareAt(double eps, size_t count, size_t total) {
    return {eps, static_cast<double>(count) / static_cast<double>(total), wilsonInterval(count, total)};
}

Curve accuracyCurve(const Study& study, const AttackCurveRequest& request, const Control& control,
                    const CurveObserver& observer) {
    std::map<double, size_t> holding{{0.0, 0}};
    for (const double eps : request.eps)
        holding[eps] = 0;
    std::vector<double> ascending;
    for (auto entry = std::next(holding.begin()); entry != holding.end(); ++entry)
        ascending.push_back(entry->first);

    const std::vector<size_t> order = study.samples.spreadOrder();
    std::vector<bool> probed(order.size(), false);
    for (size_t i = 0; i < std::min(order.size(), probedImages); ++i)
        probed[order[i]] = true;

    size_t scored = 0;
    std::vector<double> breaking(order.size(), NAN);
    MaskingEvidence evidence;
    const auto snapshot = [&] {
        Curve curve{study.isLabelled() ? Curve::Measure::Accuracy : Curve::Measure::Agreement,
                    {},
                    scored,
                    static_cast<double>(scored) / static_cast<double>(order.size())};
        for (size_t i = 0; i < request.eps.size() && scored > 0; ++i)
            curve.points.push_back(shareAt(request.eps[i], holding.at(request.eps[i]), scored));
        curve.breaking = breaking;
        return curve;
    };

    SetRunner runner(study, control);
    CurveReporter reporter(observer, snapshot);
    std::vector<std::unique_ptr<EpsSweep>> sweeps(runner.workers());
    const auto visit = [&](size_t sample, const Session& session, size_t row, size_t worker) {
        const std::span<const float> logits = session.logits(study.headIndex, row);
        const std::optional<int> label = runner.referenceClass(sample, logits);
        if (!label)
            return;
        const bool right = study.head().predictedClass(logits) == *label;
        if (right && !sweeps[worker])
            sweeps[worker] = std::make_unique<EpsSweep>(study, request, ascending, control);
        const Outcome outcome =
            right ? sweeps[worker]->run(
                        sample, goalFor(study, sample, session.prediction(row), request.attack.allHeads),
                        probed[sample])
                  : Outcome();

        const auto lock = runner.lock();
        ++scored;
        holding[0] += right ? 1 : 0;
        for (size_t i = 0; i < outcome.holds.size(); ++i)
            holding[ascending[i]] += outcome.holds[i] ? 1 : 0;
        breaking[sample] = outcome.breaking;
        evidence.add(outcome.evidence);
        reporter.progress();
    };
    reporter.during([&] { runner.forEachSample(order, visit); });

    Curve curve = snapshot();
    curve.done = 1;
    curve.warnings = runner.finish(holding[0], scored);
    append(curve.warnings, overstatementWarnings(study, request.attack, curve, evidence));
    return curve;
}

} // namespace

Curve attackCurve(const Study& study, const AttackCurveRequest& request, const Control& control,
                  const CurveObserver& observer) {
    study.requireClasses();
    request.attack.allSettings(); // Refuses bad ones before any work.
    for (const double eps : request.eps)
        checkEps(eps, request.attack.norm, study.classifier.preprocessing.bounded);
    Curve curve = (request.subject ? probabilityCurve : accuracyCurve)(study, request, control, observer);
    append(curve.warnings, adaptationWarnings(study, request.attack));
    return curve;
}

std::optional<double> medianBreakingEps(const Curve& curve) {
    std::vector<double> values = curve.breaking;
    std::erase_if(values, [](double eps) { return !(eps > 0); });
    return values.empty() ? std::nullopt : std::optional(medianOf(values));
}

Curve worstCase(const std::vector<Curve>& curves) {
    Curve worst{curves.front().measure, {}, 0, 1};
    worst.breaking = curves.front().breaking;
    for (const Curve& curve : curves) {
        worst.done = std::min(worst.done, curve.done);
        for (size_t sample = 0; sample < worst.breaking.size(); ++sample)
            if (const double eps = curve.breaking.at(sample); std::isnan(eps) || eps < worst.breaking[sample])
                worst.breaking[sample] = eps;
    }
    worst.samples =
        static_cast<size_t>(std::ranges::count_if(worst.breaking, [](double eps) { return eps >= 0; }));
    for (size_t i = 0; i < curves.front().points.size() && worst.samples > 0; ++i) {
        const double at = curves.front().points[i].x;
        const auto holding = std::ranges::count_if(worst.breaking, [&](double eps) { return eps > at; });
        worst.points.push_back(shareAt(at, static_cast<size_t>(holding), worst.samples));
    }
    return worst;
}

} // namespace jostle
