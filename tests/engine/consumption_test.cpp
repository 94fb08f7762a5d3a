#include "formats/model_file.h"
#include "formats/onnx/writer.h"
#include "io/files.h"
#include "support/graph_checks.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/support.h"
#include "support/tfjs_builder.h"

#include <onnx/onnx_pb.h>

#include <functional>
#include <optional>

using namespace jostle;
using namespace jostle::testing;

/// Each reader honours what a file says, or refuses it by name.
class ConsumptionTest : public QObject {
    Q_OBJECT

    using Floats = std::vector<float>;

    Scratch scratch_;

    ModelFile read(OnnxBuilder& net) const { return readModel(net.save(scratch_.path("model.onnx")), {}); }

    ModelFile readEdited(OnnxBuilder& net, const std::function<void(onnx::GraphProto&)>& edit) const {
        onnx::ModelProto proto;
        proto.ParseFromString(readFile(net.save(scratch_.path("model.onnx"))));
        edit(*proto.mutable_graph());
        return readModel(scratch_.write("model.onnx", proto.SerializeAsString()), {});
    }

    ModelFile readWithInputType(OnnxBuilder& net, int type) const {
        return readEdited(net, [&](onnx::GraphProto& graph) {
            graph.mutable_input(0)->mutable_type()->mutable_tensor_type()->set_elem_type(type);
        });
    }

    /// A functional model with one layer, "last", on two features. `call` is its entry of "inbound_nodes".
    ModelFile readLayer(const std::string& type, const std::string& config, const TfjsBuilder& weights = {},
                        const std::string& call = R"([["in", 0, 0, {}]])") const {
        const std::string topology =
            fmt::format(R"({{"class_name": "Model", "config": {{"input_layers": [["in", 0, 0]],)"
                        R"( "output_layers": [["last", 0, 0]],)"
                        R"("layers": [{{"class_name": "InputLayer", "name": "in",)"
                        R"( "config": {{"batch_input_shape": [null, 2]}}}},)"
                        R"({{"class_name": "{}", "name": "last", "config": {}, "inbound_nodes": [{}]}}]}}}})",
                        type, config, call);
        return readModel(weights.save(scratch_, topology), {});
    }

    /// A graph whose placeholder "x" is 2×2 with two channels.
    std::string saveGraph(const std::string& nodes, const TfjsBuilder& weights = {}) const {
        return weights.save(scratch_,
                            R"({"node": [{"name": "x", "op": "Placeholder", "attr": {"shape": {"shape":)"
                            R"({"dim": [{"size": -1}, {"size": 2}, {"size": 2}, {"size": 2}]}}}},)" +
                                nodes + "]}");
    }

    ModelFile readGraph(const std::string& nodes, const TfjsBuilder& weights = {}) const {
        return readModel(saveGraph(nodes, weights), {.input = "x", .outputs = {"y"}});
    }

    /// A graph that gives x if the switch is false, and `ifTrue` of x otherwise.
    ModelFile readSwitched(const std::string& name, std::optional<bool> stored,
                           const std::string& ifTrue = "Neg") const {
        TfjsBuilder weights;
        weights.flag("default", stored.value_or(false));
        return readGraph(fmt::format(R"({{"name": "default", "op": "Const"}},)"
                                     R"({{"name": "{0}", "op": "{1}", "input": [{2}],)"
                                     R"( "attr": {{"dtype": {{"type": "DT_BOOL"}}}}}},)"
                                     R"({{"name": "fork", "op": "Switch", "input": ["x", "{0}"]}},)"
                                     R"({{"name": "taken", "op": "{3}", "input": ["fork:1"]}},)"
                                     R"({{"name": "y", "op": "Merge", "input": ["fork", "taken"]}})",
                                     name, stored ? "PlaceholderWithDefault" : "Placeholder",
                                     stored ? "\"default\"" : "", ifTrue),
                         weights);
    }

private Q_SLOTS:
    void onnxNamesWhatItWouldPassOver() {
        OnnxBuilder attribute({1, 4});
        attribute.node("Relu", {"x"}, {{"ceiling", 6.0F}});
        VERIFY_REFUSED(read(attribute), "attribute \"ceiling\"");

        OnnxBuilder input({1, 4});
        input.node("Softmax", {"x", "x"});
        VERIFY_REFUSED(read(input), "2 inputs");

        OnnxBuilder folded({1, 4});
        folded.node("Reshape", {"x", folded.node("Shape", {"x"}, {{"step", int64_t{2}}})});
        VERIFY_REFUSED(read(folded), "attribute \"step\"");

        OnnxBuilder listed({1, 4});
        listed.node("LeakyRelu", {"x"}, {{"alpha", 0.5F}});
        const auto makeList = [](onnx::GraphProto& graph) {
            graph.mutable_node(0)->mutable_attribute(0)->set_type(onnx::AttributeProto::FLOATS);
        };
        VERIFY_REFUSED(readEdited(listed, makeList), "attribute \"alpha\"");

        OnnxBuilder windowed({1, 2, 3, 4}, 25);
        windowed.node("Attention", {"x", "x", "x"}, {{"left_window_size", int64_t{1}}});
        VERIFY_REFUSED(read(windowed), "window");

        OnnxBuilder harmless({1, 2});
        harmless.node("Dropout", {"x", "", ""}, {{"seed", int64_t{1}}, {"__note", "exported"}});
        QCOMPARE(runGraph(read(harmless), {1, 2})[0], (Floats{1, 2}));
    }

