#include "formats/model_file.h"
#include "io/files.h"
#include "ops/op.h"
#include "support/graph_checks.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/support.h"
#include "support/tfjs_builder.h"

#include <onnx/onnx_pb.h>

#include <cmath>
#include <functional>

using namespace jostle;
using namespace jostle::testing;

/// What ONNX's own cases leave out of the recurrent, resizing, normalising and linear ops, and Keras's forms
/// of them.
class LayersTest : public QObject {
    Q_OBJECT

    using Floats = std::vector<float>;
    using NodeEdit = std::function<void(onnx::NodeProto&)>;

    Scratch scratch_;

    /// `edit` changes the node at `index`, to give it what the builder can't.
    ModelFile read(OnnxBuilder& net, const std::vector<std::string>& outputs = {}, int index = 0,
                   const NodeEdit& edit = {}) const {
        onnx::ModelProto proto;
        proto.ParseFromString(readFile(net.save(scratch_.path("model.onnx"), outputs)));
        if (edit)
            edit(*proto.mutable_graph()->mutable_node(index));
        return readModel(scratch_.write("model.onnx", proto.SerializeAsString()), {});
    }

    static onnx::AttributeProto& addAttribute(onnx::NodeProto& node, const char* name,
                                              onnx::AttributeProto::AttributeType type) {
        onnx::AttributeProto& attribute = *node.add_attribute();
        attribute.set_name(name);
        attribute.set_type(type);
        return attribute;
    }

    static void addReals(onnx::NodeProto& node, const char* name, const Floats& values) {
        addAttribute(node, name, onnx::AttributeProto::FLOATS)
            .mutable_floats()
            ->Add(values.begin(), values.end());
    }

    static void addTexts(onnx::NodeProto& node, const char* name, const std::vector<std::string>& values) {
        addAttribute(node, name, onnx::AttributeProto::STRINGS)
            .mutable_strings()
            ->Add(values.begin(), values.end());
    }

    static QString faultsOf(const ModelFile& model, const Floats& input) {
        return checkGradient(model, input) + checkWeightGradients(model, input) +
               checkRoundTrip(model, input) + checkStacking(model, input);
    }

    /// A functional Keras model with one layer, "last". `call` is its entry of "inbound_nodes".
    ModelFile readKerasLayer(const std::string& shape, const std::string& type, const std::string& config,
                             const TfjsBuilder& weights = {},
                             const std::string& call = R"([["in", 0, 0, {}]])") const {
        const std::string topology =
            fmt::format(R"({{"class_name": "Model", "config": {{"input_layers": [["in", 0, 0]],)"
                        R"( "output_layers": [["last", 0, 0]], "layers": [{{"class_name": "InputLayer",)"
                        R"( "name": "in", "config": {{"batch_input_shape": [null, {}]}}}},)"
                        R"({{"class_name": "{}", "name": "last", "config": {}, "inbound_nodes": [{}]}}]}}}})",
                        shape, type, config, call);
        return readModel(weights.save(scratch_, topology), {});
    }

    static double logistic(double x) { return 1 / (1 + std::exp(-x)); }

private Q_SLOTS:
    void recurrentOpsHaveTheirGradients_data() {
        QTest::addColumn<QString>("op");
        QTest::addColumn<int>("gates");
        QTest::addColumn<QString>("variant");
        for (const char* variant : {"plain", "stateful", "hard"}) {
            QTest::addRow("LSTM, %s", variant) << "LSTM" << 4 << variant;
            QTest::addRow("GRU, %s", variant) << "GRU" << 3 << variant;
            QTest::addRow("RNN, %s", variant) << "RNN" << 1 << variant;
        }
    }

