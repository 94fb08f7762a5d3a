#include "formats/model_file.h"
#include "io/files.h"
#include "study/study.h"
#include "support/graph_checks.h"
#include "support/suite.h"
#include "support/support.h"
#include "support/toy_files.h"

#include <tflite_subset_generated.h>

using namespace jostle;
using namespace jostle::testing;

namespace schema = jostle::tflite::schema;

/// Writes small TFLite files. The first tensor is the input, and the last op's result is the output.
class LiteBuilder {
public:
    LiteBuilder() {
        model_.version = 3;
        model_.buffers.push_back(std::make_unique<schema::BufferT>());
        startGraph({0});
    }

    /// What follows goes into a new graph.
    void startGraph(const std::vector<int32_t>& inputs) {
        model_.subgraphs.emplace_back(std::make_unique<schema::SubGraphT>())->inputs = inputs;
    }

    schema::SubGraphT& graph() { return *model_.subgraphs.back(); }

    int tensor(const std::vector<int32_t>& shape, schema::TensorType type = schema::TensorType::FLOAT32,
               const std::vector<float>& scales = {}, int64_t zero = 0) {
        schema::TensorT& added = *graph().tensors.emplace_back(std::make_unique<schema::TensorT>());
        added.name = fmt::format("t{};merged", graph().tensors.size() - 1);
        added.shape = shape;
        added.type = type;
        added.quantization = std::make_unique<schema::QuantizationT>();
        added.quantization->scale = scales;
        added.quantization->zero_point.assign(scales.size(), zero);
        return static_cast<int>(graph().tensors.size()) - 1;
    }

    /// Gives a tensor its values, and returns it.
    template <class Number>
    int store(int tensor, const std::vector<Number>& values) {
        graph().tensors[static_cast<size_t>(tensor)]->buffer = static_cast<uint32_t>(model_.buffers.size());
        const auto* bytes = reinterpret_cast<const uint8_t*>(values.data());
        model_.buffers.emplace_back(std::make_unique<schema::BufferT>())
            ->data.assign(bytes, bytes + sizeof(Number) * values.size());
        return tensor;
    }

    schema::BuiltinOptionsUnion& op(schema::BuiltinOperator code, const std::vector<int32_t>& inputs,
                                    int output) {
        schema::OperatorT& added = *graph().operators.emplace_back(std::make_unique<schema::OperatorT>());
        added.opcode_index = static_cast<uint32_t>(model_.operator_codes.size());
        model_.operator_codes.emplace_back(std::make_unique<schema::OperatorCodeT>())->builtin_code = code;
        added.inputs = inputs;
        added.outputs = {output};
        graph().outputs = {output};
        return added.options;
    }

    std::string bytes() const {
        flatbuffers::FlatBufferBuilder builder;
        schema::FinishModelBuffer(builder, schema::Model::Pack(builder, &model_));
        return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
    }

private:
    schema::ModelT model_;
};

class TfliteTest : public QObject {
    Q_OBJECT

    using Floats = std::vector<float>;
    using Code = schema::BuiltinOperator;
    using Type = schema::TensorType;

    Scratch scratch_;

    ModelFile read(const std::string& bytes) const {
        return readModel(scratch_.write("model.tflite", bytes), {});
    }

    /// Two features go through a dense layer of int8 weights that stand for (1, 2) and (−1, 3), and a bias.
    static LiteBuilder quantisedDense(Type type) {
        LiteBuilder net;
        const bool isFloat = type == Type::FLOAT32;
        const int input = net.tensor({1, 2}, type, {0.5F}, -128);
        const int kernel = net.store<int8_t>(net.tensor({2, 2}, Type::INT8, {0.5F, 0.25F}), {2, 4, -4, 12});
        const int bias =
            isFloat ? -1 : net.store<int32_t>(net.tensor({2}, Type::INT32, {0.25F, 0.125F}), {1, 8});
        net.op(Code::FULLY_CONNECTED, {input, kernel, bias}, net.tensor({1, 2}, type, {1}, 120));
        return net;
    }

