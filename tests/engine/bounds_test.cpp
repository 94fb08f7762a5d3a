#include "bounds/bound_rules.h"
#include "bounds/branching.h"
#include "bounds/smoothing.h"
#include "study/study.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/support.h"

#include <QTest>

#include <random>

using namespace jostle;
using namespace jostle::testing;

/// Chains seeded ops on 3×6×6 images, so that every rule meets the others in many orders.
class RandomGraph {
public:
    explicit RandomGraph(uint64_t seed) : random_(seed), model_({1, 3, 6, 6}) {
        value_ = model_.conv("x", {channels_, 3, 3, 3}, {{"pads", Shape{1, 0, 1, 2}}});
        for (uint64_t step = 0; step < 3; ++step) {
            activate((seed * 3 + step) % 10);
            mix((seed + step * 5) % 12);
        }
        activate(random_() % 10);
        const std::string flat = model_.node("Flatten", {value_});
        model_.dense(flat, channels_ * side_ * side_, seed % 4 == 0 ? 1 : 4);
    }

    std::string save(const std::string& path) { return model_.save(path); }

private:
    std::string constant(const std::string& name, float value) {
        return model_.weight(fmt::format("{}{}", name, ++constants_), Tensor::filled({}, value));
    }

    void activate(uint64_t kind) {
        constexpr const char* plain[] = {"Relu", "Sigmoid",     "Tanh", "LeakyRelu",
                                         "Abs",  "HardSigmoid", "Relu"};
        if (kind < std::size(plain))
            value_ = model_.node(plain[kind], {value_});
        else if (kind == 7)
            value_ = model_.node("Clip", {value_, constant("low", -0.3F), constant("high", 0.4F)});
        else if (kind == 8)
            value_ = model_.node("PRelu", {value_, model_.randomWeight({channels_, 1, 1}, 2)});
        else
            value_ = model_.node(random_() % 2 == 0 ? "Max" : "Min", {value_, pointwise(value_)});
    }

    std::string pointwise(const std::string& input) {
        return model_.conv(input, {channels_, channels_, 1, 1});
    }

    void pool(const char* op, int64_t countsPadding) {
        OnnxBuilder::Attributes attributes{
            {"kernel_shape", Shape{3, 3}}, {"strides", Shape{2, 2}}, {"pads", Shape{1, 1, 1, 1}}};
        if (countsPadding >= 0)
            attributes["count_include_pad"] = countsPadding;
        value_ = model_.node(op, {value_}, attributes);
        side_ = (side_ + 1) / 2;
    }

    void mix(uint64_t kind) {
        const std::function<void()> steps[] = {
            [&] { value_ = model_.batchNorm(pointwise(value_), channels_); },
            [&] { value_ = model_.node("Add", {value_, pointwise(value_)}); },
            [&] { pool("MaxPool", -1); },
            [&] { pool("AveragePool", 0); },
            [&] {
                value_ = model_.node("Concat", {pointwise(value_), value_}, {{"axis", int64_t{1}}});
                channels_ *= 2;
            },
            [&] {
                value_ = model_.conv(
                    value_, {channels_, channels_ / 2, 2, 2},
                    {{"group", int64_t{2}}, {"dilations", Shape{2, 2}}, {"pads", Shape{1, 1, 1, 1}}});
            },
            [&] { value_ = model_.node("Transpose", {pointwise(value_)}, {{"perm", Shape{0, 1, 3, 2}}}); },
            [&] { pool("AveragePool", 1); },
            [&] {
                value_ = model_.node(
                    "Pad", {value_, model_.integers({0, 0, 1, 0, 0, 0, 0, 1}), constant("pad", 0.7F)});
                ++side_;
            },
            [&] {
                const std::string mean = model_.node("ReduceMean", {value_}, {{"axes", Shape{2, 3}}});
                value_ = model_.node("Sub", {model_.node("Div", {value_, constant("divisor", -0.8F)}), mean});
            },
            [&] { value_ = model_.node("MatMul", {value_, model_.randomWeight({side_, side_})}); },
            [&] {
                const std::string top = model_.node("ReduceMax", {value_}, {{"axes", Shape{1}}});
                value_ = model_.node(
                    "Add", {model_.node("Mul", {model_.randomWeight({channels_, 1, 1}), value_}), top});
            }};
        steps[kind]();
    }

    std::mt19937_64 random_;
    OnnxBuilder model_;
    std::string value_;
    int64_t channels_ = 4;
    int64_t side_ = 6;
    int constants_ = 0;
};

