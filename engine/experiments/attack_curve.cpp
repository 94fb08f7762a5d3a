#include "core/text.h"
#include "experiments/curve.h"
#include "experiments/explorer.h"
#include "experiments/set_runner.h"

#include <algorithm>

namespace jostle {
namespace {

/// One worker's means of attacking images.
class Attacker {
public:
    Attacker(const Study& study, const AttackCurveRequest& request, const std::vector<double>& eps,
             const Control& control)
        : study_(study), request_(request), eps_(eps), control_(control),
          attack_(attackNamed(request.attack.name)), settings_(request.attack.allSettings()),
          gradient_(study.classifier, {.inputGradient = true, .precision = request.attack.precision}),
          judge_(study.classifier, {.batch = attack_.iterative ? 1 : judgingBatch(study, eps.size())}),
          original_(study.classifier.input().count()), adversarial_(original_.size()) {}

    struct Outcome {
        std::vector<bool> holds; ///< At each ε.
        bool gradientFailed = false;
    };

    Outcome attack(size_t sample, int label) {
        study_.samples.readPixels(sample, original_);
        // Else a search would stop at a success that only bf16's rounding has made.
        const bool refereed = attack_.iterative && request_.attack.precision != Precision::Fp32;
        Victim victim(gradient_, study_.head(), study_.headIndex, {label, {}}, refereed ? &judge_ : nullptr);
        const auto search =
            attack_.start({victim, original_, request_.attack.norm, study_.classifier.preprocessing.bounded,
                           settings_, attackKey(study_, request_.seed, sample), true});
        Outcome outcome{attack_.iterative ? findBreakingPoint(*search, label) : tryEach(*search, label)};
        outcome.gradientFailed = victim.gradientFailed();
        return outcome;
    }

private:
    /// The ε values in as few batches as fit, all about as full.
    static int64_t judgingBatch(const Study& study, size_t count) {
        const int64_t values = std::max<int64_t>(static_cast<int64_t>(count), 1);
        const int64_t batches = (values + study.network().streamBatch() - 1) / study.network().streamBatch();
        return (values + batches - 1) / batches;
    }

    void attackInto(size_t row, Search& search, double eps) {
        search.run(eps, adversarial_, [&](double) { control_.checkpoint(); });
        judge_.setInput(row, adversarial_);
    }

    bool isRight(size_t row, int label) const {
        return study_.head().predictedClass(judge_.logits(study_.headIndex, row)) == label;
    }

    std::vector<bool> tryEach(Search& search, int label) {
        std::vector<bool> holds;
        while (holds.size() < eps_.size()) {
            control_.checkpoint();
            const size_t rows = std::min(judge_.batch(), eps_.size() - holds.size());
            for (size_t row = 0; row < rows; ++row)
                attackInto(row, search, eps_[holds.size() + row]);
            judge_.forward();
            for (size_t row = 0; row < rows; ++row)
                holds.push_back(isRight(row, label));
        }
        return holds;
    }

    /// A success ends within a few steps and a failure takes them all, so the search leans to the top.
    std::vector<bool> findBreakingPoint(Search& search, int label) {
        constexpr size_t lean = 5;
        size_t held = 0;
        for (size_t broken = eps_.size(); held < broken;) {
            const size_t probe = broken - 1 - (broken - held - 1) / lean;
            attackInto(0, search, eps_[probe]);
            judge_.forward();
            if (isRight(0, label))
                held = probe + 1;
            else
                broken = probe;
        }
        std::vector<bool> holds(eps_.size(), false);
        std::fill_n(holds.begin(), held, true);
        return holds;
    }

