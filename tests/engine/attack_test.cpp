#include "experiments/common/curve.h"
#include "experiments/common/scales.h"
#include "experiments/curve/attack_curve.h"
#include "experiments/evaluation/evaluation.h"
#include "exports/image_rounding.h"
#include "support/suite.h"
#include "support/toy_studies.h"

#include <algorithm>

using namespace jostle;
using namespace jostle::testing;

class AttackTest : public QObject {
    Q_OBJECT

    const Study fashion_ = openStudy({.limit = 100});

    static double lengthIn(const AttackChoice& attack, const Distance& distance) {
        return ByNorm{distance.linf, distance.l2, distance.l1, static_cast<double>(distance.l0)}.of(attack);
    }

private Q_SLOTS:
    void everyAttackKeepsItsBudgetAndRangeAndRepeats() {
        for (const AttackChoice& attack : everyAttack()) {
            Explorer explorer(fashion_);
            const bool spendsItsBudget =
                attackNamed(attack.name).kind != Attack::Kind::MinimumNorm && attack.name != "autoattack";
            // FAB-T in L1 finds no way at all from the first garment to class 3.
            const int target = attack.norm == l1Norm() ? 8 : 3;
            // The attacks in L1 and L0 take many more steps.
            const uint64_t seeds = attack.norm->isSparse() ? 2 : 6;
            for (uint64_t seed = 0; seed < seeds; ++seed) {
                const double drawn =
                    std::pow(10, -3 * RandomKey(seed).uniform(0)) * ByNorm{1, 10, 100, 200}.of(attack);
                const double eps = attack.norm->countsValues() ? std::ceil(drawn) : drawn;
                const ComparisonRequest request{.sample = seed,
                                                .target =
                                                    seed % 3 == 0 ? std::optional(target) : std::nullopt,
                                                .attack = attack,
                                                .eps = eps,
                                                .seed = seed};
                const Comparison result = explorer.compare(request);
                const double used = lengthIn(attack, result.distance);
                QVERIFY2(used > (spendsItsBudget ? 0.4 * eps : 0) && used <= eps * (1 + 1e-5) + 1e-7,
                         attack.title().c_str());
                QVERIFY(std::ranges::min(result.adversarial->pixels) >= 0 &&
                        std::ranges::max(result.adversarial->pixels) <= 1);
                // A fresh explorer has no history, so nothing has piled up in the old one.
                QVERIFY(Explorer(fashion_).compare(request).adversarial->pixels ==
                        result.adversarial->pixels);

                const Distance rounded = distanceBetween(
                    roundWithinEps(*result.original, *result.adversarial, attack.norm, eps).pixels,
                    result.original->pixels);
                QVERIFY(lengthIn(attack, rounded) <= eps + 2e-6);
            }
            const Comparison untouched = explorer.compare({.attack = attack});
            QVERIFY(untouched.attacked == untouched.clean && untouched.distance.l2 == 0);
        }
    }

    void everyAttackStaysInsideItsMask() {
        Image mask{28, 28, 1, std::vector<float>(784, 0)};
        for (size_t i = 0; i < 784; ++i)
            mask.pixels[i] = i / 28 > 8 && i % 28 > 5 && i % 28 < 20 && i % 3 != 0 ? 1 : 0;
        Explorer explorer(fashion_);
        for (const AttackChoice& attack : everyAttack()) {
            const Comparison result = explorer.compare({.attack = attack,
                                                        .eps = ByNorm{0.7, 0.7, 10, 20}.of(attack),
                                                        .mask = std::make_shared<const Image>(mask)});
            QVERIFY(result.distance.l2 > 0);
            for (size_t i = 0; i < 784; ++i)
                QVERIFY2(mask.pixels[i] == 1 || result.adversarial->pixels[i] == result.original->pixels[i],
                         attack.title().c_str());
        }
    }

    void everyAttackStopsPromptlyAndStartsAfresh() {
        const Study robust = openStudy({.model = "sample:fashion-robust", .limit = 1});
        for (AttackChoice attack : everyAttack()) {
            // AutoAttack stops in the same way in every norm, and is slow in L1.
            if (attackNamed(attack.name).kind == Attack::Kind::OneStep || attack.title() == "AutoAttack L1")
                continue;
            if (attack.norm->isSparse())
                attack.settings["steps"] = 30;
            const ComparisonRequest request{.attack = attack, .eps = ByNorm{0.02, 0.02, 0.02, 2}.of(attack)};
            std::vector<double> shares;
            const Comparison whole =
                Explorer(robust).compare(request, [&](double done) { shares.push_back(done); });
            // It asks at least once for each step, and DeepFool needs only a few.
            QVERIFY2(std::ssize(shares) >= (attack.name == "deepfool" ? 9 : 10) &&
                         std::ranges::is_sorted(shares) && shares.back() < 1,
                     attack.title().c_str());
            Explorer explorer(robust);
            size_t calls = 0;
            QVERIFY_THROWS_EXCEPTION(Stopped, explorer.compare(request, [&](double) {
                Control([&] { return ++calls > shares.size() / 2; }).checkpoint();
            }));
            QVERIFY2(explorer.compare(request).adversarial->pixels == whole.adversarial->pixels,
                     attack.title().c_str());
        }
    }

