#include "experiments/common/curve.h"
#include "experiments/common/explorer.h"
#include "experiments/common/scales.h"
#include "experiments/evaluation/evaluation.h"
#include "experiments/noise/noise_curve.h"
#include "io/binary_numbers.h"
#include "noise/tensor_statistics.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/support.h"

#include <algorithm>

#include <bit>
#include <chrono>
#include <numbers>
#include <random>
#include <thread>

using namespace jostle;
using namespace jostle::testing;

class NoiseTest : public QObject {
    Q_OBJECT

    const Study study_ = openStudy({.limit = 200});
    const Graph& graph_ = study_.network().graph();
    const WeightSet& weights_ = study_.network().weights();

    static constexpr int64_t many = 200000;

    static Tensor perturbed(const Tensor& tensor, const NoiseChoice& choice, double level) {
        return choice.model().draw(std::make_shared<const Tensor>(tensor), RandomKey(3), choice.allSettings(),
                                   {})(level);
    }

    static Tensor changeOf(const Tensor& tensor, const NoiseChoice& choice, double level) {
        Tensor change = perturbed(tensor, choice, level);
        std::ranges::transform(change.values, tensor.values, change.values.begin(), std::minus());
        return change;
    }

    /// The Kolmogorov-Smirnov distance times √n, which exceeds 1.95 once in a thousand.
    static double misfit(std::vector<float> values, const std::function<double(double)>& distribution) {
        std::ranges::sort(values);
        const auto count = static_cast<double>(values.size());
        double largest = 0;
        for (size_t i = 0; i < values.size(); ++i)
            largest =
                std::max(largest, std::abs(distribution(values[i]) - (static_cast<double>(i) + 0.5) / count));
        return largest * std::sqrt(count);
    }

    static std::function<double(double)> normal(double deviation) {
        return [deviation](double x) { return std::erfc(-x / deviation / std::sqrt(2.0)) / 2; };
    }

private Q_SLOTS:
    void additiveModelsHaveTheirDistributions() {
        Tensor tensor = Tensor::filled({many}, 1);
        std::fill(tensor.values.begin() + many / 2, tensor.values.end(), -7.0F); // An RMS of 5.
        QVERIFY(misfit(changeOf(tensor, {"gaussian"}, 0.1).values, normal(0.5)) < 1.95);
        QVERIFY(misfit(changeOf(tensor, {"gaussian-absolute"}, 0.1).values, normal(0.1)) < 1.95);
        QVERIFY(misfit(changeOf(tensor, {"uniform"}, 0.1).values, [](double x) { return x + 0.5; }) < 1.95);
        const std::vector<float> scaled = changeOf(tensor, {"multiplicative"}, 0.1).values;
        QVERIFY(misfit({scaled.begin(), scaled.begin() + many / 2}, normal(0.1)) < 1.95);
        QVERIFY(misfit({scaled.begin() + many / 2, scaled.end()}, normal(0.7)) < 1.95);
        QVERIFY(perturbed({{2}, {1, -7}}, {"shift"}, -0.5).values == (std::vector{0.5F, -7.5F}));
    }

    void pruningAndQuantisingFollowTheirDefinitions() {
        const Tensor tensor{{6}, {0.2F, -3, 0.2F, -0.1F, 1.4F, -0.2F}};
        QVERIFY(perturbed(tensor, {"prune"}, 0.6).values == (std::vector<float>{0, -3, 0, 0, 1.4F, -0.2F}));
        QVERIFY(perturbed(tensor, {"quantize"}, 3).values == (std::vector<float>{0, -3, 0, 0, 1, 0}));
        QCOMPARE(statisticsOf(perturbed(randomTensor({100}, 1), {"prune"}, 0.29)).zeros, 29U);
        QVERIFY(perturbed(Tensor::filled({3}, 0), {"quantize"}, 2).values == std::vector<float>(3, 0));
    }

