#include "formats/onnx/reader.h"
#include "io/binary_numbers.h"
#include "io/files.h"
#include "support/graph_checks.h"
#include "support/suite.h"
#include "support/support.h"

#include <onnx/onnx_pb.h>

#include <QDir>
#include <QRegularExpression>

#include <cmath>
#include <set>

using namespace jostle;
using namespace jostle::testing;

namespace {

bool isFloat(int type) {
    return type == onnx::TensorProto::FLOAT || type == onnx::TensorProto::FLOAT16 ||
           type == onnx::TensorProto::DOUBLE;
}

bool isFloat(const onnx::ValueInfoProto& value) {
    return isFloat(value.type().tensor_type().elem_type());
}

template <class Message>
Message load(const QString& path) {
    Message message;
    if (!message.ParseFromString(readFile(path.toStdString())))
        throw std::runtime_error("Can't parse " + path.toStdString());
    return message;
}

std::vector<float> valuesOf(const onnx::TensorProto& tensor) {
    const int type = tensor.data_type();
    return unpackNumbers<float>(tensor.raw_data(), type == onnx::TensorProto::FLOAT    ? NumberType::Float32
                                                   : type == onnx::TensorProto::DOUBLE ? NumberType::Float64
                                                                                       : NumberType::Float16);
}

bool isEmpty(const onnx::ValueInfoProto& value) {
    const auto& extents = value.type().tensor_type().shape().dim();
    return std::any_of(extents.begin(), extents.end(),
                       [](const auto& extent) { return extent.has_dim_value() && extent.dim_value() == 0; });
}

/// Jostle runs inference on floats, and refuses empty tensors.
bool isInScope(const QString& name, const onnx::ModelProto& model) {
    static const std::vector<std::string> supported = onnxformat::supportedOps();
    const auto& graph = model.graph();
    // Rounding has no true gradient to check, and a power takes one exponent.
    if (name.contains("round") || name.contains("quantize") ||
        (name.startsWith("test_pow") && !name.endsWith("scalar")))
        return false;
    for (const auto& node : graph.node())
        if (!node.domain().empty() ||
            (node.op_type() != "Constant" && std::ranges::count(supported, node.op_type()) == 0))
            return false;
    return !graph.input().empty() && isFloat(graph.input(0)) && isFloat(graph.output(0)) &&
           !name.contains("training") && !isEmpty(graph.input(0)) &&
           std::none_of(graph.output().begin(), graph.output().end(), isEmpty);
}

/// Finite differences say nothing at an infinity or a NaN.
bool hasFiniteAnswer(const QString& folder) {
    return std::ranges::all_of(valuesOf(load<onnx::TensorProto>(folder + "/test_data_set_0/output_0.pb")),
                               [](float value) { return std::isfinite(value); });
}

/// The op that a case must be refused for, if any. These are the kinds of attention that only language models
/// use, peepholes, resizing that crops or that runtimes disagree on, and an Einsum that is no plain product.
QString refusedOpOf(const QString& folder) {
    static const std::map<QString, QString> patterns = {
        {"Attention", "test_attention.*(softcap|past|gqa|padded_kv|qk_matmul)"},
        {"LSTM", "test_lstm_with_peepholes"},
        {"Resize", "test_resize.*(tf_crop|not_larger|not_smaller|downsample_scales.*align_corners)"},
        {"Einsum", "test_einsum_(batch_diagonal|inner_prod|sum|transpose|scalar)"}};
    for (const auto& [op, pattern] : patterns)
        if (folder.contains(QRegularExpression(pattern)))
            return op;
    return {};
}

double toleranceFor(const QString& folder, const onnx::TensorProto& expected) {
    // This case's numbers, of about 0.3, are typed in with four decimals.
    if (folder.endsWith("averagepool_2d_ceil_last_window_starts_on_pad"))
        return 2e-4;
    return expected.data_type() == onnx::TensorProto::FLOAT16 ? 1e-3 : 1e-5;
}

} // namespace

class OnnxCasesTest : public QObject {
    Q_OBJECT

    std::set<std::string> covered_;