    void aLinearModelBreaksExactlyWhereItMust() {
        const Scratch scratch;
        // ε is in pixels, so a std of 0.5 doubles the slope and halves the breaking point.
        const Study study = linearStudy(scratch, 6.4F, 1, {0.5});
        for (const AttackChoice& attack : everyAttack()) {
            // Equal weights give L0 no values to prefer. The suite "sparse" has a model for it.
            if (attack.norm == l0Norm())
                continue;
            const double breaking = 6.4 / ByNorm{128, 16, 2}.of(attack);
            Explorer explorer(study);
            QVERIFY(explorer.compare({.attack = attack, .eps = 0.98 * breaking}).verdict == Verdict::Held);
            // Neither noise nor Square's smooth L2 patterns can line up with these stripes.
            if (attack.name == "random" || (attack.name == "square" && attack.norm == l2Norm()))
                continue;
            const double overshoot = attack.name == "deepfool" ? 1.02 : 1;
            QVERIFY2(explorer.compare({.attack = attack, .eps = 1.02 * overshoot * breaking}).verdict ==
                         Verdict::Fooled,
                     attack.title().c_str());
        }
    }

    void aVerySureModelStillHasAGradient() {
        const Scratch scratch;
        const Study study = linearStudy(scratch, 640, 100);
        const Comparison result = Explorer(study).compare({.eps = 0.11});
        QVERIFY(result.success && result.warnings.empty());
        const Study flat = linearStudy(scratch, 1, 0);
        for (const AttackChoice& attack : everyAttack())
            QCOMPARE(hasWarning(Explorer(flat)
                                    .compare({.attack = attack, .eps = ByNorm{0.1, 0.1, 0.1, 1}.of(attack)})
                                    .warnings,
                                "zero-gradient"),
                     attackNamed(attack.name).usesGradient);
    }

    void targetsAreReached() {
        Explorer explorer(fashion_);
        for (const AttackChoice& attack : everyAttack()) {
            if (attackNamed(attack.name).kind == Attack::Kind::OneStep)
                continue;
            const Comparison result =
                explorer.compare({.target = 8, .attack = attack, .eps = ByNorm{0.3, 6, 60, 100}.of(attack)});
            QVERIFY2(result.success, attack.title().c_str());
            QCOMPARE(fashion_.head().predictedClass(result.attacked[0]), 8);
        }
        QVERIFY(!explorer.compare({.target = 1, .eps = 1e-3}).success);
    }

    void verdictsTellTheCausesApart() {
        Explorer explorer(fashion_);
        QVERIFY(explorer.compare({.eps = 1e-3, .level = 0.01}).verdict == Verdict::Held);
        QVERIFY(explorer.compare({.eps = 0.1, .level = 0.01}).verdict == Verdict::Fooled);
        QVERIFY(explorer.compare({.label = 2, .eps = 0.1}).verdict == Verdict::AlreadyWrong);
        ComparisonRequest noisy{.level = 20};
        while (!explorer.compare(noisy).success)
            ++noisy.trial;
        noisy.eps = 1e-4;
        QVERIFY(explorer.compare(noisy).verdict == Verdict::NoiseAlone);
    }

    void theAttackerSeesTheNoiseOnlyIfTold() {
        Explorer explorer(fashion_);
        const Comparison plain = explorer.compare({.eps = 0.05});
        const Comparison blind = explorer.compare({.eps = 0.05, .level = 0.5});
        QVERIFY(blind.adversarial->pixels == plain.adversarial->pixels && blind.attacked != plain.attacked &&
                blind.clean == plain.clean);
        QVERIFY(
            explorer.compare({.eps = 0.05, .level = 0.5, .attackerSeesNoise = true}).adversarial->pixels !=
            plain.adversarial->pixels);
        QVERIFY(explorer.compare({.eps = 0.05}).attacked == plain.attacked);
    }