    /// A loop multiplies the input by (2, 3) as long as its counter, which grows by `step`, is below 3.
    static LiteBuilder countingLoop(int32_t step) {
        LiteBuilder net;
        const auto integer = [&](int32_t value) {
            return net.store<int32_t>(net.tensor({}, Type::INT32), {value});
        };
        const int input = net.tensor({1, 2});
        const int start = integer(0);
        schema::WhileOptionsT options;
        options.condition = 1;
        options.body = 2;
        net.op(Code::WHILE, {input, start}, net.tensor({1, 2})).Set(options);

        net.startGraph({0, 1});
        net.tensor({1, 2});
        int counter = net.tensor({}, Type::INT32);
        net.op(Code::LESS, {counter, integer(3)}, net.tensor({}, Type::BOOL));

        net.startGraph({0, 1});
        const int state = net.tensor({1, 2});
        counter = net.tensor({}, Type::INT32);
        const int product = net.tensor({1, 2});
        const int next = net.tensor({}, Type::INT32);
        net.op(Code::MUL, {state, net.store<float>(net.tensor({2}), {2, 3})}, product);
        net.op(Code::ADD, {counter, integer(step)}, next);
        net.graph().outputs = {product, next};
        return net;
    }

private Q_SLOTS:
    void aLoopIsWrittenOutAndSharesItsWeights() {
        const ModelFile model = read(countingLoop(1).bytes());
        QCOMPARE(runGraph(model, {1, -1})[0], (Floats{8, -27}));
        QCOMPARE(model.graph.weights.size(), 1);
        QCOMPARE(runGraph(read(countingLoop(2).bytes()), {1, -1})[0], (Floats{4, -9}));
    }

    void anLstmClipsItsCell() {
        LiteBuilder net;
        std::vector<int32_t> inputs(24, -1);
        inputs[0] = net.tensor({1, 2, 1});
        for (size_t gate = 0; gate < 4; ++gate) {
            const auto number = static_cast<float>(gate + 1);
            inputs[1 + gate] = net.store<float>(net.tensor({1, 1}), {0.1F * number});
            inputs[5 + gate] = net.store<float>(net.tensor({1, 1}), {-0.2F * number});
            inputs[12 + gate] = net.store<float>(net.tensor({1}), {0.1F});
        }
        for (const size_t state : {18, 19}) {
            inputs[state] = net.tensor({1, 1});
            net.graph().tensors.back()->is_variable = true;
        }
        schema::SequenceLstmOptionsT options;
        options.activation = schema::Activation::TANH;
        options.cell_clip = 0.3F;
        net.op(Code::UNIDIRECTIONAL_SEQUENCE_LSTM, inputs, net.tensor({1, 2, 1})).Set(options);

        const Floats signal{1, 3};
        Floats expected(2);
        double hidden = 0;
        double cell = 0;
        for (size_t step = 0; step < 2; ++step) {
            const auto sum = [&](int gate) { return gate * (0.1 * signal[step] - 0.2 * hidden) + 0.1; };
            const auto share = [&](int gate) { return 1 / (1 + std::exp(-sum(gate))); };
            cell = std::min(share(2) * cell + share(1) * std::tanh(sum(3)), 0.3);
            hidden = share(4) * std::tanh(cell);
            expected[step] = static_cast<float>(hidden);
        }
        QCOMPARE(cell, 0.3);
        const ModelFile model = read(net.bytes());
        VERIFY_NEAR(relativeError(runGraph(model, signal)[0], expected), 0, 1e-5);
        QCOMPARE(std::ranges::count(model.graph.weights, Role::Kernel, &WeightInfo::role), 8);
        QCOMPARE(checkGradient(model, signal), QString());
        net.graph().operators[0]->inputs[9] = inputs[12];
        VERIFY_REFUSED(read(net.bytes()), "Peepholes");
    }
    void kernelsKeepTheirNamesAndLayouts() {
        LiteBuilder net;
        const int input = net.tensor({1, 1, 2, 2});
        const int depthwise = net.store<float>(net.tensor({1, 1, 1, 4}), {1, 2, 3, 4});
        const int spread = net.tensor({1, 1, 2, 4});
        schema::DepthwiseConv2DOptionsT first;
        first.stride_h = first.stride_w = 1;
        first.activation = schema::Activation::RELU6;
        net.op(Code::DEPTHWISE_CONV_2D, {input, depthwise}, spread).Set(first);

        // These are 1, 2 and −1 in half precision.
        const int halves = net.store<uint16_t>(net.tensor({1, 1, 2, 4}, Type::FLOAT16),
                                               {0x3c00, 0x4000, 0, 0, 0, 0, 0x3c00, 0xbc00});
        const int kernel = net.tensor({1, 1, 2, 4});
        net.op(Code::DEQUANTIZE, {halves}, kernel);
        schema::Conv2DOptionsT second;
        second.stride_h = second.stride_w = 1;
        second.padding = schema::Padding::VALID;
        const int bias = net.store<float>(net.tensor({1}), {10});
        net.op(Code::CONV_2D, {spread, kernel, bias}, net.tensor({1, 1, 1, 1})).Set(second);

        const ModelFile model = read(net.bytes());
        const Floats pixels{1, -1, 0.5F, 1.75F};
        QCOMPARE(runGraph(model, pixels)[0], Floats{10 + 1 + 2 * 2 + 5.25F - 6});
        QCOMPARE(model.graph.weights.at(1).name, "t3");
        QCOMPARE(model.graph.weights.at(1).shape, (Shape{1, 1, 2, 4}));
        QCOMPARE(model.graph.weights.at(1).role, Role::Kernel);
        QCOMPARE(model.warnings.size(), 0);
        QCOMPARE(checkGradient(model, pixels) + checkWeightGradients(model, pixels) +
                     checkRoundTrip(model, pixels),
                 QString());
    }

