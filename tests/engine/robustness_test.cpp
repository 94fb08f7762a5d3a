#include "experiments/attack/smallest_eps.h"
#include "experiments/common/curve.h"
#include "experiments/common/explanation.h"
#include "experiments/common/scales.h"
#include "experiments/curve/attack_curve.h"
#include "experiments/gallery/gallery.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_studies.h"

#include <QTest>
#include <mutex>

using namespace jostle;
using namespace jostle::testing;

/// What is built on the attacks: comparisons, warnings, galleries and explanations.
class RobustnessTest : public QObject {
    Q_OBJECT

    const Study fashion_ = openStudy({.limit = 40});
    const StepHook unwatched_ = [](double) {};
    std::map<std::string, Curve> minimumNormCurves_;

    /// The L2 curves are slow to compute, so the tests that read them share one copy.
    const std::map<std::string, Curve>& minimumNormCurves() {
        if (minimumNormCurves_.empty())
            for (const char* name : {"deepfool", "cw", "fmn", "fab-t"})
                minimumNormCurves_[name] = attackCurve(fashion_, {{name, l2Norm()}, {0, 0.1, 0.3, 0.6}});
        return minimumNormCurves_;
    }

    /// Thresholds each pixel, so that the only gradient comes from `decoy` times a misleading linear term.
    static Study staircaseStudy(const Scratch& scratch, float decoy) {
        OnnxBuilder net({-1, 1, 8, 8});
        const std::string centred =
            net.node("Sub", {net.node("Flatten", {"x"}), net.weight("half", {{1}, {0.5F}})});
        const std::string steps =
            net.node("Clip", {net.node("Mul", {centred, net.weight("steep", {{1}, {1e6F}})}),
                              net.weight("low", {{}, {-1}}), net.weight("high", {{}, {1}})});
        const std::string mixed =
            net.node("Sub", {steps, net.node("Mul", {centred, net.weight("decoy", {{1}, {decoy}})})});
        net.node("Sigmoid", {net.node("MatMul", {mixed, net.randomWeight({64, 1})})});
        return openStudy({.model = net.save(scratch.path("stairs.onnx")),
                          .preprocess = "unit",
                          .data = {randomPictures(scratch, 30)}});
    }

private Q_SLOTS:
    void minimumNormAttacksGiveTheCurveFromTheirDistances() {
        for (const auto& [name, curve] : minimumNormCurves()) {
            const AttackChoice attack{name, l2Norm()};
            QCOMPARE(curve.points.size(), 4U);
            for (const CurvePoint& point : curve.points) {
                const auto holding = std::ranges::count_if(
                    curve.breaking, [&](double distance) { return distance > point.x; });
                QCOMPARE(point.value, static_cast<double>(holding) / 40);
            }
            Explorer explorer(fashion_);
            for (size_t sample = 0; sample < 3; ++sample) {
                const double distance = curve.breaking[sample];
                const Comparison above =
                    explorer.compare({.sample = sample, .attack = attack, .eps = 2 * distance});
                QVERIFY2(above.success, name.c_str());
                VERIFY_NEAR(above.distance.l2, distance, 0.02 * distance);
            }
        }
        VERIFY_REFUSED(attackCurve(fashion_, {{"cw", linfNorm()}, {0.1}}), "l2 only");
    }

    void minimumNormAttacksFindTheBoundaryOfALinearModel() {
        const Scratch scratch;
        const Study study = linearStudy(scratch, 3.2F);
        for (const AttackChoice& attack : everyAttack()) {
            // Equal weights give L0 no values to prefer. The suite "sparse" has a model for it.
            if (attackNamed(attack.name).kind != Attack::Kind::MinimumNorm || attack.norm == l0Norm())
                continue;
            // The distance is the margin over the dual norm of the weights, which are 64 times ±1.
            const double exact = 3.2 / ByNorm{64, 8, 1}.of(attack);
            const double ratio = attackCurve(study, {attack, {1}}).breaking.at(0) / exact;
            const double overshoot = attack.name == "deepfool" ? 1.02 : 1;
            // FAB steps past the boundary, and then only some of the way back.
            const double slack = attack.name == "fab-t" ? 0.007 : 0.001;
            QVERIFY2(ratio > overshoot - 1e-5 && ratio < overshoot + slack,
                     qPrintable(QString("%1: %2").arg(attack.title().c_str()).arg(ratio)));
        }
    }

