#include "attacks/norms/knapsack.h"
#include "experiments/attack/smallest_eps.h"
#include "experiments/common/scales.h"
#include "experiments/curve/attack_curve.h"
#include "exports/saved_set.h"
#include "project/project_format.h"
#include "project/reopening.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_studies.h"

#include <QTest>

#include <algorithm>
#include <bit>
#include <numeric>

using namespace jostle;
using namespace jostle::testing;

/// The norms L1 and L0, against answers that are found by brute force or by hand.
class SparseTest : public QObject {
    Q_OBJECT

    const Study fashion_ = openStudy({.limit = 6});

    /// Tries every face of the ball and the box: each value stays, goes to its bound, or shrinks by an amount
    /// that it shares with the others.
    static std::vector<float> nearestInL1(const Ball& ball, const std::vector<float>& point) {
        std::vector<float> nearest(ball.centre.begin(), ball.centre.end());
        for (int face = 0; face < std::pow(3, point.size()); ++face) {
            std::vector<float> trial(ball.centre.begin(), ball.centre.end());
            std::vector<size_t> shrinking;
            for (size_t i = 0, rest = static_cast<size_t>(face); i < point.size(); ++i, rest /= 3) {
                if (rest % 3 == 1)
                    trial[i] = point[i] > ball.centre[i] ? 1 : 0;
                if (rest % 3 == 2) {
                    trial[i] = point[i];
                    shrinking.push_back(i);
                }
            }
            const double excess = std::max(l1Norm()->distance(trial, ball.centre) - ball.radius, 0.0);
            for (const size_t i : shrinking)
                trial[i] -= std::copysign(static_cast<float>(excess / static_cast<double>(shrinking.size())),
                                          point[i] - ball.centre[i]);
            const bool isAllowed = l1Norm()->distance(trial, ball.centre) <= ball.radius + 1e-6 &&
                                   std::ranges::min(trial) >= 0 && std::ranges::max(trial) <= 1;
            if (isAllowed && squaredGap(trial, point) < squaredGap(nearest, point))
                nearest = trial;
        }
        return nearest;
    }

    static double squaredGap(const std::vector<float>& first, const std::vector<float>& second) {
        return std::inner_product(first.begin(), first.end(), second.begin(), 0.0, std::plus(),
                                  [](double one, double other) { return std::pow(one - other, 2); });
    }

    /// A lone sigmoid whose six features weigh 1 to 6, on one row of zeros that may move by 10 either way.
    static Study weightedRow(const Scratch& scratch) {
        OnnxBuilder net({-1, 6});
        net.node("Sigmoid",
                 {net.node("Gemm", {"x", net.weight("w", {{6, 1}, {0.1F, -0.6F, 0.3F, -0.2F, 0.5F, -0.4F}}),
                                    net.weight("b", {{1}, {13}})})});
        return openStudy({.model = net.save(scratch.path("row.onnx")),
                          .data = {scratch.write("row.csv", "0,0,0,0,0,0\n")},
                          .bounds = "-10,10"});
    }

private Q_SLOTS:
    void theL1ProjectionIsTheNearestPoint() {
        const Box pixels(true);
        for (uint64_t seed = 0; seed < 40; ++seed) {
            const std::vector<float> centre = randomImage(1, 5, 1, seed).pixels;
            const Ball ball{l1Norm(), centre, static_cast<float>(3 * RandomKey(seed).uniform(0)), pixels};
            std::vector<float> point = randomTensor({5}, seed + 100, 2).values;
            const std::vector<float> nearest = nearestInL1(ball, point);
            ball.project(point);
            VERIFY_NEAR(linfNorm()->distance(point, nearest), 0, 2e-5);
        }
    }

    void theL0ProjectionIsTheNearestPoint() {
        const Box pixels(true);
        for (uint64_t seed = 0; seed < 40; ++seed) {
            const std::vector<float> centre = randomImage(1, 6, 1, seed).pixels;
            const std::vector<float> point = randomTensor({6}, seed + 100, 2).values;
            const auto count = static_cast<int>(seed % 5);
            double least = INFINITY;
            for (unsigned changed = 0; changed < 64; ++changed) {
                std::vector<float> trial = centre;
                for (size_t i = 0; i < 6; ++i)
                    if ((changed >> i & 1) != 0)
                        trial[i] = std::clamp(point[i], 0.0F, 1.0F);
                if (std::popcount(changed) <= count)
                    least = std::min(least, squaredGap(trial, point));
            }
            std::vector<float> projected = point;
            Ball{l0Norm(), centre, static_cast<float>(count), pixels}.project(projected);
            QVERIFY(l0Norm()->distance(projected, centre) <= count);
            VERIFY_NEAR(squaredGap(projected, point), least, 1e-6);
        }
    }