    void anIntegerModelRoundsAndSaturates() {
        const ModelFile model = read(quantisedDense(Type::INT8).bytes());
        // The inputs become (1, 1) and (0, 2.5). The highest output level stands for 7.
        QCOMPARE(runGraph(model, {1.1F, 0.9F})[0], (Floats{3, 3}));
        QCOMPARE(runGraph(model, {-5, 2.4F})[0], (Floats{5, 7}));
        QCOMPARE(model.takesBytes, false);
        QCOMPARE(std::ranges::count(model.graph.weights, false, &WeightInfo::isConstant), 2);
        QVERIFY(hasWarning(model.warnings, "straight-through"));
    }

    void aDynamicRangeModelComputesInFloats() {
        const ModelFile model = read(quantisedDense(Type::FLOAT32).bytes());
        QCOMPARE(runGraph(model, {0.125F, 1})[0], (Floats{2.125F, 2.875F}));
        QVERIFY(hasWarning(model.warnings, "dynamic-range"));
    }

    void aPredictedClassGivesWayToItsScores() {
        LiteBuilder net = quantisedDense(Type::FLOAT32);
        const int scores = net.graph().outputs[0];
        const int axis = net.store<int32_t>(net.tensor({}, Type::INT32), {1});
        net.op(Code::ARG_MAX, {scores, axis}, net.tensor({1}, Type::INT64));
        QCOMPARE(runGraph(read(net.bytes()), {0, 1})[0], (Floats{2, 3}));
    }

    void whatIsNotSupportedIsNamed() {
        LiteBuilder branch = quantisedDense(Type::FLOAT32);
        branch.op(Code::IF, {branch.graph().outputs[0]}, branch.tensor({1, 2}));
        VERIFY_REFUSED(read(branch.bytes()), "doesn't support: IF");

        const auto refusal = [&](const std::function<void(schema::TensorT&)>& editKernel) {
            LiteBuilder net = quantisedDense(Type::INT8);
            editKernel(*net.graph().tensors[1]);
            return refusalOf([&] { read(net.bytes()); });
        };
        VERIFY_CONTAINS(
            refusal([](auto& kernel) { kernel.sparsity = std::make_unique<schema::SparsityT>(); }), "sparse");
        VERIFY_CONTAINS(refusal([](auto& kernel) { kernel.type = Type::INT4; }), "INT4");
        VERIFY_CONTAINS(refusal([](auto& kernel) { kernel.quantization->details_type = 2; }), "in blocks");
        VERIFY_CONTAINS(refusal([](auto& kernel) { kernel.shape = {40000, 40000}; }), "but the file holds 4");
        VERIFY_CONTAINS(refusal([](auto& kernel) { kernel.buffer = 99; }), "a part that it doesn't have");
    }

    void theMetadataGivesTheNormalisationAndTheLabels() {
        // TensorFlow Lite's support library wrote this file's metadata.
        const std::string bytes = readFile(fixture("data/described.tflite"));
        const Study study = openStudy({.model = scratch_.write("described.tflite", bytes)});
        QCOMPARE(study.head().classes[1], "big dog");
        VERIFY_NEAR(study.classifier.preprocessing.mean[2], 153.0 / 255, 1e-6);
        VERIFY_NEAR(study.classifier.preprocessing.deviation[0], 51.0 / 255, 1e-6);
        QVERIFY(!hasWarning(study.warnings, "preprocessing-guessed"));
        QVERIFY(!hasWarning(study.warnings, "metadata-unused"));

        VERIFY_CONTAINS(warningText(read(bytes.substr(0, bytes.size() - 30)).warnings, "metadata-unused"),
                        "labels are missing");
        std::string damaged = bytes;
        damaged[damaged.find("M001")] = 'X';
        VERIFY_CONTAINS(warningText(read(damaged).warnings, "metadata-unused"), "damaged");
        const ModelFile integer = read(readFile(fixture("data/described-uint8.tflite")));
        VERIFY_CONTAINS(warningText(integer.warnings, "metadata-unused"),
                        "--mean 0.2,0.4,0.6 --std 0.2,0.4,0.8");
        QVERIFY(!integer.metadata.contains("jostle.mean"));
    }

    void aFileThatIsCutShortIsRefused() {
        const std::string bytes = quantisedDense(Type::INT8).bytes();
        for (size_t size = 8; size + 8 < bytes.size(); size += 7)
            VERIFY_REFUSED(read(bytes.substr(0, size)), "cut short");
    }
};

JOSTLE_SUITE(tflite, TfliteTest)
#include "tflite_test.moc"

#include <cmath>
