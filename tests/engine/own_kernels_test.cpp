#include "core/random.h"
#include "model/network.h"
#include "runtime/executor.h"
#include "support/graph_checks.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/support.h"

using namespace jostle;
using namespace jostle::testing;

class OwnKernelsTest : public QObject {
    Q_OBJECT

    struct Pass {
        std::vector<float> output;
        std::vector<float> gradient;
        std::string steps;
    };

    Scratch scratch_;

    ModelFile modelOf(OnnxBuilder& net) const { return readModel(net.save(scratch_.path("net.onnx")), {}); }

    static std::string stepsOf(const Plan& plan) {
        std::string names;
        for (const auto* steps : {&plan.program().forwardSteps, &plan.program().backwardSteps})
            for (const Step& step : *steps)
                names += step.name + '\n';
        return names;
    }

    static Pass passOf(const ModelFile& model, const std::vector<float>& input, PlanOptions options) {
        options.inputGradient = true;
        const auto plan = compile(model.graph, options);
        Executor executor(plan, plan->bind(model.weights));
        std::ranges::copy(input, executor.input().begin());
        executor.forward();
        std::ranges::copy(randomTensor({std::ssize(executor.output(0))}, 1).values,
                          executor.outputGradient(0).begin());
        executor.backward();
        return {{executor.output(0).begin(), executor.output(0).end()},
                {executor.inputGradient().begin(), executor.inputGradient().end()},
                stepsOf(*plan)};
    }

    /// A classifier with one layer that suits Winograd's method.
    std::shared_ptr<const Network> wideNetwork(float firstWeight) const {
        OnnxBuilder net({1, 3, 11, 11});
        Tensor kernel = randomTensor({64, 64, 3, 3}, 2, 0.1F);
        kernel.values[0] = firstWeight;
        const auto wide = net.node("Conv", {net.conv("x", {64, 3, 3, 3}), net.weight("wide", kernel)});
        net.dense(net.node("Flatten", {net.node("GlobalAveragePool", {net.node("Relu", {wide})})}), 64, 4);
        return std::make_shared<const Network>(modelOf(net));
    }

private Q_SLOTS:
    void winogradAgreesWithDirectConvolution() {
        for (uint64_t seed = 0; seed < 14; ++seed) {
            const RandomKey key(seed);
            const auto pick = [&](uint64_t part, int64_t least, int64_t most) {
                return least +
                       static_cast<int64_t>(key.uniform(part) * static_cast<double>(most - least + 1));
            };
            // The first two have the four tiles that get a kernel of their own.
            const bool hasFewTiles = seed < 2;
            const int64_t batch = hasFewTiles ? 1 : pick(0, 1, 3);
            const int64_t inputs = 32 * pick(1, 2, 4);
            const bool isResidual = seed % 2 == 0;
            const int64_t outputs = isResidual ? inputs : 32 * pick(2, 1, 4);
            const Shape shape{batch, inputs, hasFewTiles ? 7 : pick(3, 9, 22),
                              hasFewTiles ? 8 : pick(4, 9, 15)};
            const Shape pads = isResidual || hasFewTiles
                                   ? Shape{1, 1, 1, 1}
                                   : Shape{pick(5, 0, 2), pick(6, 0, 2), pick(7, 0, 2), pick(8, 0, 2)};
            OnnxBuilder net({-1, shape[1], shape[2], shape[3]});
            std::string value =
                net.batchNorm(net.conv("x", {outputs, inputs, 3, 3}, {{"pads", pads}}), outputs);
            if (isResidual)
                net.node("Add", {value, "x"});
            const ModelFile model = modelOf(net);

            const std::vector<float> input = randomTensor(shape, seed).values;
            const Pass direct = passOf(model, input, {.batch = batch, .allowsWinograd = false});
            const Pass own = passOf(model, input, {.batch = batch});
            QCOMPARE(QString::fromStdString(direct.steps).count("Winograd"), 0);
            QCOMPARE(QString::fromStdString(own.steps).count("Winograd"), 2);
            VERIFY_NEAR(relativeError(own.output, direct.output), 0, 1e-5);
            VERIFY_NEAR(relativeError(own.gradient, direct.gradient), 0, 1e-5);
            const Pass shared = passOf(model, input, {.batch = batch, .threads = 3});
            QVERIFY(shared.output == own.output);
            QVERIFY(shared.gradient == own.gradient);
        }
    }

    void winogradAppliesEveryActivation() {
        for (const char* activation : {"Relu", "Tanh", "Swish"}) {
            OnnxBuilder net({1, 64, 9, 10});
            const auto sum =
                net.node("Add", {net.conv("x", {64, 64, 3, 3}, {{"pads", Shape{1, 1, 1, 1}}}), "x"});
            net.node(activation, {sum});
            const ModelFile model = modelOf(net);
            const std::vector<float> input = randomTensor({64, 9, 10}, 3, 0.1F).values;
            const Pass direct = passOf(model, input, {.allowsWinograd = false});
            VERIFY_NEAR(relativeError(runGraph(model, input)[0], direct.output), 0, 1e-5);
            VERIFY_NEAR(relativeError(passOf(model, input, {}).output, direct.output), 0, 1e-5);
        }
    }