    void minimumNormAttacksBreakEveryImage() {
        for (const auto& [name, curve] : minimumNormCurves()) {

            QVERIFY2(std::isfinite(std::ranges::max(curve.breaking)), name.c_str());
        }
    }

    void minimumNormAttacksComeCloseToTheBestOfThem() {
        // The mean of each attack's distance over the shortest found is about 1.18, 1.09, 1.09 and 1.01.
        const std::map<std::string, double> allowed{
            {"deepfool", 1.22}, {"cw", 1.13}, {"fmn", 1.13}, {"fab-t", 1.04}};
        std::vector<double> shortest(fashion_.samples.size(), INFINITY);
        for (const auto& [name, curve] : minimumNormCurves())
            for (size_t sample = 0; sample < shortest.size(); ++sample)
                shortest[sample] = std::min(shortest[sample], curve.breaking.at(sample));
        for (const auto& [name, curve] : minimumNormCurves()) {
            std::vector<double> ratios;
            // An image that is wrong when clean, or that never breaks, has no ratio.
            for (size_t sample = 0; sample < shortest.size(); ++sample)
                if (shortest[sample] > 0 && std::isfinite(curve.breaking[sample]))
                    ratios.push_back(curve.breaking[sample] / shortest[sample]);
            QVERIFY2(ratios.size() > 30, name.c_str());
            const double mean = spreadOf(ratios).mean;
            QVERIFY2(mean <= allowed.at(name), qPrintable(QString("%1: %2").arg(name.c_str()).arg(mean)));
        }
    }

    void autoAttackIsAtLeastAsStrongAsItsParts() {
        const Study robust = openStudy({.model = "sample:fashion-robust", .limit = 12});
        const std::vector<double> eps{0.13};
        std::vector<Curve> parts;
        for (const char* name : {"apgd-ce", "apgd-t", "fab-t", "square"})
            parts.push_back(attackCurve(robust, {{name}, eps}));
        const double whole = attackCurve(robust, {{"autoattack"}, eps}).points[0].value;
        QCOMPARE(whole, worstCase(parts).points[0].value);
        QVERIFY(whole < attackCurve(robust, {{"random"}, eps}).points[0].value);
    }

    void theWorstCaseIsTakenImageByImage() {
        const Curve first{.points = {{0}, {0.1}, {0.2}}, .breaking = {0, 0.1, INFINITY, INFINITY, 0.2}};
        const Curve second{.points = first.points, .breaking = {0, INFINITY, 0.1, INFINITY, NAN}};
        const Curve worst = worstCase({first, second});
        QCOMPARE(worst.samples, 4U);
        QCOMPARE(worst.points[0].value, 0.75);
        QCOMPARE(worst.points[1].value, 0.25);
    }

    void theWorstCaseHasOnlyThePointsThatEveryAttackMeasured() {
        const Curve fine{.points = {{0}, {0.19}, {0.2}}, .breaking = {INFINITY, INFINITY}};
        const Curve coarse{.points = {{0}, {0.2}}, .breaking = {0.2, INFINITY}};
        const Curve worst = worstCase({fine, coarse});
        QCOMPARE(worst.points.size(), 2U);
        QCOMPARE(worst.points[1].x, 0.2);
        QCOMPARE(worst.points[1].value, 0.5);
    }

    void maskedGradientsAreWarnedOf() {
        const Scratch scratch;
        const Study misleading = staircaseStudy(scratch, 0.01F);
        for (const char* name : {"fgsm", "square", "random"}) {
            const Warnings warnings = attackCurve(misleading, {{name}, {0.2}}).warnings;
            QVERIFY2(hasWarning(warnings, "gradient-masking") && !hasWarning(warnings, "zero-gradient"),
                     name);
        }
        QVERIFY(hasWarning(attackCurve(misleading, {{"autoattack"}, {0.2}}).warnings, "gradient-masking"));
        QVERIFY(hasWarning(attackCurve(misleading, {{}, {0.6}}).warnings, "robust-at-huge-eps"));
        QVERIFY(hasWarning(compareEach(misleading, {{}, 0.6}, {}, [](Explorer&, const Comparison&) {}),
                           "robust-at-huge-eps"));
        QVERIFY(hasWarning(attackCurve(staircaseStudy(scratch, 0), {{}, {0.1}, 0, CurveSubject()}).warnings,
                           "zero-gradient"));
        QVERIFY(hasWarning(attackCurve(staircaseStudy(scratch, 0), {{}, {0.1}}).warnings, "zero-gradient"));

        for (const char* name : {"fgsm", "pgd", "square", "autoattack"})
            QVERIFY2(attackCurve(fashion_, {{name}, {0.2, 0.6}}).warnings.empty(), name);
    }