    void addRows(const QString& folder, const QStringList& patterns) {
        static const std::set<std::string> symmetric = {"Add", "Sub", "Mul",    "Div",    "Sum",  "Mean",
                                                        "Max", "Min", "Concat", "MatMul", "Gemm", "PRelu"};
        const QDir cases(JOSTLE_ONNX_CASES "/" + folder);
        for (const QString& name : cases.entryList(patterns, QDir::Dirs)) {
            const auto model = load<onnx::ModelProto>(cases.filePath(name + "/model.onnx"));
            if (!isInScope(name, model) || !hasFiniteAnswer(cases.filePath(name)))
                continue;
            // Each operand takes its turn as the input, with the others as weights.
            const bool each = folder == "node" && symmetric.contains(model.graph().node(0).op_type());
            for (int input = 0; input < (each ? model.graph().input_size() : 1); ++input)
                if (isFloat(model.graph().input(input)))
                    QTest::addRow("%s:%d", qPrintable(name), input) << cases.filePath(name) << input;
        }
    }

private Q_SLOTS:
    void matchesOnnx_data() {
        QTest::addColumn<QString>("folder");
        QTest::addColumn<int>("varying");
        QVERIFY2(QDir(JOSTLE_ONNX_CASES).exists(),
                 "ONNX's cases are missing: install libonnx-testdata, or set JOSTLE_ONNX_CASES in CMake.");
        addRows("node", {"test_*"});
        addRows("pytorch-converted",
                {"test_Conv[123]d*", "test_*Pool*", "test_BatchNorm*", "test_*Pad2d", "test_*oftmax*"});
    }

    void matchesOnnx() {
        QFETCH(QString, folder);
        QFETCH(int, varying);
        auto proto = load<onnx::ModelProto>(folder + "/model.onnx");
        auto& graph = *proto.mutable_graph();
        // These ops mean the same in opset 7 as before it.
        proto.mutable_opset_import(0)->set_version(std::max<int64_t>(proto.opset_import(0).version(), 7));
        std::vector<float> input;
        for (int i = 0; QFile::exists(folder + QString("/test_data_set_0/input_%1.pb").arg(i)); ++i) {
            auto tensor = load<onnx::TensorProto>(folder + QString("/test_data_set_0/input_%1.pb").arg(i));
            tensor.set_name(graph.input(i).name());
            if (i == varying)
                input = valuesOf(tensor);
            else
                *graph.add_initializer() = tensor;
        }
        // Dropout's mask, MaxPool's indices and layer norm's statistics are not computed.
        while (!isFloat(*graph.output().rbegin()) ||
               (graph.output_size() > 1 && graph.node(0).op_type() == "LayerNormalization"))
            graph.mutable_output()->RemoveLast();

        const Scratch scratch;
        const std::string path = scratch.write("case.onnx", proto.SerializeAsString());
        ModelFile model;
        const QString refusal = refusalOf([&] { model = onnxformat::read(path, {}); });
        if (const QString op = refusedOpOf(folder); !op.isEmpty()) {
            VERIFY_CONTAINS(refusal, op);
            return;
        }
        QCOMPARE(refusal, "(not refused)");
        const auto outputs = runGraph(model, input);
        for (size_t i = 0; i < outputs.size(); ++i) {
            const auto expected =
                load<onnx::TensorProto>(folder + QString("/test_data_set_0/output_%1.pb").arg(i));
            VERIFY_NEAR(relativeError(outputs[i], valuesOf(expected)), 0, toleranceFor(folder, expected));
        }
        // Mish's case starts at -10, where a short step moves oneDNN's softplus by less than its rounding.
        QCOMPARE(checkGradient(model, input, 1, folder.contains("test_mish") ? 5e-2F : 2e-3F), QString());
        QCOMPARE(checkWeightGradients(model, input), QString());
        QCOMPARE(checkRoundTrip(model, input), QString());
        QCOMPARE(checkStacking(model, input), QString());
        for (const auto& node : graph.node())
            covered_.insert(node.op_type());
    }

    void everyOpHasACase() {
        // Other tests have the quantised ones, scikit-learn's, and those that are newer than these cases.
        covered_.insert({"Swish", "Gelu", "Mish", "Attention", "Round", "GroupNormalization", "Where"});
        for (const std::string& op : onnxformat::supportedOps())
            QVERIFY2(
                covered_.contains(op) ||
                    QString(op.c_str())
                        .contains(QRegularExpression("Quantize|Dequantize|Integer|QLinear|QGemm|ai.onnx.ml")),
                op.c_str());
    }
};

JOSTLE_SUITE(onnx_cases, OnnxCasesTest)
#include "onnx_cases_test.moc"