    /// The network is laid out as PyTorch exports a bidirectional layer whose batch comes first.
    void recurrentOpsHaveTheirGradients() {
        QFETCH(QString, op);
        QFETCH(int, gates);
        QFETCH(QString, variant);
        OnnxBuilder net({-1, 4, 2}, 14);
        std::vector inputs{net.node("Transpose", {"x"}, {{"perm", Shape{1, 0, 2}}}),
                           net.randomWeight({2, 3 * gates, 2}), net.randomWeight({2, 3 * gates, 3}),
                           net.randomWeight({2, 6 * gates})};
        OnnxBuilder::Attributes attributes{{"direction", "bidirectional"}};
        if (variant == "stateful") {
            inputs.insert(inputs.end(), {"", net.randomWeight({2, 1, 3})});
            if (op == "LSTM")
                inputs.push_back(net.randomWeight({2, 1, 3}));
        }
        if (op == "GRU")
            attributes["linear_before_reset"] = int64_t{variant == "plain"};
        std::vector<std::string> outputs{net.node(op.toStdString(), inputs, attributes), "last"};
        if (op == "LSTM")
            outputs.emplace_back("cell");
        const ModelFile model = read(net, outputs, 1, [&](onnx::NodeProto& node) {
            node.mutable_output()->Add(outputs.begin() + 1, outputs.end());
            std::vector<std::string> activations(op == "RNN" ? 2 : 2 * (gates - 1), "Tanh");
            activations[0] = "HardSigmoid";
            if (variant == "hard")
                addTexts(node, "activations", activations);
        });
        const Floats input = randomTensor({8}, 1).values;
        QCOMPARE(faultsOf(model, input), QString());
        QCOMPARE(keepsSamplesApart(model.graph), variant != "stateful");
        QCOMPARE(std::ranges::count(model.graph.weights, Role::Kernel, &WeightInfo::role), 2);

        // The forward direction ends at the last step, and the reverse one at the first.
        const std::vector<Floats> results = runGraph(model, input);
        Floats ends(results[0].begin() + 18, results[0].begin() + 21);
        ends.insert(ends.end(), results[0].begin() + 3, results[0].begin() + 6);
        QCOMPARE(results[1], ends);
    }

    void recurrenceThatWouldBeMisreadIsRefused() {
        const auto refusal = [&](const OnnxBuilder::Attributes& attributes, int64_t length,
                                 const std::string& activation) {
            OnnxBuilder net({4, 1, 2}, 14);
            net.node(
                "RNN",
                {"x", net.randomWeight({1, 3, 2}), net.randomWeight({1, 3, 3}), "", net.integers({length})},
                attributes);
            return refusalOf([&] {
                read(net, {}, 0, [&](onnx::NodeProto& node) { addTexts(node, "activations", {activation}); });
            });
        };
        QCOMPARE(refusal({}, 4, "Relu"), "(not refused)");
        VERIFY_CONTAINS(refusal({{"clip", 1.0F}}, 4, "Relu"), "clip");
        VERIFY_CONTAINS(refusal({}, 3, "Relu"), "end before their last step");
        VERIFY_CONTAINS(refusal({}, 4, "Softsign"), "Softsign");
    }

    void kerasOrdersTheGatesOfAnLstmItsOwnWay() {
        TfjsBuilder weights;
        for (const std::string direction : {"forward", "backward"}) {
            weights.weight("last/" + direction + "_lstm/lstm_cell/recurrent_kernel",
                           {{1, 4}, {0.5, 0.6, 0.7, 0.8}});
            weights.weight("last/" + direction + "_lstm/lstm_cell/kernel", {{1, 4}, {0.1, 0.2, 0.3, 0.4}});
        }
        const auto open = [&](const std::string& settings) {
            return readKerasLayer(
                "2, 1", "Bidirectional",
                R"({"merge_mode": "concat", "layer": {"class_name": "LSTM", "config": {"use_bias": false,)"
                R"( "activation": "tanh", "recurrent_activation": "sigmoid", )" +
                    settings + "}}}",
                weights);
        };
        const auto lastState = [](std::initializer_list<double> steps) {
            double state = 0;
            double cell = 0;
            for (const double x : steps) {
                cell = logistic(0.2 * x + 0.6 * state) * cell +
                       logistic(0.1 * x + 0.5 * state) * std::tanh(0.3 * x + 0.7 * state);
                state = logistic(0.4 * x + 0.8 * state) * std::tanh(cell);
            }
            return static_cast<float>(state);
        };
        const ModelFile model = open(R"("return_sequences": true)");
        const Floats expected{lastState({1}), lastState({-2, 1}), lastState({1, -2}), lastState({-2})};
        VERIFY_NEAR(relativeError(runGraph(model, {1, -2})[0], expected), 0, 1e-5);
        QCOMPARE(faultsOf(model, {1, -2}), QString());
        QCOMPARE(model.graph.weights.at(0).name, "last/forward/kernel");
        VERIFY_REFUSED(open(R"("stateful": true)"), "stateful");
    }

    void aRecurrentLayerMayHaveNoActivation() {
        TfjsBuilder weights;
        weights.weight("last/kernel", {{1, 1}, {2}});
        weights.weight("last/recurrent_kernel", {{1, 1}, {0.5}});
        const ModelFile model =
            readKerasLayer("2, 1", "SimpleRNN", R"({"use_bias": false, "activation": "linear"})", weights);
        QCOMPARE(runGraph(model, {1, -2})[0], Floats{-3});
        QCOMPARE(faultsOf(model, {1, -2}), QString());
    }