    const Study& study_;
    const AttackCurveRequest& request_;
    const std::vector<double>& eps_;
    const Control& control_;
    const Attack& attack_;
    SettingValues settings_;
    Session gradient_;
    Session judge_;
    std::vector<float> original_;
    std::vector<float> adversarial_;
};

Curve accuracyCurve(const Study& study, const AttackCurveRequest& request, const Control& control,
                    const CurveObserver& observer) {
    std::map<double, size_t> holding{{0.0, 0}};
    for (const double eps : request.eps)
        holding[eps] = 0;
    std::vector<double> ascending;
    for (auto entry = std::next(holding.begin()); entry != holding.end(); ++entry)
        ascending.push_back(entry->first);

    size_t scored = 0;
    size_t withoutGradient = 0;
    const auto snapshot = [&] {
        Curve curve{study.isLabelled() ? Curve::Measure::Accuracy : Curve::Measure::Agreement,
                    {},
                    scored,
                    static_cast<double>(scored) / static_cast<double>(study.samples.size())};
        for (size_t i = 0; i < request.eps.size() && scored > 0; ++i) {
            const size_t count = holding.at(request.eps[i]);
            curve.points.push_back({request.eps[i], static_cast<double>(count) / static_cast<double>(scored),
                                    wilsonInterval(count, scored)});
        }
        return curve;
    };

    SetRunner runner(study, control);
    CurveReporter reporter(observer, snapshot);
    std::vector<std::unique_ptr<Attacker>> attackers(runner.workers());
    const auto visit = [&](size_t sample, const Session& session, size_t row, size_t worker) {
        const std::span<const float> logits = session.logits(study.headIndex, row);
        const std::optional<int> label = runner.referenceClass(sample, logits);
        if (!label)
            return;
        const bool right = study.head().predictedClass(logits) == *label;
        if (right && !attackers[worker])
            attackers[worker] = std::make_unique<Attacker>(study, request, ascending, control);
        const Attacker::Outcome outcome =
            right ? attackers[worker]->attack(sample, *label) : Attacker::Outcome();

        const auto lock = runner.lock();
        ++scored;
        holding[0] += right ? 1 : 0;
        for (size_t i = 0; i < outcome.holds.size(); ++i)
            holding[ascending[i]] += outcome.holds[i] ? 1 : 0;
        withoutGradient += outcome.gradientFailed ? 1 : 0;
        reporter.progress();
    };
    reporter.during([&] { runner.forEachSample(study.samples.spreadOrder(), visit); });

    Curve curve = snapshot();
    curve.done = 1;
    curve.warnings = runner.finish(holding[0], scored);
    if (withoutGradient > 0)
        curve.warnings.push_back(zeroGradientWarning(counted(withoutGradient, "image")));
    return curve;
}

Curve probabilityCurve(const Study& study, const AttackCurveRequest& request, const Control& control,
                       const CurveObserver& observer) {
    Explorer explorer(study);
    Curve curve{Curve::Measure::Probability, {}, 1};
    CurveReporter reporter(observer, [&] { return curve; });
    reporter.during([&] {
        for (const double eps : request.eps) {
            control.checkpoint();
            const Comparison result = explorer.compare({.sample = request.subject->sample,
                                                        .label = request.subject->label,
                                                        .target = request.subject->target,
                                                        .attack = request.attack,
                                                        .eps = eps,
                                                        .seed = request.seed},
                                                       [&](double) { control.checkpoint(); });
            const double probability = study.head().probabilities(
                result.attacked[study.headIndex])[static_cast<size_t>(result.label)];
            curve.points.push_back({eps, probability, {probability, probability}});
            curve.done = static_cast<double>(curve.points.size()) / static_cast<double>(request.eps.size());
            reporter.progress();
        }
    });
    return curve;
}

} // namespace

Curve attackCurve(const Study& study, const AttackCurveRequest& request, const Control& control,
                  const CurveObserver& observer) {
    study.requireClasses();
    request.attack.allSettings(); // Refuses bad ones before any work.
    for (const double eps : request.eps)
        checkEps(eps, request.attack.norm, study.classifier.preprocessing.bounded);
    return (request.subject ? probabilityCurve : accuracyCurve)(study, request, control, observer);
}

} // namespace jostle
