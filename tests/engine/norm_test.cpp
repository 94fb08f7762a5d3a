#include "attacks/norms/ball.h"
#include "support/suite.h"
#include "support/support.h"

#include <QTest>

#include <algorithm>
#include <numeric>

using namespace jostle;
using namespace jostle::testing;

/// The rules that every norm keeps, so that an attack can rely on them whichever it is given.
class NormTest : public QObject {
    Q_OBJECT

    static constexpr uint64_t seeds = 50;

    static std::vector<float> randomValues(uint64_t seed, float scale = 1) {
        return randomTensor({37}, seed, scale).values;
    }

    static double dot(const std::vector<float>& first, const std::vector<float>& second) {
        return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
    }

private Q_SLOTS:
    void lengthsAreThoseOfTheDefinitions() {
        const std::vector<float> values{3, -4, 0};
        QCOMPARE(linfNorm()->length(values), 4);
        QCOMPARE(linfNorm()->dualLength(values), 7);
        QCOMPARE(l2Norm()->length(values), 5);
        QCOMPARE(l2Norm()->dualLength(values), 5);
        QCOMPARE(l1Norm()->length(values), 7);
        QCOMPARE(l1Norm()->dualLength(values), 4);
        QCOMPARE(l0Norm()->length(values), 2);
        for (const Norm* norm : allNorms()) {
            QCOMPARE(normNamed(norm->name()), norm);
            QCOMPARE(norm->distance(values, std::vector<float>(3, 0)), norm->length(values));
        }
        VERIFY_REFUSED(normNamed("l7"), "linf, l2, l1, l0");
    }

    void theSteepestStepGainsTheDualLengthAndNoOtherStepGainsMore() {
        const Box anywhere(false);
        const std::vector<float> origin(37, 0);
        for (const Norm* norm : allNorms()) {
            const Ball ball{norm, origin, 1, anywhere};
            for (uint64_t seed = 0; seed < seeds; ++seed) {
                const std::vector<float> gradient = randomValues(seed);
                std::vector<float> point = origin;
                ball.ascend(point, gradient, 1);
                VERIFY_NEAR(norm->length(point), 1, 1e-5);
                VERIFY_NEAR(dot(point, gradient), norm->dualLength(gradient), 1e-4);
                ball.randomPoint(RandomKey(seed).with("other"), point, true);
                QVERIFY(dot(point, gradient) < norm->dualLength(gradient));
            }
        }
    }

    void projectionEndsInTheBallAndTheBoxAndLeavesSuchPointsAlone() {
        const Box pixels(true);
        for (const Norm* norm : allNorms()) {
            for (uint64_t seed = 0; seed < seeds; ++seed) {
                const std::vector<float> centre = randomImage(1, 37, 1, seed).pixels;
                const Ball ball{norm, centre, norm->countsValues() ? 3 : 0.3F, pixels};
                std::vector<float> point = randomValues(seed, 3);
                ball.project(point);
                QVERIFY(norm->distance(point, centre) <= ball.radius + 1e-6);
                QVERIFY(std::ranges::min(point) >= 0);
                QVERIFY(std::ranges::max(point) <= 1);

                ball.randomPoint(RandomKey(seed), point);
                QVERIFY(norm->distance(point, centre) > 0);
                std::vector<float> again = point;
                ball.project(again);
                QVERIFY(linfNorm()->distance(again, point) <= 1e-6);
            }
        }
    }
};

JOSTLE_SUITE(norm, NormTest)

#include "norm_test.moc"