    void kerasAttentionTakesItsKeyAfterItsValue() {
        TfjsBuilder weights;
        for (const auto& [part, factor] :
             {std::pair("query", 1.0F), {"key", 2.0F}, {"value", 3.0F}, {"attention_output", 4.0F}})
            weights.weight(fmt::format("last/{}/kernel", part), {{1, 1, 1}, {factor}});
        const auto open = [&](const std::string& keywords) {
            return readKerasLayer("2, 1", "MultiHeadAttention", R"({"use_bias": false})", weights,
                                  R"([["in", 0, 0, {"value": ["in", 0, 0], )" + keywords + "}]]");
        };
        const ModelFile model = open(R"("key": [[[0.5], [0]]])");
        // The keys differ by 2 · 0.5, so the first step's share is the sigmoid of the query.
        const auto mixed = [](double query) { return static_cast<float>(12 * (2 - logistic(query))); };
        VERIFY_NEAR(relativeError(runGraph(model, {1, 2})[0], Floats{mixed(1), mixed(2)}), 0, 1e-5);
        QCOMPARE(faultsOf(open(R"("use_causal_mask": false)"), {0.1F, 0.3F}), QString());
        // The first step sees only itself. The second sees both, whose keys differ by 2.
        const ModelFile causal = open(R"("use_causal_mask": true)");
        VERIFY_NEAR(relativeError(runGraph(causal, {1, 2})[0], Floats{12, mixed(-4)}), 0, 1e-5);
        QCOMPARE(faultsOf(causal, {0.1F, 0.3F}), QString());
        const ModelFile overImage = readKerasLayer("1, 2, 1", "MultiHeadAttention", R"({"use_bias": false})",
                                                   weights, R"([["in", 0, 0, {"value": ["in", 0, 0]}]])");
        VERIFY_NEAR(relativeError(runGraph(overImage, {1, 2})[0], Floats{mixed(-2), mixed(-4)}), 0, 1e-5);
    }

    void kerasIndexesAsNumPyDoes() {
        const auto indexed = [&](const std::string& index) {
            const ModelFile model =
                readKerasLayer("2, 3", "SlicingOpLambda", R"({"function": "__operators__.getitem"})", {},
                               R"(["in", 0, 0, {"slice_spec": )" + index + "}]");
            return runGraph(model, {0, 1, 2, 3, 4, 5})[0];
        };
        const std::string all = R"({"start": null, "stop": null, "step": null})";
        QCOMPARE(indexed("[" + all + ", -1]"), (Floats{3, 4, 5}));
        QCOMPARE(indexed(R"([{"class_name": "__ellipsis__"}, {"start": null, "stop": 0, "step": -1}, null])"),
                 (Floats{2, 1, 5, 4}));
        VERIFY_REFUSED(indexed("[" + all + ", [0, 1]]"), "as indices");
    }

    void kerasResizesAroundThePixelsCentres() {
        const auto resized = [&](const std::string& settings) {
            return runGraph(
                readKerasLayer("1, 4, 1", "Resizing", R"({"height": 1, "width": 2, )" + settings + "}"),
                {0, 7, 14, 28})[0];
        };
        QCOMPARE(resized(R"("interpolation": "bilinear")"), (Floats{3.5, 21}));
        QCOMPARE(resized(R"("interpolation": "nearest")"), (Floats{7, 28}));
        // The widened filter has the shares 3, 3 and 1 in 7 within the image.
        VERIFY_NEAR(relativeError(resized(R"("antialias": true)"), Floats{5, 19}), 0, 1e-6);
        VERIFY_REFUSED(resized(R"("interpolation": "lanczos3")"), "lanczos3");
        VERIFY_REFUSED(resized(R"("crop_to_aspect_ratio": true)"), "crop_to_aspect_ratio");
    }