    void takingTheLargestAgreesWithSorting() {
        for (uint64_t seed = 0; seed < 20; ++seed) {
            std::vector<float> keys = randomTensor({301}, seed, 9).values;
            // Every other list has many ties, and zeros.
            if (seed % 2 == 0)
                std::ranges::transform(keys, keys.begin(), [](float key) { return std::round(key); });
            std::vector<float> amounts = randomImage(1, 301, 1, seed).pixels;
            const double budget = 180 * RandomKey(seed).uniform(1);
            std::vector<size_t> order(keys.size());
            std::iota(order.begin(), order.end(), 0);
            std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return std::abs(keys[i]); });
            std::vector<float> expected(keys.size());
            double left = budget;
            for (const size_t i : order) {
                expected[i] = keys[i] == 0 ? 0 : static_cast<float>(std::clamp<double>(left, 0, amounts[i]));
                left -= expected[i];
            }
            takeLargest(keys, amounts, budget);
            VERIFY_NEAR(linfNorm()->distance(amounts, expected), 0, 1e-4);
        }
    }

    void aRowOfFeaturesBreaksWhereItMust() {
        const Scratch scratch;
        const Study study = weightedRow(scratch);
        // The two heaviest features take 6 and 5 off the margin of 13, and the third has to move by 5.
        for (const AttackChoice& attack : everyAttack()) {
            if (!attack.norm->isSparse() || !attackNamed(attack.name).usesGradient)
                continue;
            Explorer explorer(study);
            const bool counts = attack.norm->countsValues();
            QVERIFY2(!explorer.compare({.attack = attack, .eps = counts ? 2 : 24.9}).success,
                     attack.title().c_str());
            QVERIFY2(explorer.compare({.attack = attack, .eps = counts ? 3.0 : 26.0}).success,
                     attack.title().c_str());
        }
        const Scale scale = suggestEpsScales(study).of(l0Norm());
        QCOMPARE(scale.grid, std::vector<double>({0, 1, 2, 3, 5, 6}));
        Explorer explorer(study);
        QCOMPARE(findSmallestEps(explorer, {.attack = {"fmn", l0Norm()}}, {0, 1, 6}, [](double) {}), 3);
    }

    void theSuggestedScalesShowTheWholeFall() {
        const EpsScales scales = suggestEpsScales(fashion_);
        for (const Norm* norm : {l1Norm(), l0Norm()}) {
            const Curve curve = attackCurve(fashion_, {{"fmn", norm}, scales.of(norm).grid});
            QVERIFY(curve.points[1].value >= 0.5 * curve.points[0].value);
            QCOMPARE(curve.points.back().value, 0);
        }
    }

    void whatCannotBeDoneIsExplained() {
        VERIFY_REFUSED(attackCurve(fashion_, {{"pgd", l0Norm()}, {1}}),
                       "The attacks in l0 are: fmn, sigma-zero");
        VERIFY_REFUSED(attackCurve(fashion_, {{"fmn", l0Norm()}, {2.5}}), "whole number");
    }

    void savedImagesKeepTheBudgetAndStayAdversarial() {
        const Scratch scratch;
        Explorer explorer(fashion_);
        for (const AttackChoice& attack :
             {AttackChoice{"pdpgd", l1Norm()}, {"pgd", l1Norm()}, {"fmn", l0Norm()}}) {
            for (size_t sample = 0; sample < 4; ++sample) {
                const Comparison shown = explorer.compare({.sample = sample, .attack = attack, .eps = 60});
                QVERIFY2(saveAdversarial(explorer, shown, scratch.path("out.png")).success,
                         attack.title().c_str());
                const std::vector<float>& original = shown.original->pixels;
                const double saved =
                    attack.norm->distance(readImage(scratch.path("out.png")).pixels, original);
                QVERIFY(saved <= 60 + 1e-6);
                QVERIFY(saved <= 1.7 * attack.norm->distance(shown.adversarial->pixels, original) + 0.02);
            }
        }
    }

    void aJpegIsSaidNotToBeSparse() {
        const Scratch scratch;
        Explorer explorer(fashion_);
        const Comparison shown = explorer.compare({.attack = {"fmn", l0Norm()}, .eps = 60});
        const SavedImage saved = saveAdversarial(explorer, shown, scratch.path("out.jpg"));
        QVERIFY(saved.encoderDistance.value().l0 <= 60);
        QVERIFY(hasWarning(saved.warnings, "jpeg-not-sparse"));
    }

    void aSavedSetOpensAgain() {
        const Scratch scratch;
        const SavedSet set =
            saveAdversarialSet(fashion_, {{"fmn", l0Norm()}, 60}, scratch.path("set"), ".png", {});
        QCOMPARE(set.successes, 6U);
        QVERIFY(set.largestL0 <= 60);
        const Study again = openStudy({.data = {scratch.path("set")}});
        QCOMPARE(again.samples.size(), 6U);
        QCOMPARE(attackCurve(again, {{}, {0}}).points[0].value, 0);
    }

    void onlyAFileThatUsesTheseNormsNeedsVersion4() {
        const EpsScales scales = suggestEpsScales(fashion_);
        Project project{.study = fashion_.request, .hashes = fingerprintOf(fashion_, {})};
        project.ranges = Ranges{scales, {{0, 0.1, 0.2}}};
        project.ranges->eps.byNorm[l2Norm()].grid = {0, 7, 11};
        for (const Norm* norm : {l2Norm(), l0Norm()}) {
            project.view.comparison.attack = {"fmn", norm};
            const std::string text = encodeProject(project, {});
            const Json json = Json::parse(text);
            QCOMPARE(json["version"] == 4, norm == l0Norm());
            QCOMPARE(json["ranges"].contains("l0"), norm == l0Norm());
            QVERIFY(!json["ranges"].contains("l1"));

            Project opened = decodeProject(text).first;
            QVERIFY(prepareToShow(opened, fashion_, {}).empty());
            QCOMPARE(opened.ranges.value().eps.of(l2Norm()).largest(), 11);
            QCOMPARE(opened.ranges.value().eps.of(l1Norm()).grid, scales.of(l1Norm()).grid);
        }
    }
};

JOSTLE_SUITE(sparse, SparseTest)

#include "sparse_test.moc"