    void fewClassesFallBackToTheMargin() {
        const Scratch scratch;
        const Study study = linearStudy(scratch, 1);
        QVERIFY(
            hasWarning(Explorer(study).compare({.attack = {"apgd-t"}, .eps = 0.1}).warnings, "dlr-fallback"));
        QVERIFY(hasWarning(attackCurve(study, {{"autoattack"}, {0.1}}).warnings, "dlr-fallback"));
    }

    void objectivesHaveTheGradientsThatTheyClaim() {
        const std::vector<Head> heads{{.width = 6}, {.kind = Head::Kind::Sigmoid, .width = 1}};
        using enum Objective::Loss;
        for (uint64_t seed = 0; seed < 60; ++seed) {
            Goal goal{{{0, 2, seed % 2 == 0 ? std::optional(4) : std::nullopt}}};
            if (seed % 5 < 2)
                goal.aims.push_back({1, 1, {}});
            const Objective objective{std::array{CrossEntropy, Margin, Dlr}[seed % 3],
                                      seed % 7 < 3 ? std::optional(1) : std::nullopt};
            const Prediction logits{randomTensor({6}, seed, 4).values,
                                    randomTensor({1}, seed + 100, 4).values};
            Prediction slopes;
            Prediction unused;
            measureObjective(heads, goal, objective, logits, slopes);
            for (size_t head = 0; head < 2; ++head) {
                for (size_t i = 0; i < logits[head].size(); ++i) {
                    const auto at = [&](float shift) {
                        Prediction moved = logits;
                        moved[head][i] += shift;
                        return measureObjective(heads, goal, objective, moved, unused);
                    };
                    VERIFY_NEAR(slopes[head].empty() ? 0 : slopes[head][i], (at(1e-3F) - at(-1e-3F)) / 2e-3,
                                2e-3);
                }
            }
        }
    }

    void oneHeadOrAllCanBeAttacked() {
        const Scratch scratch;
        const Study study = openStudy(twoHeadRequest(scratch, 6));
        Explorer explorer(study);
        for (AttackChoice& attack : everyAttack()) {
            attack.allHeads = true;
            for (size_t sample = 0; sample < 6 && attackNamed(attack.name).kind != Attack::Kind::OneStep;
                 ++sample) {
                const Comparison result = explorer.compare(
                    {.sample = sample, .attack = attack, .eps = ByNorm{0.5, 3, 20, 30}.of(attack)});
                QVERIFY2(result.success, attack.title().c_str());
                for (size_t head = 0; head < 2; ++head)
                    QVERIFY(study.classifier.heads[head].predictedClass(result.attacked[head]) !=
                            study.classifier.heads[head].predictedClass(result.clean[head]));
            }
        }
        for (const double eps : {0.02, 0.05, 0.1}) {
            const AttackChoice step{.allHeads = true};
            int held = 0;
            for (size_t sample = 0; sample < 6; ++sample)
                held +=
                    explorer.compare({.sample = sample, .attack = step, .eps = eps}).verdict == Verdict::Held
                        ? 1
                        : 0;
            QCOMPARE(attackCurve(study, {step, {eps}}).points[0].value, held / 6.0);
        }
        const AttackChoice one{"fmn", l2Norm()};
        const AttackChoice all{.name = "fmn", .norm = l2Norm(), .allHeads = true};
        QVERIFY(medianBreakingEps(attackCurve(study, {one, {1}})) <
                medianBreakingEps(attackCurve(study, {all, {1}})));
    }

