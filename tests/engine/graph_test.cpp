#include "core/random.h"
#include "model/network.h"
#include "ops/compile.h"
#include "ops/op.h"
#include "ops/roles.h"
#include "runtime/executor.h"
#include "support/graph_checks.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/support.h"
#include "training/parameters.h"

using namespace jostle;
using namespace jostle::testing;

namespace {

using Block = std::function<void(OnnxBuilder&)>;

const OnnxBuilder::Attributes same{{"pads", Shape{1, 1, 1, 1}}};

std::string relu6(OnnxBuilder& net, const std::string& input) {
    return net.node("Clip",
                    {input, net.weight(input + "low", {{}, {0}}), net.weight(input + "high", {{}, {1.5F}})});
}

/// The building blocks of the usual families, on an input of 1×8×9×10.
std::map<std::string, Block> blocks() {
    std::map<std::string, Block> all;
    all["residual"] = [](OnnxBuilder& net) {
        const auto inner = net.node("Relu", {net.batchNorm(net.conv("x", {8, 8, 3, 3}, same), 8)});
        net.node("Relu", {net.node("Add", {"x", net.batchNorm(net.conv(inner, {8, 8, 3, 3}, same), 8)})});
    };
    all["sum with its own input"] = [](OnnxBuilder& net) {
        net.node("Add", {net.conv("x", {8, 8, 1, 1}), "x"});
    };
    all["inverted residual"] = [](OnnxBuilder& net) {
        const auto wide = relu6(net, net.batchNorm(net.conv("x", {40, 8, 1, 1}), 40));
        const auto deep =
            relu6(net, net.batchNorm(net.conv(wide, {40, 1, 3, 3},
                                              {{"group", int64_t{40}}, {"pads", Shape{1, 1, 1, 1}}}),
                                     40));
        net.node("Add", {net.batchNorm(net.conv(deep, {8, 40, 1, 1}), 8), "x"});
    };
    all["padded stride"] = [](OnnxBuilder& net) {
        const auto padded = net.node("Pad", {"x", net.integers({0, 0, 0, 0, 0, 0, 1, 1})});
        net.node("Relu", {net.conv(padded, {8, 1, 3, 3}, {{"group", int64_t{8}}, {"strides", Shape{2, 2}}})});
    };
    all["squeeze and excite"] = [](OnnxBuilder& net) {
        const auto features = net.conv("x", {12, 8, 1, 1});
        const auto swish = net.node("Mul", {features, net.node("Sigmoid", {features})});
        const auto gate =
            net.conv(net.node("Swish", {net.conv(net.node("GlobalAveragePool", {swish}), {4, 12, 1, 1})}),
                     {12, 4, 1, 1});
        net.node("Mul", {net.node("HardSigmoid", {gate}), swish});
    };
    all["hard swish"] = [](OnnxBuilder& net) {
        const auto features = net.conv("x", {5, 8, 3, 3});
        net.node("Mul", {net.node("HardSigmoid", {features}, {{"alpha", 1.0F / 6}}), features});
    };
    all["dense block"] = [](OnnxBuilder& net) {
        const auto grown =
            net.node("Concat", {"x", net.conv(net.node("Relu", {net.batchNorm("x", 8)}), {4, 8, 3, 3}, same)},
                     {{"axis", int64_t{1}}});
        net.node("AveragePool", {net.node("Relu", {net.batchNorm(grown, 12)})},
                 {{"kernel_shape", Shape{3, 3}},
                  {"strides", Shape{2, 2}},
                  {"pads", Shape{1, 1, 1, 1}},
                  {"ceil_mode", int64_t{1}},
                  {"count_include_pad", int64_t{1}}});
    };
    all["channel shuffle"] = [](OnnxBuilder& net) {
        const auto grouped = net.node("Reshape", {net.conv("x", {8, 4, 1, 1}, {{"group", int64_t{2}}}),
                                                  net.integers({1, 2, 4, 9, 10})});
        const auto shuffled =
            net.node("Reshape", {net.node("Transpose", {grouped}, {{"perm", Shape{0, 2, 1, 3, 4}}}),
                                 net.integers({1, 8, 9, 10})});
        net.conv(net.node("Slice", {shuffled, net.integers({4}), net.integers({8}), net.integers({1})}),
                 {3, 4, 1, 1});
    };
    all["scale and shift"] = [](OnnxBuilder& net) {
        const auto shifted = net.node("Add", {net.randomWeight({6, 1, 1}), net.conv("x", {6, 8, 1, 1})});
        net.node("Add", {net.node("Mul", {net.batchNorm(shifted, 6), net.randomWeight({})}),
                         net.randomWeight({10})});
    };
    all["dense layers"] = [](OnnxBuilder& net) {
        const auto hidden = net.node(
            "Tanh", {net.batchNorm(net.dense(net.node("Flatten", {net.conv("x", {2, 8, 5, 5})}), 60, 7), 7)});
        net.node("Relu", {net.node("Add", {net.dense(hidden, 7, 7), hidden})});
    };
    all["attention"] = [](OnnxBuilder& net) {
        const auto scores =
            net.node("MatMul", {"x", net.node("Transpose", {"x"}, {{"perm", Shape{0, 1, 3, 2}}})});
        net.node("MatMul",
                 {net.node("Softmax", {scores}), net.node("MatMul", {"x", net.randomWeight({10, 3})})});
    };
    all["square"] = [](OnnxBuilder& net) {
        net.node("Mul", {net.node("Mul", {"x", "x"}), net.node("ReduceMax", {"x"}, {{"axes", Shape{1}}})});
    };
    return all;
}

ModelFile build(const Scratch& scratch, const Block& block) {
    OnnxBuilder net({1, 8, 9, 10}, 17);
    block(net);
    return readModel(net.save(scratch.path("block.onnx")), {});
}

struct Geometry {
    int64_t inputs, outputs, groups, height, width, window, stride, dilation, before, after;