    void bitsFlipIndependentlyAtTheirProbability() {
        Tensor tensor = Tensor::filled({many}, 1.5F);
        tensor.values[0] = 127 * 0.25F; // So that int8 stores the rest as 6.
        const std::function<uint32_t(float)> storedAs[] = {
            [](float value) { return static_cast<uint8_t>(std::lrint(4 * value)); }, toHalf,
            [](float value) { return std::bit_cast<uint32_t>(value); }};
        for (int format = 0; format < 3; ++format) {
            constexpr double probability = 0.01;
            const NoiseChoice choice{"bitflip", {{"format", format}}};
            const Tensor mild = perturbed(tensor, choice, probability / 3);
            const Tensor flipped = perturbed(tensor, choice, probability);
            std::vector<double> flips(size_t{8} << format, 0);
            double kept = 0;
            double untouched = 0;
            for (size_t i = 1; i < many; ++i) {
                // A NaN doesn't keep its bits. Those are the few in which the exponent's top bit flipped.
                if (std::isnan(flipped.values[i]) || std::isnan(mild.values[i]))
                    continue;
                const uint32_t bits = storedAs[format](flipped.values[i]) ^ storedAs[format](1.5F);
                QCOMPARE((storedAs[format](mild.values[i]) ^ storedAs[format](1.5F)) & ~bits, 0U);
                for (size_t bit = 0; bit < flips.size(); ++bit)
                    flips[bit] += bits >> bit & 1;
                untouched += bits == 0 ? 1 : 0;
                ++kept;
            }
            for (size_t bit = 0; bit < flips.size(); ++bit)
                VERIFY_NEAR(flips[bit] + (format > 0 && bit == flips.size() - 2 ? many - 1 - kept : 0),
                            probability * many,
                            4.5 * std::sqrt(probability * many) +
                                (format > 0 ? 0.05 * probability * many : 0));
            VERIFY_NEAR(untouched / many, std::pow(1 - probability, flips.size()), 0.004);
        }
        QCOMPARE(perturbed({{2}, {127, 0.4F}}, {"bitflip"}, barelyOn).values[1], 0.0F);
        QCOMPARE(perturbed({{2}, {127, 5}}, {"bitflip"}, 1).values[1], -6.0F);
    }

    void halvesRoundToTheNearest() {
        for (uint16_t bits = 0; bits < 0x7bff; ++bits) {
            const float middle = (fromHalf(bits) + fromHalf(bits + 1)) / 2;
            QVERIFY(toHalf(-fromHalf(bits)) == (bits | 0x8000) && toHalf(middle) == bits + bits % 2 &&
                    toHalf(std::nextafter(middle, 0.0F)) == bits);
        }
        QVERIFY(std::isinf(fromHalf(toHalf(7e4F))));
    }

    void phaseChangeMemoryFollowsItsFormulas() {
        // The formulas again, in doubles and with the standard library's generator.
        // NOLINTNEXTLINE(bugprone-random-generator-seed): a test must draw the same numbers in each run.
        std::mt19937_64 generator(1);
        std::normal_distribution<double> draw;
        const auto device = [&](double target, double seconds) {
            const double x = std::max(target / 25, 1e-7);
            const double programmed =
                std::max(0.0, target + (0.26348 + 1.9650 * x - 1.1731 * x * x) * draw(generator));
            const double nu =
                std::abs(std::clamp(0.0244 - 0.0155 * std::log(x), 0.049, 0.1) +
                         std::clamp(-0.0059 - 0.0125 * std::log(x), 0.008, 0.045) * draw(generator));
            const double drifted = programmed * std::pow((seconds + 20) / 20, -nu);
            const double q = std::min(0.2, 0.0088 / std::max(std::pow(programmed / 25, 0.65), 1e-3));
            return std::max(0.0, drifted + drifted * q *
                                               std::sqrt(std::log((seconds + 20 + 250e-9) / 500e-9)) *
                                               draw(generator));
        };
        for (const auto& [weight, seconds] : {std::pair(2.0F, barelyOn), {-1.0F, 3600}, {0.1F, 3e7}}) {
            Tensor tensor = Tensor::filled({many / 4}, weight);
            tensor.values[0] = 2;
            std::vector<double> expected(many / 4);
            for (double& value : expected)
                value = std::copysign(2.0 / 25, weight) *
                        (device(std::abs(weight) * 12.5, seconds) - device(0, seconds));
            std::ranges::sort(expected);
            const auto distribution = [&](double x) {
                return static_cast<double>(std::ranges::upper_bound(expected, x) - expected.begin()) /
                       (many / 4.0);
            };
            QVERIFY(misfit(perturbed(tensor, {"pcm", {{"compensation", 0}}}, seconds).values, distribution) <
                    1.95 * std::sqrt(2.0));
        }
        const Tensor even = Tensor::filled({many / 4}, 1);
        const double programmed = 1 - 0.26348 / std::sqrt(2 * std::numbers::pi) / 25;
        VERIFY_NEAR(statisticsOf(perturbed(even, {"pcm"}, 3e7)).mean, programmed, 1e-3);
    }

    void theWorstCaseKeepsItsBudgetAndBeatsChance() {
        const NoiseChoice worst{"worst-case"};
        const WeightSet moved = Perturber(study_, worst, 0, 0).at(0.03);
        for (size_t i = 0; i < moved.size(); ++i) {
            const double relative = measureChange({weights_[i]}, {moved[i]}).relative;
            QVERIFY(graph_.weights[i].role == Role::Kernel ? relative > 0.02 && relative < 0.03001
                                                           : relative == 0);
        }
        QVERIFY(noiseCurve(study_, {worst, {0.03}}).points[0].value <
                noiseCurve(study_, {{}, {0.03}}).points[0].value - 0.2);
    }