    void curvesAgreeWithImagesAttackedOneByOne() {
        const std::vector<double> eps{0.03, 0, 0.01, 0.06};
        for (const char* name : {"fgsm", "pgd"}) {
            const Curve curve = attackCurve(fashion_, {{name}, eps});
            QVERIFY(curve.points[1].value == evaluate(fashion_).heads[0].metrics.at("accuracy"));
            Explorer explorer(fashion_);
            for (const CurvePoint& point : curve.points) {
                int held = 0;
                for (size_t sample = 0; sample < 100; ++sample)
                    held += explorer.compare({.sample = sample, .attack = {name}, .eps = point.x}).verdict ==
                                    Verdict::Held
                                ? 1
                                : 0;
                QCOMPARE(point.value, held / 100.0);
            }
        }
    }

    void curvesDontDependOnThreads() {
        const Study alone = openStudy({.limit = 4, .threads = 1});
        const Study shared = openStudy({.limit = 4, .threads = 3});
        for (AttackChoice attack : everyAttack()) {
            if (attackNamed(attack.name).hasSetting("steps"))
                attack.settings["steps"] = 20;
            const double eps = ByNorm{0.05, 1, 8, 8}.of(attack);
            // AutoAttack takes long over an image that holds.
            const AttackCurveRequest request{
                attack, {attack.name == "autoattack" ? 4 * eps : eps / 2, 4 * eps}, 7};
            const Curve first = attackCurve(alone, request);
            const Curve second = attackCurve(shared, request);
            QVERIFY2(first.breaking == second.breaking, attack.title().c_str());
            QVERIFY(
                std::ranges::equal(first.points, second.points, {}, &CurvePoint::value, &CurvePoint::value));
        }
    }

    void bf16SearchesAndFp32Judges() {
        const AttackChoice reduced{"pgd", linfNorm(), {}, Precision::Bf16};
        Explorer explorer(fashion_);
        const Comparison result = explorer.compare({.attack = reduced, .eps = 0.02});
        QVERIFY(result.attacked == explorer.predict(*result.adversarial));
        const bool differs = result.adversarial->pixels !=
                             explorer.compare({.attack = {"pgd"}, .eps = 0.02}).adversarial->pixels;
        QCOMPARE(differs, usablePrecision(Precision::Bf16) == Precision::Bf16);
        const std::vector<double> eps{0, 0.005, 0.02};
        const Curve exact = attackCurve(fashion_, {{"pgd"}, eps});
        const Curve quick = attackCurve(fashion_, {reduced, eps});
        for (size_t i = 0; i < eps.size(); ++i)
            VERIFY_NEAR(quick.points[i].value, exact.points[i].value, i == 0 ? 0 : 0.0201);
    }

    void pgdTrainingShows() {
        const AttackCurveRequest request{{"pgd"}, {0.1}};
        QVERIFY(attackCurve(fashion_, request).points[0].value < 0.1);
        QVERIFY(attackCurve(openStudy({.model = "sample:fashion-robust", .limit = 100}), request)
                    .points[0]
                    .value > 0.6);
    }

    void aStoppedCurveReportsItsFinishedPart() {
        const Study study = openStudy({.threads = 1});
        int checkpoints = 0;
        Curve last;
        QVERIFY_THROWS_EXCEPTION(Stopped, attackCurve(study, {{"pgd"}, {0, 0.01}},
                                                      Control([&] { return ++checkpoints > 400; }),
                                                      [&](const Curve& curve) { last = curve; }));
        QCOMPARE(checkpoints, 401);
        QVERIFY(last.samples > 0 && last.samples < 1000 && last.points.size() == 2);
    }

    void badSettingsAreExplained() {
        VERIFY_REFUSED(attackCurve(fashion_, {{}, {50}}), "did you mean 50/255?");
        VERIFY_REFUSED(attackCurve(fashion_, {{}, {-1}}), "negative");
        VERIFY_REFUSED(attackCurve(fashion_, {{"nope"}, {0.1}}), "fgsm, pgd");
        VERIFY_REFUSED(attackCurve(fashion_, {{"pgd", linfNorm(), {{"stps", 1}}}, {0.1}}), "It has: steps");
    }

    void theSuggestedScaleShowsTheWholeFall() {
        const Scale scale = suggestEpsScales(fashion_).of(linfNorm());
        QVERIFY(scale.largest() >= 64.0 / 255 && std::ranges::count(scale.grid, 1.0 / 255) == 1);
        const Curve curve = attackCurve(fashion_, {{}, scale.grid});
        QVERIFY(curve.points[1].value > 0.95 * curve.points[0].value && curve.points.back().value < 0.05);
    }
};

JOSTLE_SUITE(attack, AttackTest)
#include "attack_test.moc"