    void theSmallestEpsIsWhereTheImageBreaks() {
        const Scratch scratch;
        const Study study = linearStudy(scratch, 3.2F);
        Explorer explorer(study);
        for (const char* name : {"fgsm", "pgd", "fab-t"}) {
            const double eps =
                findSmallestEps(explorer, {.attack = {name}}, {0, 0.01, 0.02}, unwatched_).value();
            VERIFY_NEAR(eps, 0.0504, 0.0004);
            QVERIFY(explorer.compare({.attack = {name}, .eps = eps}).success);
        }
        QCOMPARE(findSmallestEps(explorer, {.label = 0}, {0, 0.01}, unwatched_).value(), 0.0);
        const Study sturdy = linearStudy(scratch, 100);
        Explorer other(sturdy);
        QVERIFY(!findSmallestEps(other, {}, {0, 0.5}, unwatched_));
    }

    void theLeadingClassesCrossWhereTheImageBreaks() {
        const std::vector<double> grid = suggestEpsScales(fashion_).of(linfNorm()).grid;
        const Curve curve = attackCurve(fashion_, {{}, grid, 0, CurveSubject()});
        Explorer explorer(fashion_);
        for (size_t i = 0; i < grid.size(); ++i) {
            const bool overtaken = std::ranges::any_of(curve.rivals, [&](const Rival& rival) {
                return rival.probabilities[i] > curve.points[i].value;
            });
            QCOMPARE(overtaken, explorer.compare({.eps = grid[i]}).success);
        }
    }

    void theGalleryAgreesWithTheCurve() {
        std::vector<GalleryEntry> entries;
        std::mutex mutex;
        compareEach(fashion_, {{}, 0.02}, {}, [&](Explorer&, const Comparison& comparison) {
            const std::scoped_lock lock(mutex);
            entries.push_back(entryOf(fashion_, comparison));
        });
        size_t held = 0;
        for (const ClassScore& score : scoreClasses(entries))
            held += score.held;
        QCOMPARE(static_cast<double>(held) / 40, attackCurve(fashion_, {{}, {0.02}}).points[0].value);
        const Confusion few = confusionOf(entries, 3);
        QVERIFY(few.side() == 4 && std::accumulate(few.counts.begin(), few.counts.end(), size_t{0}) == 40);
        const Confusion all = confusionOf(entries);
        const GalleryEntry& one = entries.front();
        QCOMPARE(static_cast<ptrdiff_t>(
                     all.counts[all.placeOf(one.label) * all.side() + all.placeOf(one.attacked)]),
                 std::ranges::count_if(entries, [&](const GalleryEntry& other) {
                     return other.label == one.label && other.attacked == one.attacked;
                 }));
    }

    void gradCamOfAPooledHeadIsItsClassActivationMap() {
        // With features relu(x) and relu(−x), and a dense layer on their means, the map has a closed form.
        const Scratch scratch;
        OnnxBuilder net({-1, 1, 8, 8});
        const std::string features =
            net.node("Relu", {net.node("Conv", {"x", net.weight("k", {{2, 1, 1, 1}, {1, -1}})})});
        net.node("MatMul", {net.node("Flatten", {net.node("GlobalAveragePool", {features})}),
                            net.weight("w", {{2, 2}, {3, -1, -2, 5}})});
        const Study study = openStudy({.model = net.save(scratch.path("cam.onnx")),
                                       .preprocess = "symmetric",
                                       .data = {randomPictures(scratch, 1)}});
        Explorer explorer(study);
        const Comparison comparison = explorer.compare({.eps = 0.2});
        Explainer explainer(explorer);
        const Explanation cam = explainer.explain(comparison, {ExplanationRequest::Method::GradCam, 1});
        const Explanation saliency = explainer.explain(comparison, {ExplanationRequest::Method::Saliency, 0});
        QCOMPARE(cam.layer, features);
        for (size_t i = 0; i < 64; ++i) {
            VERIFY_NEAR(cam.original.values[i],
                        5 * std::max(1 - 2 * comparison.original->pixels[i], 0.0F) / 64, 1e-6);
            VERIFY_NEAR(cam.adversarial.values[i],
                        5 * std::max(1 - 2 * comparison.adversarial->pixels[i], 0.0F) / 64, 1e-6);
            VERIFY_NEAR(saliency.original.values[i],
                        2.0 * (comparison.original->pixels[i] > 0.5F ? 3 : 2) / 64, 1e-6);
        }
        VERIFY_REFUSED(checkExplainable(linearStudy(scratch, 1), {ExplanationRequest::Method::GradCam}),
                       "saliency");
    }
};

JOSTLE_SUITE(robustness, RobustnessTest)
#include "robustness_test.moc"