/// A classifier with what the tests of its bounds need.
struct Subject {
    explicit Subject(const StudyRequest& request)
        : study(openStudy(request)), model(layerModel(study.classifier, 0)), prover(*model, control),
          session(study.classifier, {.inputGradient = true}) {}

    std::vector<double> marginsAt(const std::vector<float>& point, int label) {
        const std::vector<float> logits = session.predict(point)[0];
        if (logits.size() == 1)
            return {label == 1 ? logits[0] : -logits[0]};
        std::vector<double> margins;
        for (size_t other = 0; other < logits.size(); ++other)
            if (other != static_cast<size_t>(label))
                margins.push_back(static_cast<double>(logits[static_cast<size_t>(label)]) - logits[other]);
        return margins;
    }

    Study study;
    Control control;
    std::shared_ptr<const LayeredModel> model;
    Prover prover;
    Session session;
};

Region regionAround(const std::vector<float>& sample, double eps, bool isL2) {
    return Region::around(sample, eps, isL2, std::vector(sample.size(), 0.0F),
                          std::vector(sample.size(), 1.0F));
}

/// Moves a point into the region, along the line to its centre where that is a ball.
void confine(const Region& region, std::vector<float>& point) {
    double squares = 0;
    for (size_t i = 0; i < point.size(); ++i)
        squares += std::pow(point[i] - region.centre[i], 2);
    const double scale = region.l2Radius ? std::min(1.0, 0.99999 * *region.l2Radius / std::sqrt(squares)) : 1;
    for (size_t i = 0; i < point.size(); ++i)
        point[i] = std::clamp(static_cast<float>(std::lerp(region.centre[i], point[i], scale)),
                              region.lows[i], region.highs[i]);
}

class BoundsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    /// Returns the least of each margin over random corners, and along a descent from each.
    static std::vector<double> lowestFound(Subject& subject, const Region& region, int label, uint64_t seed) {
        std::vector<double> lowest = subject.marginsAt(region.centre, label);
        const size_t width = subject.study.head().width;
        std::vector<float> gradient(region.centre.size());
        for (size_t start = 0; start < 4; ++start) {
            std::vector<float> point = randomTensor({std::ssize(gradient)}, seed + start, 9).values;
            for (int step = 0; step < 6; ++step) {
                confine(region, point);
                std::ranges::transform(lowest, subject.marginsAt(point, label), lowest.begin(),
                                       std::ranges::min);
                std::vector<float> slopes(width, 0);
                slopes[start % width] -= width == 1 && label == 1 ? -1 : 1;
                slopes[static_cast<size_t>(label) % width] += width > 1 ? 1 : 0;
                subject.session.backward(0, slopes, gradient);
                for (size_t i = 0; i < point.size(); ++i)
                    point[i] -= region.l2Radius ? 1e3F * gradient[i] : std::copysign(1.0F, gradient[i]);
            }
        }
        return lowest;
    }

    std::string tinyNetwork(uint64_t seed, const char* activation) const {
        OnnxBuilder model({1, 2});
        const auto layer = [&](const std::string& input, int64_t inputs, int64_t outputs) {
            const std::string name = fmt::format("{}x{}", inputs, outputs);
            return model.node("Gemm",
                              {input, model.weight("w" + name, randomTensor({inputs, outputs}, ++seed, 2)),
                               model.weight("b" + name, randomTensor({outputs}, ++seed, 0.7F))});
        };
        layer(model.node(activation, {layer(model.node(activation, {layer("x", 2, 9)}), 9, 7)}), 7, 3);
        return model.save(scratch_.path("tiny.onnx"));
    }