    void onnxSaysWhenItLeavesTrainingMode() {
        for (const int64_t mode : {0, 1}) {
            OnnxBuilder net({1, 2});
            net.node("Dropout", {"x", net.weight("ratio", {{}, {0.5F}}), net.integers({mode}, true)});
            QCOMPARE(hasWarning(read(net).warnings, "training-mode"), mode == 1);
        }
    }

    void typesSurviveFolding() {
        OnnxBuilder truncated({1, 2}, 15);
        truncated.node("CastLike", {"x", truncated.integers({0})});
        VERIFY_REFUSED(read(truncated), "CastLike");

        OnnxBuilder constant({1, 2}, 15);
        const std::string whole =
            constant.node("CastLike", {constant.weight("w", {{2}, {1.75F, -2.5F}}), constant.integers({0})});
        constant.node("Mul", {"x", constant.node("CastLike", {whole, "x"})});
        QCOMPARE(runGraph(read(constant), {1, 1})[0], (Floats{1, -2}));

        OnnxBuilder levels({1, 3});
        const std::string scale = levels.weight("scale", {{}, {0.5F}});
        const std::string cast = levels.node("Cast", {levels.weight("zero", {{1}, {0}})},
                                             {{"to", int64_t{onnx::TensorProto::INT8}}});
        const std::string zero = levels.node("Squeeze", {cast});
        levels.node("DequantizeLinear", {levels.node("QuantizeLinear", {"x", scale, zero}), scale, zero});
        QCOMPARE(runGraph(read(levels), {-100, -1.1F, 100})[0], (Floats{-64, -1, 63.5F}));

        OnnxBuilder quotient({1, 2}, 14);
        quotient.node("Div", {"x", quotient.integers({2})});
        VERIFY_REFUSED(readWithInputType(quotient, onnx::TensorProto::INT64), "whole numbers");
    }

    void aSignedInputIsKnownAndSaved() {
        for (const int type : {onnx::TensorProto::UINT8, onnx::TensorProto::INT8}) {
            OnnxBuilder net({1, 2});
            net.node("Relu", {net.node("Cast", {"x"}, {{"to", int64_t{onnx::TensorProto::FLOAT}}})});
            const ModelFile saved =
                readModel(scratch_.write("saved.onnx", onnxformat::encode(readWithInputType(net, type))), {});
            QVERIFY(saved.takesBytes);
            QCOMPARE(saved.takesSignedBytes, type == onnx::TensorProto::INT8);
        }
    }

    void aTensorThatServesTwoLayersIsNamed() {
        for (const bool merged : {false, true}) {
            OnnxBuilder net({1, 3}, 17);
            const std::string first = net.weight("first", Tensor::filled({3}, 1));
            const std::string second = net.weight("second", Tensor::filled({3}, 1));
            const std::string hidden = net.dense(net.node("LayerNormalization", {"x", first}), 3, 3);
            net.node("LayerNormalization", {hidden, merged ? first : second});
            QCOMPARE(hasWarning(read(net).warnings, "shared-tensors"), merged);
        }
    }

    void kerasNamesWhatItWouldPassOver() {
        TfjsBuilder dense;
        dense.weight("last/kernel", {{2, 1}, {1, 2}});
        const auto readDense = [&](const std::string& more) {
            return readLayer("Dense", R"({"units": 1, "use_bias": false, )" + more + "}", dense);
        };
        QCOMPARE(
            runGraph(readDense(R"("novelty": null, "bias_initializer": "ones", "dtype": "mixed_float16")"),
                     {1, 1})[0],
            Floats{3});
        VERIFY_REFUSED(readDense(R"("temperature": 2)"), "setting \"temperature\"");
        VERIFY_REFUSED(readDense(R"("dtype": {"config": {"mode": "int8"}})"), "quantised (int8)");
        VERIFY_REFUSED(readDense(R"("dtype": "int8_from_float32")"), "quantised");
        dense.weight("last/kernel_scale", {{1}, {4}});
        VERIFY_REFUSED(readDense(R"("name": "last")"), "\"kernel_scale\"");

        const auto callSoftmax = [&](const std::string& call) {
            return readLayer("Softmax", R"({"axis": -1})", {}, call);
        };
        QCOMPARE(runGraph(callSoftmax(R"([["in", 0, 0, {"mask": null}]])"), {1, 1})[0], (Floats{0.5F, 0.5F}));
        VERIFY_REFUSED(callSoftmax(R"([["in", 0, 0, {"mask": ["in", 0, 0]}]])"), "argument \"mask\"");
        VERIFY_REFUSED(callSoftmax(R"({"args": [["in", 0, 0]], "kwargs": {"mask": [true, false]}})"),
                       "argument \"mask\"");
        VERIFY_REFUSED(callSoftmax(R"({"args": [["in", 0, 0], ["in", 0, 0]], "kwargs": {}})"), "2 arguments");
    }