    void everyModelStartsAtOffAndReadsItsOwnLevels() {
        for (const NoiseModel& model : allNoiseModels()) {
            Perturber perturber(study_, {model.name}, 0, 0);
            const std::vector<double> grid = suggestNoiseScale(study_, {model.name}).grid;
            QVERIFY2(measureChange(weights_, perturber.at(grid.back())).weights > 0 &&
                         perturber.at(0) == weights_,
                     model.name.c_str());
            for (const double level : grid)
                VERIFY_NEAR(model.unit.parse(model.unit.format(level)), level, 1e-9 * level);
            const Curve ends = noiseCurve(study_, {{model.name}, {grid[1], grid.back()}, 2});
            QVERIFY2(ends.points[0].value > 0.85 && (ends.points[1].value < 0.75 || model.name == "pcm"),
                     model.name.c_str());
        }
        QCOMPARE(noiseModelNamed("pcm").unit.parse("0"), barelyOn);
        VERIFY_REFUSED(noiseCurve(study_, {{"quantize"}, {0.5}}), "bits from 2 to 16");
        VERIFY_REFUSED(noiseCurve(study_, {{"prune"}, {50}}), "at most 1");
    }

    void lossesAreReadOffTheCurve() {
        const Curve curve{.points = {{0.1, 0.9}, {0.4, 0.8}}, .clean = 0.9};
        VERIFY_NEAR(levelOfLoss(curve, {}, 0.05).value().level, 0.2, 1e-9);
        VERIFY_NEAR(levelOfLoss({.points = {{-0.1, 0.9}, {0.2, 0.9}, {-0.4, 0.8}}, .clean = 0.9}, {}, 0.05)
                        .value()
                        .level,
                    -0.2, 1e-9);
        const LossLevel lone = levelOfLoss({.points = {{0.95, 0.3}}, .clean = 0.9}, {}, 0.01).value();
        QVERIFY(lone.level == 0.95 && lone.isUpperBound);
        QVERIFY(!levelOfLoss(curve, {}, 0.11));
        QCOMPARE(levelOfLoss({.points = {{2, 0.1}, {8, 0.9}, {4, 0.7}}, .clean = 0.9},
                             noiseModelNamed("quantize").unit, 0.1)
                     .value()
                     .level,
                 4.0);
    }

    void anOverflowBehindAReluStillCountsAsWrong() {
        const Curve curve = noiseCurve(study_, {{"bitflip", {{"format", 2}}, {"conv1*"}}, {0.2}, 3});
        QVERIFY(curve.points[0].value == 0 && hasWarning(curve.warnings, "non-finite-output"));
        // The check changes nothing where there is no overflow.
        Session session(study_.classifier, {.batch = 3});
        const std::vector<float> pixels = study_.samples.image(0).pixels;
        const Prediction plain = session.predict(pixels);
        session.setWeights(weights_, true);
        session.setInput(1, std::vector<float>(784, INFINITY));
        VERIFY_NEAR(relativeError(session.predict(pixels)[0], plain[0]), 0, 1e-6);
        QVERIFY(std::isnan(session.logits(0, 1)[0]));
    }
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
        QVERIFY((NoiseChoice{.tensors = {"role:bias"}}.select(graph_)) ==
                (NoiseChoice{.tensors = {"*bias"}}.select(graph_)));
        VERIFY_REFUSED(noiseCurve(study_, {{.tensors = {"role:scale"}}, {0.1}}),
                       "has: role:kernel, role:bias");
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

    void aStoppedCurveHasAllItsPointsOnTheSameSamples() {
        // At this level no answer changes, so only a difference in the samples could move a point.
        const NoiseCurveRequest request{.levels = {0, 1e-9, 2e-9}, .trials = 4, .quickStart = true};
        Curve last;
        const Control stopInSecondChunk([&] {
            std::this_thread::sleep_for(std::chrono::milliseconds(3));
            return last.done > 0.3;
        });
        const auto keep = [&](const Curve& curve) { last = curve; };
        QVERIFY_THROWS_EXCEPTION(Stopped,
                                 noiseCurve(openStudy({.threads = 1}), request, stopInSecondChunk, keep));
        QVERIFY(last.samples < 1000);
        for (const CurvePoint& point : last.points)
            QCOMPARE(point.trials, std::vector(4, last.clean));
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

JOSTLE_SUITE(noise, NoiseTest)
#include "noise_test.moc"
