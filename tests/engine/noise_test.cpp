#include "experiments/curve.h"
#include "experiments/evaluation.h"
#include "experiments/explorer.h"
#include "support/onnx_builder.h"
#include "support/support.h"

#include <algorithm>

using namespace jostle;
using namespace jostle::testing;

class NoiseTest : public QObject {
    Q_OBJECT

    const Study study_ = openStudy({.limit = 200});
    const Graph& graph_ = study_.network().graph();
    const WeightSet& weights_ = study_.network().weights();

private Q_SLOTS:
    void gaussianNoiseFollowsEachKernelsRms() {
        const WeightSet noisy = NoiseTrial(graph_, weights_, {}, 0, 0).at(0.3);
        for (size_t i = 0; i < noisy.size(); ++i) {
            if (graph_.weights[i].role != Role::Kernel) {
                QCOMPARE(noisy[i].get(), weights_[i].get());
                continue;
            }
            const WeightChange change = measureChange({weights_[i]}, {noisy[i]});
            QCOMPARE(change.weights, noisy[i]->values.size());
            VERIFY_NEAR(change.relative, 0.3, 4 * 0.3 / std::sqrt(2.0 * static_cast<double>(change.weights)));
        }
    }

    void offIsTheLoadedWeightsAndTheSliderScalesOneDraw() {
        const NoiseTrial trial(graph_, weights_, {}, 0, 0);
        QVERIFY(trial.at(0) == weights_);
        const auto change = [&](double level) {
            return trial.at(level)[0]->values[5] - weights_[0]->values[5];
        };
        VERIFY_NEAR(change(0.4), 4 * change(0.1), 1e-6);
    }

    void drawsAreKeyedBySeedTrialAndTensor() {
        const auto draw = [&](const NoiseChoice& choice, uint64_t seed, uint64_t trial) {
            return NoiseTrial(graph_, weights_, choice, seed, trial).at(0.1)[2]->values;
        };
        QVERIFY(draw({}, 1, 2) == draw({.tensors = {graph_.weights[2].name}}, 1, 2));
        QVERIFY(draw({}, 1, 2) != draw({}, 2, 1));
        QVERIFY(draw({}, 1, 2) != draw({}, 1, 3));
    }

    void patternsTakeAnyRoleAndMustMatch() {
        QCOMPARE((NoiseChoice{.tensors = {"*bias"}}.select(graph_).size()), 4U);
        VERIFY_REFUSED(noiseCurve(study_, {{.tensors = {"conv*", "fc*"}}, {0.1}}),
                       "No tensor matches \"fc*\"");
    }

    void aTrialOfTheCurveIsWhatTheSliderShows() {
        const Curve curve = noiseCurve(study_, {{}, {0, 0.8}, 3, 7});
        QVERIFY(curve.points[0].value == evaluate(study_).heads[0].metrics.at("accuracy") &&
                curve.points[0].deviation == 0);
        Explorer explorer(study_);
        int right = 0;
        for (size_t sample = 0; sample < 200; ++sample)
            right +=
                explorer.compare({.sample = sample, .level = 0.8, .trial = 2, .seed = 7}).success ? 0 : 1;
        QCOMPARE(curve.points[1].trials[2], right / 200.0);
    }

    void threadsChunksAndTheCacheChangeNothing() {
        NoiseCurveRequest request{{}, {0.5, 1}, 3};
        const Curve plain = noiseCurve(openStudy({.limit = 200, .threads = 1}), request);
        request.quickStart = true;
        const Curve chunked =
            noiseCurve(openStudy({.limit = 200, .threads = 5, .cacheBytes = 300000}), request);
        QVERIFY(
            std::ranges::equal(plain.points, chunked.points, {}, &CurvePoint::trials, &CurvePoint::trials));
    }

    void oneImageGivesTheProbabilityOfItsClass() {
        const Comparison shown = Explorer(study_).compare({.sample = 4, .level = 0.6});
        const Curve curve = noiseCurve(study_, {{}, {0.6}, 1, 0, CurveSubject{4}});
        VERIFY_NEAR(curve.points[0].value,
                    study_.head().probabilities(shown.attacked[0])[static_cast<size_t>(shown.label())], 1e-4);
    }

    void overflowCountsAsWrong() {
        const Scratch scratch;
        OnnxBuilder net({-1, 784});
        net.node("MatMul", {"x", net.randomWeight({784, 10}, 1e33F)});
        const Study study = openStudy({.model = net.save(scratch.path("huge.onnx")),
                                       .preprocess = "unit",
                                       .data = {"sample:fashion"},
                                       .limit = 50});
        const Curve curve = noiseCurve(study, {{}, {1e9}, 2});
        QCOMPARE(curve.points[0].value, 0.0);
        QVERIFY(hasWarning(curve.warnings, "non-finite-output"));
    }
};

QTEST_GUILESS_MAIN(NoiseTest)
#include "noise_test.moc"
