#include "data/tables/npy.h"
#include "experiments/common/perturber.h"
#include "experiments/training/training_run.h"
#include "exports/saved_model.h"
#include "io/archive.h"
#include "io/files.h"
#include "kernels/kernels.h"
#include "support/graph_checks.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_training.h"

#include <QDir>

#include <filesystem>
#include <numeric>

using namespace jostle;
using namespace jostle::testing;

namespace {

Study openFixture(const std::string& name, StudyRequest request = {}) {
    request.model = fixture("models/" + name);
    return openStudy(request);
}

std::vector<std::string> weightNames(const Study& study) {
    std::vector<std::string> names;
    for (const WeightInfo& weight : study.network().graph().weights)
        names.push_back(weight.name);
    return names;
}

} // namespace

/// The fixtures were written by each format's own library, in tests/peers, with its outputs and gradient.
class FormatsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    std::string copyOf(const std::string& name) const {
        std::filesystem::remove_all(scratch_.path(name));
        std::filesystem::copy(fixture("models/" + name), scratch_.path(name));
        return scratch_.path(name);
    }

    std::string layersModel(const std::string& layers, const std::string& weights,
                            std::string_view shard) const {
        scratch_.write("js/shard", shard);
        return scratch_.write("js/model.json",
                              R"({"modelTopology": {"class_name": "Sequential", "config": [)" + layers +
                                  R"(]}, "weightsManifest": [{"paths": ["shard"], "weights": [)" + weights +
                                  "]}]}");
    }