    void tensorFlowNamesWhatItWouldPassOver() {
        const auto pool = [&](const std::string& size, const std::string& more) {
            return readGraph(
                R"({"name": "y", "op": "MaxPool", "input": ["x"], "attr": {"ksize": {"list": {"i": )" + size +
                "}}" + more + "}}");
        };
        const ModelFile plain = pool("[1, 2, 2, 1]", R"(, "T": {"type": "DT_FLOAT"}, "_class": {})");
        QCOMPARE(runGraph(plain, {1, 8, 2, 7, 3, 6, 4, 5})[0], (Floats{4, 8}));
        VERIFY_REFUSED(pool("[1, 1, 1, 2]", ""), "\"ksize\" spans the batch or the channels");
        VERIFY_REFUSED(pool("[1, 1, 1, 1]", R"(, "strides": {"list": {"i": [1, 1, 1, 2]}})"), "\"strides\"");
        VERIFY_REFUSED(pool("[1, 2, 2, 1]", R"(, "ceil_mode": {"b": true})"), "attribute \"ceil_mode\"");
        // The JSON has text in base 64.
        VERIFY_REFUSED(pool("[1, 2, 2, 1]", R"(, "data_format": {"s": "SFdOQw=="})"), "data_format \"HWNC\"");
        VERIFY_REFUSED(readGraph(R"({"name": "y", "op": "Relu", "input": ["x", "x"]})"), "2 inputs");
    }

    void shardsMustMatchTheirManifest() {
        const std::string sum =
            R"({"name": "b", "op": "Const"}, {"name": "y", "op": "Add", "input": ["x", "b"]})";
        TfjsBuilder weights;
        VERIFY_REFUSED(readGraph(sum, weights), "weightsManifest has no value");
        weights.weight("b", {{2}, {1, 2}});
        QCOMPARE(runGraph(readGraph(sum, weights), Floats(8, 0))[0][1], 2.0F);
        weights.shard += "12345678";
        VERIFY_REFUSED(readGraph(sum, weights), "8 bytes that no weight uses");
    }

    void switchesFollowTheirNamesAndDefaults() {
        const auto isOn = [](const ModelFile& model) { return runGraph(model, Floats(8, 1))[0][0] < 0; };
        const auto warns = [](const ModelFile& model) {
            return hasWarning(model.warnings, "switch-guessed");
        };
        for (const bool stored : {false, true}) {
            const ModelFile unclear = readSwitched("flip", stored);
            QCOMPARE(isOn(unclear), stored);
            QVERIFY(!warns(unclear));
            const ModelFile training = readSwitched("is_training", stored);
            QVERIFY(!isOn(training));
            QVERIFY(!warns(training));
        }
        QVERIFY(isOn(readSwitched("is_eval", std::nullopt)));
        QVERIFY(warns(readSwitched("flip", std::nullopt)));
        const ModelFile onlyTrains = readSwitched("phase", true, "FusedBatchNorm");
        QVERIFY(!isOn(onlyTrains));
        QVERIFY(warns(onlyTrains));
    }

    void guessedEndsAreAssumptions() {
        const std::string folder = fixture("models/checkpoint-switch");
        const Assumptions guessed = readModel(folder, {}).assumptions;
        QCOMPARE(guessed.size(), 2);
        QCOMPARE(guessed[0].flag, "input-node");
        QCOMPARE(guessed[0].value, "image");
        QCOMPARE(guessed[1].flag, "output-node");
        QCOMPARE(guessed[1].value, "logits");
        QVERIFY(guessed[1].isGuess());
        QVERIFY(!guessed[1].alternatives.empty());
        for (const std::string& other : guessed[1].alternatives)
            QVERIFY(readModel(folder, {.input = "image", .outputs = {other}}).assumptions.empty());
    }
};

JOSTLE_SUITE(consumption, ConsumptionTest)
#include "consumption_test.moc"