    void aSmallConvolutionAgreesWithOneDnn() {
        for (uint64_t seed = 0; seed < 40; ++seed) {
            const RandomKey key(seed);
            const auto pick = [&](uint64_t part, int64_t least, int64_t most) {
                return least +
                       static_cast<int64_t>(key.uniform(part) * static_cast<double>(most - least + 1));
            };
            const Shape shape{pick(0, 1, 2), pick(1, 1, 6), pick(2, 4, 8), pick(3, 4, 8)};
            const Shape kernel{pick(4, 1, 40), shape[1], pick(5, 2, 4), pick(6, 2, 3)};
            const Shape pads{pick(7, 0, 1), pick(8, 0, 1), pick(9, 0, 1), pick(10, 0, 1)};
            OnnxBuilder net({-1, shape[1], shape[2], shape[3]});
            const auto sum =
                net.conv("x", kernel, {{"pads", pads}, {"strides", Shape{pick(11, 1, 3), pick(12, 1, 2)}}});
            net.node(seed % 2 == 0 ? "Relu" : "Tanh", {sum});
            const ModelFile model = modelOf(net);

            // In a large batch the same layer is oneDNN's, and its first samples are the same.
            constexpr int64_t many = 7000;
            std::vector<float> input = randomTensor(shape, seed).values;
            const Pass own = passOf(model, input, {.batch = shape[0]});
            Pass other = passOf(model, input, {.batch = many});
            QVERIFY(own.steps.find("small convolution") != std::string::npos);
            QVERIFY(other.steps.find("small convolution") == std::string::npos);
            other.output.resize(own.output.size());
            other.gradient.resize(own.gradient.size());
            VERIFY_NEAR(relativeError(own.output, other.output), 0, 1e-5);
            VERIFY_NEAR(relativeError(own.gradient, other.gradient), 0, 1e-5);
        }
    }

    void wildWeightsGetDirectConvolution() {
        const auto usesWinograd = [](const Network& network, const PlanOptions& options) {
            return stepsOf(*network.compiled(options).plan).find("Winograd") != std::string::npos;
        };
        const auto tame = wideNetwork(0.1F);
        QVERIFY(usesWinograd(*tame, {}));
        QVERIFY(!usesWinograd(*tame, {.catchesOverflow = true}));
        QVERIFY(!usesWinograd(Network(tame, tame->weights(), true), {.inputGradient = true}));
        QVERIFY(!usesWinograd(*wideNetwork(-4e8F), {}));
    }

    void plansShareWhatTheyPackAlike() {
        const auto network = wideNetwork(0.1F);
        const auto forward = network->compiled({}).binding->constants;
        const auto gradient = network->compiled({.inputGradient = true});
        size_t sharedBytes = 0;
        for (size_t id = 0; id < gradient.binding->constants.size(); ++id) {
            const Buffer& buffer = gradient.plan->program().buffers[id];
            const auto& block = gradient.binding->constants[id];
            if (block && !buffer.weight && !buffer.literal && std::ranges::count(forward, block) > 0)
                sharedBytes += buffer.bytes;
        }
        QCOMPARE(sharedBytes, sizeof(float) * 64 * 64 * 9);
    }

    void swishFollowsItsFormulaEverywhere() {
        std::vector<float> input = randomTensor({200}, 4, 12).values;
        input.insert(input.end(), {0, 1e-30F, 87, -87, 89, -89, 3e38F, -3e38F, -1e10F});
        OnnxBuilder net({1, std::ssize(input)});
        net.node("Swish", {"x"}, {{"alpha", 1.5F}});
        const Pass pass = passOf(modelOf(net), input, {});
        const std::vector<float> outer = randomTensor({std::ssize(input)}, 1).values;
        for (size_t i = 0; i < input.size(); ++i) {
            const double gate = 1 / (1 + std::exp(-1.5 * input[i]));
            VERIFY_NEAR(pass.output[i], input[i] * gate, 3e-6 * std::abs(input[i] * gate) + 1e-30);
            if (input[i] < 1e38F)
                VERIFY_NEAR(pass.gradient[i], outer[i] * gate * (1 + 1.5 * input[i] * (1 - gate)), 3e-6);
        }
    }

    void oneRowOfADenseLayerAgreesWithABatch() {
        for (const int64_t outputs : {16, 17, 100, 128, 129, 300}) {
            OnnxBuilder net({-1, 37});
            net.node("Relu", {net.dense("x", 37, outputs)});
            const ModelFile model = modelOf(net);
            const std::vector<float> input = randomTensor({37}, 5).values;
            QCOMPARE(QString::fromStdString(passOf(model, input, {}).steps).count("dense row"), 2);
            QCOMPARE(checkStacking(model, input), QString());
            QCOMPARE(checkGradient(model, input), QString());
        }
    }

    void aLargeDenseLayerHasItsGradientUnpacked() {
        constexpr int64_t rows = 128;
        constexpr int64_t inputs = 700;
        constexpr int64_t outputs = 760;
        const Tensor kernel = randomTensor({inputs, outputs}, 6);
        OnnxBuilder net({1, rows, inputs});
        net.node("MatMul", {"x", net.weight("kernel", kernel)});
        const Pass pass = passOf(modelOf(net), randomTensor({rows, inputs}, 7).values, {});
        VERIFY_CONTAINS(QString::fromStdString(pass.steps), "matmul");
        const std::vector<float> outer = randomTensor({rows, outputs}, 1).values;
        for (int64_t at = 0; at < rows * inputs; at += 997) {
            double expected = 0;
            for (int64_t column = 0; column < outputs; ++column)
                expected +=
                    outer[at / inputs * outputs + column] * kernel.values[at % inputs * outputs + column];
            VERIFY_NEAR(pass.gradient[at], expected, 1e-4);
        }
    }
};

JOSTLE_SUITE(own_kernels, OwnKernelsTest)
#include "own_kernels_test.moc"