private Q_SLOTS:
    void noPointOfTheRegionIsBelowABoundAndAtZeroTheBoundsAreTheLogits() {
        for (uint64_t seed = 0; seed < 12; ++seed) {
            Subject subject({.model = RandomGraph(seed).save(scratch_.path("random.onnx")),
                             .loneLogit = seed % 4 == 0,
                             .preprocess = "imagenet",
                             .channels = seed % 2 == 0 ? "bgr" : "rgb"});
            const std::vector<float> sample = randomImage(6, 6, 3, seed).pixels;
            const int label = static_cast<int>(seed / 4 % 2);
            const std::vector<Difference> margins = marginsOf(*subject.model, subject.study.head(), label);
            const bool isL2 = seed % 3 == 0;
            const Region point = regionAround(sample, 0, isL2);
            const Region region = regionAround(sample, (isL2 ? 0.01 : 0.001) * (1 + seed % 5 * 7), isL2);
            const std::vector<double> exact = subject.marginsAt(sample, label);
            const std::vector<double> lowest = lowestFound(subject, region, label, seed);
            for (const BoundMethod method : {BoundMethod::Ibp, BoundMethod::Crown, BoundMethod::Alpha}) {
                const std::vector<double> atZero = subject.prover.bound(point, margins, method);
                const std::vector<double> bounds = subject.prover.bound(region, margins, method);
                for (size_t margin = 0; margin < margins.size(); ++margin) {
                    const std::string where = fmt::format("seed {}, method {}: {} and {}, {} and {}", seed,
                                                          static_cast<int>(method), atZero[margin],
                                                          exact[margin], bounds[margin], lowest[margin]);
                    QVERIFY2(atZero[margin] <= exact[margin], where.c_str());
                    QVERIFY2(atZero[margin] > exact[margin] - 0.02, where.c_str());
                    QVERIFY2(std::isfinite(bounds[margin]) && bounds[margin] <= lowest[margin],
                             where.c_str());
                }
            }
        }
    }

    void aLinearModelIsBoundedExactly() {
        OnnxBuilder model({1, 3});
        model.node("MatMul", {"x", model.weight("w", {{3, 2}, {1, 0, 0, 2, 5, 1}})});
        Subject subject({.model = model.save(scratch_.path("linear.onnx"))});
        const std::vector<Difference> margins = marginsOf(*subject.model, subject.study.head(), 0);
        // The margin is x₀ − 2x₁ + 4x₂, and the box stops x₂ at 0.
        const std::vector<float> sample{0.5F, 0.5F, 0.05F};
        VERIFY_NEAR(subject.prover.bound(regionAround(sample, 0.1, false), margins, BoundMethod::Ibp)[0],
                    -0.8, 1e-5);
        VERIFY_NEAR(subject.prover.bound(regionAround(sample, 0.1, true), margins, BoundMethod::Crown)[0],
                    -0.3 - 0.1 * std::sqrt(21), 1e-5);
        const std::vector<float> lowest{0, 0, 0.05F};
        const std::vector<float> highest{1, 1, 0.05F};
        VERIFY_NEAR(subject.prover.bound(Region::around(sample, 0.1, true, lowest, highest), margins,
                                         BoundMethod::Crown)[0],
                    -0.3 - 0.1 * std::sqrt(5), 1e-5);
    }

    void branchingAgreesWithAnExhaustiveSearch_data() {
        QTest::addColumn<bool>("splitsInputs");
        QTest::addColumn<QString>("activation");
        QTest::newRow("neurons") << false << "Relu";
        QTest::newRow("inputs") << true << "Relu";
        QTest::newRow("inputs, tanh") << true << "Tanh";
    }

    void branchingAgreesWithAnExhaustiveSearch() {
        QFETCH(bool, splitsInputs);
        QFETCH(QString, activation);
        size_t beyondCrown = 0;
        size_t broken = 0;
        for (uint64_t seed = 0; seed < 30; ++seed) {
            Subject subject({.model = tinyNetwork(100 * seed, qPrintable(activation))});
            const std::vector<float> sample{0.5F, 0.5F};
            const int label = subject.study.head().predictedClass(subject.session.predict(sample)[0]);
            const Region region = regionAround(sample, 0.5, false);
            double lowest = INFINITY;
            for (int cell = 0; cell < 21 * 21; ++cell) {
                const int row = cell / 21;
                const std::vector point{static_cast<float>(row) / 20, static_cast<float>(cell % 21) / 20};
                lowest = std::min(lowest, std::ranges::min(subject.marginsAt(point, label)));
            }
            const std::vector<Difference> margins = marginsOf(*subject.model, subject.study.head(), label);
            int parts = 0;
            const BranchingTask task{region, margins, [&] { return ++parts > 300; },
                                     [&](const std::vector<float>& point) {
                                         return std::ranges::min(subject.marginsAt(point, label)) < 0;
                                     }};
            const Decision decision =
                splitsInputs ? splitInputs(subject.prover, task) : splitNeurons(subject.prover, task);
            if (lowest <= 0)
                QVERIFY2(decision != Decision::Certified, qPrintable(QString::number(seed)));
            // Between the points of the grid, the margin may dip a little further.
            if (lowest > 0.3)
                QVERIFY2(decision == Decision::Certified, qPrintable(QString::number(seed)));
            const double crown = std::ranges::min(subject.prover.bound(region, margins, BoundMethod::Crown));
            beyondCrown += decision == Decision::Certified && crown <= 0 ? 1 : 0;
            broken += decision == Decision::Broken ? 1 : 0;
        }
        QVERIFY(beyondCrown > 0);
        QVERIFY(broken > 0);
    }

    void anOverflowProvesNothing() {
        OnnxBuilder model({1, 2});
        const std::string huge =
            model.node("MatMul", {"x", model.weight("a", Tensor::filled({2, 2}, 3e38F))});
        model.node("MatMul", {model.node("Relu", {huge}), model.weight("b", {{2, 2}, {1, 0, 1, 0}})});
        Subject subject({.model = model.save(scratch_.path("huge.onnx"))});
        const std::vector<Difference> margins = marginsOf(*subject.model, subject.study.head(), 0);
        for (const BoundMethod method : {BoundMethod::Ibp, BoundMethod::Crown, BoundMethod::Alpha})
            QVERIFY(subject.prover.bound(regionAround({0.9F, 0.9F}, 0.01, false), margins, method)[0] <= 0);
    }

    void aCoefficientThatUnderflowsProvesNothing() {
        // The margin is x₀ − x₁ + 0.1, which the box makes negative.
        OnnxBuilder model({1, 2});
        std::string value = "x";
        for (const float scale : {1e30F, 1e-25F, 1e-25F}) {
            const std::string name = fmt::format("scale of {}", value);
            value = model.node(
                "Relu", {model.node("MatMul", {value, model.weight(name, {{2, 2}, {scale, 0, 0, scale}})})});
        }
        model.node("Add", {value, model.weight("lead", {{2}, {1e-21F, 0}})});
        Subject subject({.model = model.save(scratch_.path("tiny weights.onnx"))});
        const std::vector<Difference> margins = marginsOf(*subject.model, subject.study.head(), 0);
        for (const BoundMethod method : {BoundMethod::Ibp, BoundMethod::Crown, BoundMethod::Alpha})
            QVERIFY(subject.prover.bound(regionAround({0.5F, 0.5F}, 0.2, false), margins, method)[0] <= 0);
    }

    void aLongSumOfLikeTermsStaysWithinItsBounds() {
        OnnxBuilder model({1, 1, 128, 128});
        const std::string mean = model.node("Relu", {model.node("GlobalAveragePool", {"x"})});
        model.node("MatMul", {model.node("Flatten", {mean}), model.weight("w", {{1, 2}, {1000, 0}})});
        Subject subject({.model = model.save(scratch_.path("mean.onnx")), .preprocess = "unit"});
        const std::vector<Difference> margins = marginsOf(*subject.model, subject.study.head(), 0);
        for (int level = 200; level < 220; ++level) {
            const Region region = regionAround(std::vector(128 * 128, fromLevel(level)), 0.01, false);
            QVERIFY(subject.prover.bound(region, margins, BoundMethod::Ibp)[0] <= 1000.0 * region.lows[0]);
        }
    }

    void anOpWithoutARuleIsRefusedByName() {
        OnnxBuilder model({1, 2});
        const std::string hidden = model.dense("x", 2, 3);
        model.dense(model.node("Softplus", {model.node("Elu", {hidden})}), 3, 2);
        VERIFY_REFUSED(Subject({.model = model.save(scratch_.path("elu.onnx"))}), "ops Elu, Softplus");
        OnnxBuilder gated({1, 2});
        gated.dense(gated.node("Mul", {"x", gated.dense("x", 2, 2)}), 2, 2);
        VERIFY_REFUSED(Subject({.model = gated.save(scratch_.path("gated.onnx"))}), "op Mul where");
    }

    void theStatisticsOfSmoothingMatchScipy() {
        // These are scipy.stats.beta.ppf(0.001, k, n − k + 1) and norm.ppf.
        VERIFY_NEAR(probabilityAtLeast(100000, 100000, 0.001), 0.999930924833, 1e-9);
        VERIFY_NEAR(probabilityAtLeast(61234, 100000, 0.001), 0.607566423427, 1e-9);
        VERIFY_NEAR(probabilityAtLeast(7, 10, 0.001), 0.204636722099, 1e-9);
        QCOMPARE(probabilityAtLeast(0, 10, 0.001), 0);
        VERIFY_NEAR(normalQuantile(0.975), 1.959963984540054, 1e-9);
    }
};

JOSTLE_SUITE(bounds, BoundsTest)

#include "bounds_test.moc"