private Q_SLOTS:
    void matchesItsLibrary_data() {
        QTest::addColumn<QString>("name");
        const QStringList names =
            QDir(fixture("models").c_str()).entryList(QDir::Dirs | QDir::NoDotAndDotDot);
        QVERIFY(names.size() >= 19);
        for (const QString& name : names)
            QTest::newRow(qPrintable(name)) << name;
    }

    void matchesItsLibrary() {
        QFETCH(QString, name);
        auto expected = readNpz(fixture("models/" + name.toStdString() + "/expected.npz"));
        const std::vector<float>& tolerances = expected["tolerances"].tensor.values;
        const Study original = openFixture(name.toStdString(), {.preprocess = "none"});
        saveModel(original, original.network().weights(), scratch_.path("saved.onnx"));
        const Study saved = openStudy({.model = scratch_.path("saved.onnx")});
        for (const std::string& weight : weightNames(original))
            QCOMPARE(std::ranges::count(weightNames(saved), weight), 1);
        for (const Study* study : {&original, &saved}) {
            const InputSpec& input = study->classifier.input();
            Image image = fromModelLayout(expected["input"].tensor.values, input);
            Session session(study->classifier, {.inputGradient = true});
            const Prediction prediction = session.predict(image.pixels);
            QCOMPARE(prediction.size() + 3, expected.size());
            for (size_t head = 0; head < prediction.size(); ++head) {
                const std::vector<double> output = study->classifier.heads[head].output(prediction[head]);
                VERIFY_NEAR(relativeError(std::vector<float>(output.begin(), output.end()),
                                          expected.at(fmt::format("output{}", head)).tensor.values),
                            0, tolerances[0]);
            }
            std::vector<float> slopes(prediction[0].size());
            study->head().oddsAgainst(prediction[0], study->head().predictedClass(prediction[0]), slopes);
            session.backward(0, slopes, image.pixels);
            const std::vector<float> gradient = toModelLayout(image, input).values;
            const std::vector<float>& wanted = expected["gradient"].tensor.values;
            const double cosine = kernels::dot(gradient, wanted) /
                                  std::sqrt(kernels::sumOfSquares(gradient) * kernels::sumOfSquares(wanted));
            VERIFY_NEAR(std::sqrt(std::abs(2 - 2 * cosine)), 0, tolerances[1]);
        }
        if (!name.startsWith("int8"))
            QCOMPARE(checkStacking(original.network().stored(), expected["input"].tensor.values), QString());
        QCOMPARE(hasWarning(original.warnings, "straight-through"), name.startsWith("int8"));
    }

    void everyFormatTrains_data() { matchesItsLibrary_data(); }

    void everyFormatTrains() {
        QFETCH(QString, name);
        const Study empty = openFixture(name.toStdString());
        std::string labels = "file";
        for (const Head& head : empty.classifier.heads)
            labels += ',' + head.name;
        for (int index = 0; index < 6; ++index) {
            scratch_.write(fmt::format("set/{}.png", index), randomImage(9, 9, 3, index));
            labels +=
                fmt::format("\n{}.png,{}{}", index, index % 2, empty.classifier.heads.size() > 1 ? ",1" : "");
        }
        scratch_.write("set/labels.csv", labels);
        const TrainingJob job(
            loadTrainingData(openFixture(name.toStdString(), {.data = {scratch_.path("set")}}), ""),
            {{{"optimizer", 1}, {"lr", 0.003}, {"epochs", 40}}});
        const TrainingRun run = runTraining(job);
        QCOMPARE(QString(run.divergence.c_str()), "");
        QVERIFY(run.stages.back().trainingLosses[0] < run.stages[1].trainingLosses[0]);
    }

    void newerOpsFollowTheirFormulas() {
        const std::vector<float> input = randomTensor({24}, 0, 3).values;
        const auto check = [&](const std::string& op, const OnnxBuilder::Attributes& attributes,
                               const std::function<double(double)>& formula) {
            OnnxBuilder net({1, 2, 3, 4}, 23);
            net.node(op, std::vector<std::string>(op == "Attention" ? 3 : 1, "x"), attributes);
            const ModelFile model = readModel(net.save(scratch_.path("op.onnx")), {});
            std::vector<float> expected(input.size());
            std::ranges::transform(input, expected.begin(), formula);
            VERIFY_NEAR(relativeError(runGraph(model, input)[0], expected), 0, 1e-5);
            QCOMPARE(checkGradient(model, input), QString());
            QCOMPARE(checkRoundTrip(model, input), QString());
        };
        check("Gelu", {}, [](double x) { return x * (1 + std::erf(x / std::sqrt(2))) / 2; });
        check("Gelu", {{"approximate", "tanh"}},
              [](double x) { return x * (1 + std::tanh(0.7978845608 * (x + 0.044715 * x * x * x))) / 2; });
        check("Mish", {}, [](double x) { return x * std::tanh(std::log1p(std::exp(x))); });
        for (const int64_t isCausal : {0, 1})
            check("Attention", {{"is_causal", isCausal}}, [&, at = size_t{0}](double) mutable {
                double sum = 0;
                double total = 0;
                const size_t end = isCausal != 0 ? at / 4 * 4 + 4 : at / 12 * 12 + 12;
                for (size_t key = at / 12 * 12; key < end; key += 4) {
                    const double share = std::exp(
                        std::inner_product(&input[key], &input[key] + 4, &input[at / 4 * 4], 0.0) / 2);
                    sum += share * input[key + at % 4];
                    total += share;
                }
                ++at;
                return sum / total;
            });
    }

    void attentionThatWouldBeMisreadIsRefused() {
        OnnxBuilder padded({1, 4, 3, 2}, 24);
        padded.node("Attention", {"x", "x", "x", "", "", "", padded.integers({2})});
        VERIFY_REFUSED(readModel(padded.save(scratch_.path("op.onnx")), {}), "padded keys");

        OnnxBuilder grouped({1, 4, 3, 2}, 23);
        const std::string keys = grouped.randomWeight({1, 2, 3, 2});
        grouped.node("Attention", {"x", keys, keys});
        VERIFY_REFUSED(readModel(grouped.save(scratch_.path("op.onnx")), {}), "Groups of query heads");
    }

    void aQuantisedSoftmaxIsTakenOff() {
        for (const bool rounds : {true, false}) {
            OnnxBuilder net({1, 4});
            const std::string scale = net.weight("scale", {{}, {1.0F / 256}});
            const std::string shares = net.node("Softmax", {net.dense("x", 4, 300)});
            net.node(rounds ? "DequantizeLinear" : "Mul",
                     {rounds ? net.node("QuantizeLinear", {shares, scale}) : shares, scale});
            const Study study = openStudy({.model = net.save(scratch_.path("rounded.onnx"))});
            QCOMPARE(study.head().ending == Head::Ending::Softmax, rounds);
            QCOMPARE(std::ranges::count(study.network().graph().nodes, "Softmax", &Node::op), rounds ? 0 : 1);
        }
    }

    void kerasKeepsItsNamesAndLosses() {
        for (const char* name : {"keras2-branching-h5", "keras2-branching-keras", "keras3-branching-h5",
                                 "keras3-branching-keras"}) {
            const Study study = openFixture(name);
            const std::vector<Head>& heads = study.classifier.heads;
            QVERIFY(heads[0].name == "kind" && heads[1].name == "flag" &&
                    heads[1].kind == Head::Kind::Sigmoid);
            QCOMPARE(HeadTask(heads[1], {}).weight, 0.25);
            QCOMPARE(NoiseChoice{.tensors = {"conv/*kernel"}}.select(study.network().graph()).size(), 3);
        }
        QCOMPARE(openFixture("keras3-transfer-keras").classifier.preprocessing.name, "bytes");
    }

    void aCheckpointOpensByAnyOfItsFilesAtItsLatestStep() {
        const std::string folder = copyOf("checkpoint-switch");
        writeFile(folder + "/checkpoint", "model_checkpoint_path: \"C:\\\\gone\\\\model.ckpt-900\"\n");
        const auto stepOf = [&](const std::string& file, std::optional<int64_t> step = {}) {
            return openStudy({.model = folder + file, .step = step}).network().file().step;
        };
        for (const char* file : {"", "/checkpoint", "/model.ckpt-9.meta", "/model.ckpt-10.index",
                                 "/model.ckpt-10", "/model.ckpt-10.data-00000-of-00001"})
            QCOMPARE(stepOf(file), 10);
        QCOMPARE(stepOf("/model.ckpt-9.index"), 9);
        QCOMPARE(stepOf("", 9), 9);
        VERIFY_REFUSED(stepOf("", 11), "It has: 9, 10");
        const Study latest = openStudy({.model = folder});
        QVERIFY(!sameWeights(latest.network().weights(),
                             openStudy({.model = folder, .step = 9}).network().weights()));

        const ModelFile& file = latest.network().file();
        QVERIFY(std::ranges::count(file.ignored, "linear/kernel/Adam") == 1 &&
                std::ranges::count(file.ignored, "global_step") == 1);
        QCOMPARE(NoiseChoice{.tensors = {"linear/kernel:0"}}.select(file.graph),
                 NoiseChoice{.tensors = {"linear/kernel*"}}.select(file.graph));
        VERIFY_REFUSED(NoiseChoice{.tensors = {"*Adam*"}}.select(file.graph), "No tensor matches");

        QVERIFY(latest.head().name == "logits" && hasWarning(latest.warnings, "ends-guessed"));
        QCOMPARE(openStudy({.model = folder, .inputNode = "image:0", .outputNodes = {"Tanh"}}).head().width,
                 6);
        VERIFY_REFUSED(openStudy({.model = folder, .outputNodes = {"Equal"}}), "ArgMax");
        VERIFY_REFUSED(openStudy({.model = folder, .inputNode = "nothing"}), "seems to be \"image\"");

        std::string data = readFile(folder + "/model.ckpt-10.data-00000-of-00001");
        std::ranges::reverse(data);
        writeFile(folder + "/model.ckpt-10.data-00000-of-00001", data);
        VERIFY_REFUSED(stepOf(""), "is damaged");
        std::filesystem::remove(folder + "/model.ckpt-9.meta");
        VERIFY_REFUSED(stepOf(""), "no .meta file");
    }

    void aSavedModelIsReadByItsSignature() {
        const ModelFile model = readModel(fixture("models/savedmodel-lstm"), {});
        QCOMPARE(model.outputNames, std::vector<std::string>{"output_0"});
        QCOMPARE(model.assumptions.size(), 0);
        // The loop's first state is no weight, and its kernel serves every round.
        std::map<std::string, Role> roles;
        for (const WeightInfo& weight : model.graph.weights)
            if (weight.role != Role::Other)
                roles[weight.name] = weight.role;
        QCOMPARE(roles.size(), 5);
        QCOMPARE(roles.at("lstm/lstm_cell/recurrent_kernel"), Role::Kernel);
        QCOMPARE(roles.at("lstm/lstm_cell/bias"), Role::Bias);

        const std::string graph = readFile(fixture("models/savedmodel-lstm/saved_model.pb"));
        VERIFY_REFUSED(readModel(scratch_.write("bare/saved_model.pb", graph), {}),
                       "no variables/variables.index");
        VERIFY_REFUSED(
            readModel(scratch_.write("bare/saved_model.pb", graph.substr(0, graph.size() / 2)), {}),
            "cut short");
    }

    void anArchitectureOpensWithTheWeightsBesideIt() {
        const std::string whole = fixture("models/keras3-transfer-keras/model.keras");
        const std::string architecture = scratch_.write("pair/net.json", Archive(whole).read("config.json"));
        VERIFY_REFUSED(readModel(architecture, {}), "architecture only");
        const std::string bytes = Archive(whole).read("model.weights.h5");
        const std::string weights = scratch_.write("pair/epoch-1.weights.h5", bytes);
        for (const std::string& path : {architecture, weights, scratch_.path("pair")}) {
            const ModelFile model = readModel(path, {});
            QVERIFY(sameWeights(model.weights, readModel(whole, {}).weights));
            QCOMPARE(model.dataFiles.size(), 2);
        }
        scratch_.write("pair/epoch-2.weights.h5", bytes);
        VERIFY_REFUSED(readModel(architecture, {}), "epoch-1.weights.h5, epoch-2.weights.h5");

        auto shorter = nlohmann::json::parse(readFile(architecture));
        nlohmann::json& layers = shorter["config"]["layers"];
        layers.erase(layers.size() - 1);
        writeFile(architecture, shorter.dump());
        VERIFY_REFUSED(readModel(weights, {}), "which no layer of the architecture has");
    }

    void quantisedShardsAreUnpacked() {
        const std::string dense =
            R"({"class_name": "Dense", "config": {"name": "d", "batch_input_shape": [null, 1]}})";
        const std::string weights =
            R"({"name": "d/bias", "shape": [2], "dtype": "float32", "quantization": {"dtype": "float16"}},
            {"name": "d/kernel", "shape": [1, 2], "dtype": "float32", "quantization": {"dtype": "uint16", "scale": 0.5, "min": -1}})";
        const std::string_view shard("\x00\x3c\x00\xc0\x00\x00\x01\x01", 8);
        QCOMPARE(runGraph(readModel(layersModel(dense, weights, shard), {}), {2})[0],
                 (std::vector<float>{-1, 253}));
        VERIFY_REFUSED(readModel(layersModel(dense, weights, shard.substr(1)), {}), "cut short");
        VERIFY_REFUSED(
            readModel(layersModel(dense, weights, "version https://git-lfs.github.com/spec/v1"), {}),
            "git lfs pull");
        VERIFY_REFUSED(readModel(layersModel(dense + R"(, {"class_name": "Lambda", "config": {"name": "l"}})",
                                             weights, shard),
                                 {}),
                       "never runs code");
        VERIFY_REFUSED(
            readModel(
                layersModel(
                    R"({"class_name": "Hashing", "config": {}}, {"class_name": "Embedding", "config": {}})",
                    "", ""),
                {}),
            "Embedding, Hashing");
        VERIFY_REFUSED(readModel(layersModel(R"({"class_name": "Masking", "config": {}})", "", ""), {}),
                       "a copy without that layer");
        scratch_.write(
            "js/model.json",
            R"({"modelTopology": {}, "weightsManifest": [{"paths": ["../secret"], "weights": []}]})");
        VERIFY_REFUSED(readModel(scratch_.path("js"), {}), "outside the model's folder");
    }

    void aRealThatFitsNoIntegerIsRefused() {
        const auto open = [&](const std::string& units, const std::string& extent) {
            const std::string dense = R"({"class_name": "Dense", "config": {"name": "d", "use_bias": false,
                "batch_input_shape": [null, )" +
                                      units + R"(], "units": 2}})";
            const std::string kernel = R"({"name": "d/kernel", "shape": [3, )" + extent + "]}";
            return readModel(layersModel(dense, kernel, std::string(24, '\0')), {});
        };
        QCOMPARE(open("3.0", "2.0").weights.at(0)->shape, (Shape{3, 2}));
        for (const char* number : {"Infinity", "-1e19", "9223372036854775808.0"}) {
            VERIFY_REFUSED(open(number, "2"), "where a whole number belongs");
            VERIFY_REFUSED(open("3", number), "where a whole number belongs");
        }
    }

    void configsGiveThePreprocessingAndTheClasses() {
        const Study timm = openFixture("timm-resnet", {.data = {samplePhotos}});
        QVERIFY(timm.classifier.preprocessing.name == "imagenet" && !timm.preprocessingIsGuessed());
        QCOMPARE(timm.samples.store->fit().cropFraction, 0.875);
        QCOMPARE(openFixture("timm-resnet", {.inputSize = ImageSize{64, 48}}).classifier.input().width, 48);

        const std::string folder = copyOf("transformers-vit");
        writeFile(folder + "/preprocessor_config.json",
                  R"({"image_mean": [0.5, 0.5, 0.5], "image_std": 0.5, "size": {"height": 8, "width": 8}})");
        const Study vit = openStudy({.model = folder + "/model.safetensors", .data = {samplePhotos}});
        QVERIFY(vit.classifier.preprocessing.name == "symmetric" && vit.head().classes[2] == "cat");
        std::filesystem::copy(fixture("models/onnx-vit/model.onnx"), folder + "/other.onnx");
        QCOMPARE(openStudy({.model = folder + "/other.onnx"}).head().classes[0], "ant");
        const auto beside = [&](const std::string& config, const std::string& processor) {
            writeFile(folder + "/config.json", R"({"model_type": "other", )" + config + "}");
            writeFile(folder + "/preprocessor_config.json",
                      R"({"image_mean": 0.5, "image_std": 0.5, "image_processor_type": )" +
                          ('"' + processor + '"') + "}");
            return openStudy({.model = folder + "/other.onnx"});
        };
        const Study flipped =
            beside(R"("label_names": {"0": "a", "1": "b", "2": "c"}, "label_descriptions": {"b": "bee"})",
                   "MobileViTImageProcessor");
        QVERIFY(flipped.classifier.preprocessing.blueFirst && flipped.classifier.preprocessing.mean[0] == 0 &&
                flipped.head().classes[1] == "bee");
        QCOMPARE(beside(R"("a": 0)", "EfficientNetImageProcessor").classifier.preprocessing.deviation[0],
                 0.25F);
        QVERIFY(beside(R"("a": 0)", "NovelImageProcessor").preprocessingIsGuessed());
        const std::string multiple = copyOf("transformers-resnet");
        writeFile(multiple + "/config.json",
                  R"({"model_type": "resnet", "problem_type": "multi_label_classification"})");
        QVERIFY(openStudy({.model = multiple}).head().kind == Head::Kind::Sigmoid);
        writeFile(folder + "/config.json", R"({"model_type": "bert"})");
        VERIFY_REFUSED(openStudy({.model = folder}), "bert, is not one that Jostle builds");
        writeFile(folder + "/config.json", R"({"model_type": "resnet"})");
        VERIFY_REFUSED(openStudy({.model = folder}), "has no tensor");
    }

    void filesAreKnownByTheirContent() {
        for (const char* file :
             {"keras3-transfer-keras/model.keras", "keras2-transfer-h5/model.h5", "frozen-graph/model.pb"}) {
            const std::string path =
                scratch_.write("misnamed.onnx", readFile(fixture(std::string("models/") + file)));
            QCOMPARE(openStudy({.model = path}).head().width, 3);
        }
        const auto refusal = [&](std::string_view bytes) {
            return refusalOf([&] { readModel(scratch_.write("file.bin", bytes), {}); });
        };
        VERIFY_CONTAINS(refusal("\x80\x02\x8a\nl\xfc\x9c"), "torch.export.save");
        VERIFY_CONTAINS(refusal(readFile(fixture("weights.pt"))), "torch.export.save");
        VERIFY_CONTAINS(refusal(std::string_view("\x1c\0\0\0TFL3\x14\0", 10)), "not a whole TFLite file");
        VERIFY_CONTAINS(refusal("\x08\x01\x12\xf0\x05\x0a\x10"), "not a whole TensorFlow graph");
        VERIFY_CONTAINS(
            refusal(Archive(fixture("models/keras3-transfer-keras/model.keras")).read("model.weights.h5")),
            "weights only");

        QVERIFY(!looksLikeModel(scratch_.write("rows.csv", "\n\n\n1,2\n")) &&
                !looksLikeModel(scratch_.path("set")));
    }

    void filesThatAreCutShortAreRefused() {
        for (const char* file : {"keras3-transfer-keras/model.keras", "keras2-transfer-h5/model.h5",
                                 "frozen-graph/model.pb", "timm-resnet/model.safetensors",
                                 "checkpoint-if/model.ckpt-9.meta", "checkpoint-if/model.ckpt-10.index"}) {
            const std::filesystem::path relative = file;
            const std::string folder = copyOf(relative.parent_path());
            const std::string bytes = readFile(scratch_.path(file));
            for (const size_t percent : {0, 1, 30, 70}) {
                writeFile(scratch_.path(file), bytes.substr(0, bytes.size() * percent / 100));
                VERIFY_REFUSED(readModel(folder, {}), "Can't open");
            }
        }
    }
};

JOSTLE_SUITE(formats, FormatsTest)
#include "formats_test.moc"

#include <nlohmann/json.hpp>