    int64_t extent(int64_t size) const {
        return (size + before + after - (window - 1) * dilation - 1) / stride + 1;
    }

    /// Calls `body(input index, kernel index, output index)` for every product of the definition.
    template <class Body>
    void forProducts(Body body) const {
        const int64_t perGroup = inputs / groups;
        for (int64_t out = 0; out < outputs * extent(height) * extent(width); ++out) {
            const int64_t channel = out / (extent(height) * extent(width));
            for (int64_t tap = 0; tap < perGroup * window * window; ++tap) {
                const int64_t y =
                    out / extent(width) % extent(height) * stride - before + tap / window % window * dilation;
                const int64_t x = out % extent(width) * stride - before + tap % window * dilation;
                const int64_t source = channel / (outputs / groups) * perGroup + tap / (window * window);
                if (y >= 0 && y < height && x >= 0 && x < width)
                    body((source * height + y) * width + x, channel * perGroup * window * window + tap, out);
            }
        }
    }
};

Geometry randomGeometry(uint64_t seed) {
    uint64_t draws = 0;
    const auto pick = [&](const Shape& choices) {
        return choices[static_cast<size_t>(RandomKey(seed).uniform(draws++) *
                                           static_cast<double>(choices.size()))];
    };
    Geometry geometry{
        pick({1, 3, 3, 8, 16, 20, 48}), pick({2, 8, 16, 24, 33, 80}), 1, pick({7, 8, 15}), pick({7, 12, 23}),
        pick({1, 1, 2, 3, 3, 5, 7}),    pick({1, 1, 2, 2, 3})};
    geometry.dilation = geometry.window <= 3 ? pick({1, 1, 1, 2}) : 1;
    geometry.before = pick({0, geometry.window / 2});
    geometry.after = pick({0, geometry.window / 2, geometry.window / 2});
    if (const int64_t kind = pick({0, 0, 0, 1, 1, 2}); kind == 1)
        geometry.outputs = geometry.groups = geometry.inputs;
    else if (kind == 2 && geometry.inputs % 2 == 0 && geometry.outputs % 2 == 0)
        geometry.groups = 2;
    return geometry;
}

} // namespace

class GraphTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void fusedBlocks_data() {
        QTest::addColumn<QString>("name");
        for (const auto& [name, block] : blocks())
            QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }

    void fusedBlocks() {
        QFETCH(QString, name);
        const Scratch scratch;
        const ModelFile model = build(scratch, blocks().at(name.toStdString()));
        const std::vector<float> input = randomTensor(model.graph.inputShape, 1).values;

        // Nothing is fused across a value that is an output.
        ModelFile unfused = model;
        for (const Node& node : model.graph.nodes)
            if (inferShapes(model.graph, 1).at(node.output).varies)
                unfused.graph.outputs.push_back(node.output);
        VERIFY_NEAR(relativeError(runGraph(model, input)[0], runGraph(unfused, input)[0]), 0, 1e-5);
        VERIFY_NEAR(relativeError(runGraph(model, input, 3)[0], runGraph(model, input)[0]), 0, 1e-5);
        QCOMPARE(checkGradient(model, input), QString());
        QCOMPARE(checkGradient(model, input, 3), QString());
        QCOMPARE(checkWeightGradients(model, input), QString());
        QCOMPARE(checkWeightGradients(model, input, 3), QString());
        QCOMPARE(checkRoundTrip(model, input), QString());
        QVERIFY(keepsSamplesApart(model.graph));
        QCOMPARE(checkStacking(model, input), QString());
    }

    void convolutionsFollowTheirDefinition() {
        const Scratch scratch;
        for (uint64_t seed = 0; seed < 250; ++seed) {
            const Geometry shape = randomGeometry(seed);
            const Tensor kernel =
                randomTensor({shape.outputs, shape.inputs / shape.groups, shape.window, shape.window}, seed);
            const Tensor bias = randomTensor({shape.outputs}, seed + 1);
            const bool clamped = seed % 2 == 0;
            OnnxBuilder net({1, shape.inputs, shape.height, shape.width});
            const auto sums =
                net.node("Conv", {"x", net.weight("w", kernel), net.weight("b", bias)},
                         {{"group", shape.groups},
                          {"strides", Shape(2, shape.stride)},
                          {"dilations", Shape(2, shape.dilation)},
                          {"pads", Shape{shape.before, shape.before, shape.after, shape.after}}});
            net.node(clamped ? "Relu" : "Identity", {sums});
            const ModelFile model = readModel(net.save(scratch.path("conv.onnx")), {});

            const std::vector<float> input = randomTensor(model.graph.inputShape, seed + 2).values;
            const int64_t plane = shape.extent(shape.height) * shape.extent(shape.width);
            std::vector<float> slopes = randomTensor({shape.outputs * plane}, seed + 3).values;
            std::vector<float> output(slopes.size());
            shape.forProducts(
                [&](int64_t in, int64_t tap, int64_t out) { output[out] += input[in] * kernel.values[tap]; });
            for (size_t i = 0; i < output.size(); ++i) {
                output[i] += bias.values[i / plane];
                // Rounding could put a value near the kink on either side of it.
                slopes[i] = std::abs(output[i]) < 1e-4 ? 0 : slopes[i];
                output[i] = clamped ? std::max(output[i], 0.0F) : output[i];
            }
            std::vector<float> gradient(input.size());
            shape.forProducts([&](int64_t in, int64_t tap, int64_t out) {
                gradient[in] += clamped && output[out] == 0 ? 0 : slopes[out] * kernel.values[tap];
            });

            const auto plan =
                compile(model.graph, {.inputGradient = true, .threads = 1 + static_cast<int>(seed % 3)});
            Executor executor(plan, plan->bind(model.weights));
            std::ranges::copy(input, executor.input().begin());
            std::ranges::copy(slopes, executor.outputGradient(0).begin());
            executor.forward();
            executor.backward();
            QVERIFY2(relativeError(executor.output(0), output) < 1e-5,
                     qPrintable(QString("output, seed %1").arg(seed)));
            QVERIFY2(relativeError(executor.inputGradient(), gradient) < 1e-5,
                     qPrintable(QString("gradient, seed %1").arg(seed)));
            QCOMPARE(checkStacking(model, input), QString());
        }
    }

    void convolutionsStateTheirTraits() {
        const LayerOp* conv = layerOf({.op = "Conv"});
        QVERIFY(conv != nullptr);
        // With two groups, each of the 8 filters sees 3 of the 6 channels through a window of 3×2.
        const Operands inputs{{{1, 6, 5, 5}, true}, {{8, 3, 3, 2}, false}};
        QCOMPARE(conv->fanIn(inputs, 1), 18);
        QCOMPARE(conv->multiplyAdds(inputs, {1, 8, 3, 4}), 1728);
        QCOMPARE(conv->filterAxis(1, 4), 0U);
        QCOMPARE(conv->channelAxis(4), 1U);
        QVERIFY(conv->takesEpilogue(inputs));
        QVERIFY(conv->takesPadding());
        QVERIFY(conv->makesFeatureMaps());
    }

    void matrixProductsStateTheirTraits() {
        const LayerOp* product = layerOf({.op = "MatMul"});
        QVERIFY(product != nullptr);
        const Operands dense{{{1, 7, 5}, true}, {{5, 3}, false}};
        QCOMPARE(product->fanIn(dense, 1), 5);
        QCOMPARE(product->multiplyAdds(dense, {1, 7, 3}), 105);
        QCOMPARE(product->filterAxis(1, 2), 1U);
        QCOMPARE(product->channelAxis(3), 2U);
        QVERIFY(product->takesEpilogue(dense));

        const Operands kernelOnTheLeft{{{4, 7}, false}, {{1, 7, 5}, true}};
        QCOMPARE(product->fanIn(kernelOnTheLeft, 0), 7);
        QCOMPARE(product->multiplyAdds(kernelOnTheLeft, {1, 4, 5}), 140);
        QCOMPARE(product->filterAxis(0, 2), 0U);
        QVERIFY(!product->takesEpilogue(kernelOnTheLeft));
        QVERIFY(!product->takesPadding());
        QVERIFY(!product->makesFeatureMaps());
    }

    void onlyConstantsForEachChannelFoldIntoALayer() {
        const auto folds = [](const std::string& op, const Operand& second, size_t channelAxis) {
            return opOf({.op = op}).isChannelAffine({{{1, 4, 6, 6}, true}, second}, channelAxis);
        };
        QVERIFY(folds("Add", {{4, 1, 1}, false}, 1));
        QVERIFY(folds("Mul", {{}, false}, 1));
        QVERIFY(folds("Mul", {{6}, false}, 3));
        QVERIFY(!folds("Mul", {{6}, false}, 1));
        QVERIFY(!folds("Add", {{4, 1, 1}, true}, 1));
        QVERIFY(!folds("Max", {{4, 1, 1}, false}, 1));
        QVERIFY(folds("BatchNormalization", {{4}, false}, 1));
        QVERIFY(!folds("BatchNormalization", {{4}, false}, 3));
    }

    void traitsGiveRolesCostsAndFreshValues() {
        OnnxBuilder net({1, 3, 8, 8});
        const auto weight = [&](const std::string& name, const Shape& shape) {
            return net.weight(name, Tensor::filled(shape, 0.5F));
        };
        std::string value = net.node("Mul", {"x", weight("preprocessing", {3, 1, 1})});
        value = net.node("Conv", {value, weight("filters", {4, 3, 3, 3}), weight("filter bias", {4})});
        value = net.node("BatchNormalization", {value, weight("gain", {4}), weight("offset", {4}),
                                                weight("mean", {4}), weight("variance", {4})});
        value = net.node("Flatten", {net.node("PRelu", {value, weight("slopes", {4, 1, 1})})});
        value = net.node("MatMul", {value, net.node("Transpose", {weight("transposed", {30, 144})})});
        value = net.node("Add", {value, weight("shift", {30})});
        value = net.node("MatMul", {value, weight("matrix", {30, 5})});
        net.node("Mul", {value, weight("scale", {5})});
        const Scratch scratch;
        const auto network =
            std::make_shared<const Network>(readModel(net.save(scratch.path("net.onnx")), {}));

        // The convolution has 4·6·6 outputs of 27 products each, and the dense layers have 144·30 and 30·5.
        QCOMPARE(network->multiplyAdds(), 3888.0 + 4320 + 150);

        struct Expected {
            Role role = Role::Other;
            size_t filterAxis = 0;
            float centre = 0;
            float spread = 0; ///< A kernel's is √(6 / fan-in).
        };
        const std::map<std::string, Expected> expected{
            {"preprocessing",
             {.role = Role::Other, .centre = 0.5F}}, // It is not learned, and keeps its value.
            {"filters", {.role = Role::Kernel, .spread = 0.4715F}},
            {"filter bias", {.role = Role::Bias}},
            {"gain", {.role = Role::Scale, .centre = 1}},
            {"offset", {.role = Role::Bias}},
            {"mean", {.role = Role::Statistic}},
            {"variance", {.role = Role::Statistic, .centre = 1}},
            {"slopes", {.role = Role::Other, .centre = 0.25F}},
            {"transposed", {.role = Role::Kernel, .spread = 0.2042F}},
            {"shift", {.role = Role::Bias}},
            {"matrix", {.role = Role::Kernel, .filterAxis = 1, .spread = 0.4473F}},
            {"scale", {.role = Role::Scale, .centre = 1}}};
        const Parameters parameters(network, {});
        const WeightSet fresh = parameters.weightsWith(parameters.fresh(RandomKey(0)));
        const Graph& graph = network->graph();
        QCOMPARE(graph.weights.size(), expected.size());
        for (size_t index = 0; index < graph.weights.size(); ++index) {
            const Expected& wanted = expected.at(graph.weights[index].name);
            QCOMPARE(nameOf(graph.weights[index].role), nameOf(wanted.role));
            QCOMPARE(filterAxisOf(graph, index), wanted.filterAxis);
            float furthest = 0;
            for (const float drawn : fresh[index]->values)
                furthest = std::max(furthest, std::abs(drawn - wanted.centre));
            QCOMPARE_LE(furthest, wanted.spread);
            QCOMPARE_GE(furthest, 0.95F * wanted.spread);
        }
    }

    void batchNormAndActivationsCostNoSteps() {
        const Scratch scratch;
        const auto plan = compile(build(scratch, blocks().at("inverted residual")).graph, {});
        for (const Step& step : plan->program().forwardSteps)
            QVERIFY2(!step.name.starts_with("arithmetic") && !step.name.starts_with("activation"),
                     step.name.c_str());
    }

    void rebindingRedoesOnlyWhatChanged() {
        const Scratch scratch;
        ModelFile model = build(scratch, blocks().at("residual"));
        const std::vector<float> input = randomTensor(model.graph.inputShape, 1).values;
        const auto plan = compile(model.graph, {});
        auto binding = plan->bind(model.weights);
        Executor executor(plan, binding);
        for (size_t index = 0; index < model.weights.size(); ++index) {
            Tensor changed = *model.weights[index];
            changed.values[0] += 0.25F;
            model.weights[index] = std::make_shared<const Tensor>(changed);
            const auto next = plan->bind(model.weights, binding.get());
            for (BufferId id = 0; id < next->constants.size(); ++id)
                if (std::ranges::count(plan->program().buffers[id].sources, index) == 0 &&
                    next->constants[id] && binding->constants[id])
                    QCOMPARE(next->constants[id].get(), binding->constants[id].get());
            executor.bind(binding = next);
            std::ranges::copy(input, executor.input().begin());
            executor.forward();
            QVERIFY(std::ranges::equal(executor.output(0), runGraph(model, input)[0]));
        }
    }
};

JOSTLE_SUITE(graph, GraphTest)
#include "graph_test.moc"