    void aScaleIsAppliedInSinglePrecision() {
        OnnxBuilder net({1, 1, 8});
        net.node("Resize", {"x", "", net.weight("scales", {{3}, {1, 1, 0.6F}})},
                 {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
        QCOMPARE(runGraph(read(net), {0, 1, 2, 3, 4, 5, 6, 7})[0], (Floats{0, 1, 3, 5}));
    }

    void aMaskMayBeFilledBlockByBlock() {
        const auto masked = [&](const Shape& rows) {
            OnnxBuilder net({1, 3, 2});
            const auto table = [&](const Shape& values, const Shape& shape) {
                return net.node("Reshape", {net.integers(values), net.integers(shape)});
            };
            const std::string mask =
                net.node("ScatterND", {table({1, 2, 3, 4, 5, 6}, {3, 2}), table(rows, {2, 1}),
                                       table({10, 20, 30, 40}, {2, 2})});
            net.node("Flatten",
                     {net.node("Add", {"x", net.node("Cast", {mask},
                                                     {{"to", int64_t{onnx::TensorProto::FLOAT}}})})});
            return readModel(net.save(scratch_.path("mask.onnx")), {});
        };
        QCOMPARE(runGraph(masked({-1, 0}), Floats(6))[0], (Floats{30, 40, 3, 4, 10, 20}));
        VERIFY_REFUSED(masked({3, 0}), "outside an axis of 3");
    }

    void groupNormScalesEachGroupOrEachChannel() {
        const Floats input{1, 3, 10, 6};
        for (const Tensor& scale : {Tensor{{2}, {2, 3}}, Tensor{{4}, {2, 2, 3, 3}}}) {
            OnnxBuilder net({1, 4, 1}, 21);
            net.node("GroupNormalization",
                     {"x", net.weight("scale", scale), net.weight("bias", Tensor::filled(scale.shape, 1))},
                     {{"num_groups", int64_t{2}}, {"epsilon", 0.0F}});
            VERIFY_NEAR(relativeError(runGraph(read(net), input)[0], Floats{-1, 3, 4, -2}), 0, 1e-6);
        }
        OnnxBuilder net({1, 4, 3}, 21);
        net.node("GroupNormalization", {"x", net.randomWeight({4}), net.randomWeight({4})},
                 {{"num_groups", int64_t{2}}});
        QCOMPARE(faultsOf(read(net), randomTensor({12}, 0).values), QString());
    }

    void aLinearClassifierGivesItsScoresAndItsLabels() {
        const auto open = [&](const std::string& ending, const Floats& coefficients) {
            OnnxBuilder net({-1, 2});
            net.node("LinearClassifier", {"x"}, {{"post_transform", ending}}, "label");
            return read(net, {"label", "scores"}, 0, [&](onnx::NodeProto& node) {
                node.set_domain("ai.onnx.ml");
                node.add_output("scores");
                addReals(node, "coefficients", coefficients);
                addReals(node, "intercepts", {-1, 1});
                addTexts(node, "classlabels_strings", {"no", "yes"});
            });
        };
        QCOMPARE(runGraph(open("NONE", {1, 2, 3, 4}), {1, 1}), (std::vector<Floats>{{2, 8}}));
        const ModelFile binary = open("LOGISTIC", {-1, 2, 1, -2});
        VERIFY_NEAR(runGraph(binary, {2, 1})[0][1], logistic(1), 1e-6);
        QCOMPARE(binary.metadata.at("jostle.classes"), R"(["no","yes"])");
        QCOMPARE(faultsOf(binary, {2, 1}), QString());
        VERIFY_NEAR(runGraph(open("LOGISTIC", {1, 2, 3, 4}), {1, 1})[0][0], logistic(2), 1e-6);
        VERIFY_REFUSED(open("PROBIT", {1, 2, 3, 4}), "PROBIT");
        VERIFY_REFUSED(open("NONE", {1, 2}), "for each class");
    }

    void featuresAreScaledAndNormalised() {
        const auto open = [&](const std::string& op, const OnnxBuilder::Attributes& attributes) {
            OnnxBuilder net({-1, 2});
            net.node(op, {"x"}, attributes);
            return read(net, {}, 0, [&](onnx::NodeProto& node) {
                node.set_domain("ai.onnx.ml");
                if (op == "Scaler") {
                    addReals(node, "offset", {1, 2});
                    addReals(node, "scale", {10});
                }
            });
        };
        QCOMPARE(runGraph(open("Scaler", {}), {3, -4})[0], (Floats{20, -60}));
        for (const auto& [norm, size] : {std::pair("L1", 7.0F), {"L2", 5.0F}, {"MAX", 4.0F}}) {
            const ModelFile model = open("Normalizer", {{"norm", norm}});
            VERIFY_NEAR(relativeError(runGraph(model, {-3, 4})[0], Floats{-3 / size, 4 / size}), 0, 1e-6);
            QCOMPARE(runGraph(model, {0, 0})[0], (Floats{0, 0}));
            QCOMPARE(checkGradient(model, {-3, 4}), QString());
        }
    }
};

JOSTLE_SUITE(layers, LayersTest)
#include "layers_test.moc"
