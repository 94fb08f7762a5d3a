#include "core/random.h"
#include "formats/onnx/writer.h"
#include "io/files.h"
#include "study/study.h"
#include "support/graph_checks.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/support.h"

#include <QFile>

#include <cmath>

using namespace jostle;
using namespace jostle::testing;
using Storage = OnnxBuilder::Storage;

class ReaderTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    std::string path() const { return scratch_.path("model.onnx"); }
    Study open(OnnxBuilder& net, const std::vector<std::string>& outputs = {}) {
        return openStudy({.model = net.save(path(), outputs), .preprocess = "unit"});
    }

private Q_SLOTS:
    void weightsReadTheSameHoweverStored() {
        const Tensor weights{{3, 2}, {1, -2, 0.5F, 4, -0.25F, 1.5F}};
        for (const Storage storage : {Storage::Raw, Storage::Fields, Storage::Half, Storage::External}) {
            OnnxBuilder net({-1, 3});
            net.node("Add", {net.node("MatMul", {"x", net.weight("w", weights, storage)}),
                             net.weight("b", {{2}, {8, 16}}, storage)});
            QVERIFY(runGraph(readModel(net.save(path()), {}), {1, 2, 4})[0] == (std::vector<float>{9, 28}));
        }
    }

    void externalDataMustBeWholeAndBesideTheModel() {
        const auto save = [&](const std::string& location) {
            OnnxBuilder net({-1, 3});
            net.setExternalFile(location);
            net.node("MatMul", {"x", net.weight("w", randomTensor({3, 2}, 0), Storage::External)});
            return net.save(path());
        };
        VERIFY_REFUSED(readModel(save("sub/../../weights.bin"), {}), "outside the model's folder");
        VERIFY_REFUSED(readModel(save(scratch_.path("weights.bin")), {}), "outside the model's folder");
        VERIFY_REFUSED(readModel(save("gone.bin"), {}), "gone.bin is missing");
        const Scratch elsewhere;
        QVERIFY(QFile::link(elsewhere.write("secret", std::string(24, 'a')).c_str(),
                            scratch_.path("link.bin").c_str()));
        QVERIFY(QFile::link(elsewhere.path().c_str(), scratch_.path("door").c_str()));
        VERIFY_REFUSED(readModel(save("door/secret"), {}), "a link to a place outside");
        VERIFY_REFUSED(companionPath(path(), "link.bin"), "a link to a place outside");
        scratch_.write("short.bin", "12345678");
        VERIFY_REFUSED(readModel(save("short.bin"), {}), "needs 6 values, but the file holds 2");
    }

    void everyUnknownOpIsNamed() {
        OnnxBuilder net({1, 4});
        net.node("Floor", {net.node("Zeta", {net.node("Relu", {net.node("Loop", {"x"})})})});
        const QString message = refusalOf([&] { open(net); });
        VERIFY_CONTAINS(message, "doesn't support: Loop, Zeta.");
        VERIFY_CONTAINS(message, "no gradient, because of these ops: Floor.");
    }

    void errorsNameTheOpAndItsShapes() {
        OnnxBuilder net({1, 4});
        net.node("MatMul", {"x", net.randomWeight({5, 2})}, {}, "scores");
        VERIFY_REFUSED(open(net), "MatMul \"scores\" on 1×4, 5×2");
        OnnxBuilder old({1, 4}, 6);
        old.node("Relu", {"x"});
        VERIFY_REFUSED(open(old), "opset 6");
        OnnxBuilder detector({1, 7, 4});
        detector.node("Relu", {"x"});
        VERIFY_REFUSED(open(detector), "not a classifier");
    }

    void shapeArithmeticIsFolded() {
        OnnxBuilder net({-1, 2, 3, 4});
        const auto shape = net.node("Shape", {"x"});
        const auto batch =
            net.node("Unsqueeze", {net.node("Gather", {shape, net.integers({0}, true)}), net.integers({0})});
        const auto rest = net.node(
            "ReduceProd", {net.node("Slice", {shape, net.integers({1}), net.integers({INT64_MAX})})});
        const auto half = net.node("Div", {net.node("Add", {rest, net.integers({25})}), net.integers({2})});
        net.dense(net.node("Reshape", {"x", net.node("Concat", {batch, half}, {{"axis", int64_t{0}}})}), 24,
                  3);
        const ModelFile model = readModel(net.save(path()), {});
        QCOMPARE(model.graph.weights.size(), 2U);
        QCOMPARE(runGraph(model, randomTensor({5, 24}, 0).values)[0].size(), 15U);
    }

    void fixedBatchesStillRunOnSets() {
        for (const int64_t batch : {1, 10}) {
            OnnxBuilder net({batch, 1, 8, 8});
            net.dense(net.node("Reshape", {"x", net.integers({batch, 64})}), 64, 3);
            const Study study = open(net);
            QVERIFY(study.network().streamBatch() > 1);
            QCOMPARE(checkStacking(study.network().file(), randomTensor({64}, 0).values), QString());
        }
    }

    void aGraphThatMixesSamplesRunsOneAtATime() {
        OnnxBuilder net({1, 1, 8, 8});
        net.dense(net.node("Flatten", {net.node("Sub", {"x", net.node("ReduceMean", {"x"})})}), 64, 3);
        QCOMPARE(open(net).network().streamBatch(), 1);
    }

    void everyLayoutSeesTheSameImage() {
        const Image image = randomImage(8, 8, 3, 0);
        const Tensor kernel = randomTensor({4, 3, 8, 8}, 1);
        std::vector<float> expected(4, 0);
        for (size_t i = 0; i < kernel.values.size(); ++i)
            expected[i / 192] += kernel.values[i] * image.pixels[i % 64 * 3 + i / 64 % 3];
        for (const Shape& input : {Shape{-1, 3, 8, 8}, Shape{-1, 8, 8, 3}, Shape{1, 192}, Shape{3, 8, 8}}) {
            OnnxBuilder net(input);
            const auto planes = input.back() == 3
                                    ? net.node("Transpose", {"x"}, {{"perm", Shape{0, 3, 1, 2}}})
                                    : net.node("Reshape", {"x", net.integers({-1, 3, 8, 8})});
            net.node("Conv", {planes, net.weight("w", kernel)});
            VERIFY_NEAR(relativeError(Session(open(net).classifier, {}).predict(image.pixels)[0], expected),
                        0, 1e-5);
        }
    }

    void aFreeSizeComesFromTheSettingOrTheImage() {
        OnnxBuilder net({-1, 3, -1, -1});
        net.node("GlobalAveragePool", {net.conv("x", {2, 3, 3, 3})});
        StudyRequest request{.model = net.save(path()),
                             .data = {scratch_.write("wide.png", randomImage(12, 40, 3, 0))}};
        QCOMPARE(openStudy(request).classifier.input().shape, (Shape{3, 12, 40}));
        QVERIFY(hasWarning(openStudy(request).warnings, "input-size-guessed"));
        request.inputSize = {20, 30};
        QCOMPARE(openStudy(request).classifier.input().shape, (Shape{3, 20, 30}));
        VERIFY_REFUSED(openStudy({.inputSize = ImageSize{20, 30}}), "fixed at 1×28×28");
    }

    void endingsAreTakenOffAndHeadsNamed() {
        OnnxBuilder net({-1, 4});
        const auto logits = net.dense("x", 4, 3);
        const std::vector<std::string> outputs{
            net.node("Flatten", {net.node("Softmax", {logits})}, {}, "soft"),
            net.node("LogSoftmax", {logits}, {}, "log"),
            net.node("ArgMax", {logits}, {{"axis", int64_t{1}}}, "class"),
            net.node("Sigmoid", {net.dense("x", 4, 1)}, {}, "yes"), net.dense("x", 4, 1)};
        const Study study = open(net, outputs);
        const auto& heads = study.classifier.heads;
        const Prediction prediction = Session(study.classifier, {}).predict(std::vector<float>{1, 2, 3, 4});
        QVERIFY(prediction[0] == prediction[2] && prediction[1] == prediction[2]);
        VERIFY_NEAR(std::log(heads[0].output(prediction[0])[1]), heads[1].output(prediction[1])[1], 1e-9);
        QCOMPARE(heads[2].name, "class");
        QVERIFY(heads[3].kind == Head::Kind::Sigmoid && heads[3].classCount() == 2);
        QVERIFY(heads[4].kind == Head::Kind::Regression);
    }

    void probabilitiesNeverGoThroughASecondSoftmax() {
        OnnxBuilder net({-1, 4});
        const auto logits = net.dense("x", 4, 3);
        const auto soft = net.node("Softmax", {logits});
        const auto powers = net.node("Exp", {logits});
        const Study study =
            open(net, {logits, net.node("Clip", {soft, net.weight("floor", {{}, {1e-7F}})}),
                       net.node("Mean", {soft, soft}),
                       net.node("Div", {powers, net.node("ReduceSum", {powers, net.integers({1})})})});
        const Prediction prediction = Session(study.classifier, {}).predict(std::vector<float>{1, 2, 3, 4});
        for (size_t head = 1; head < prediction.size(); ++head)
            for (size_t index = 0; index < 3; ++index)
                VERIFY_NEAR(study.classifier.heads[head].probabilities(prediction[head])[index],
                            study.head().probabilities(prediction[0])[index], 1e-5);
    }

    void weightsKeepTheirNamesAndShapesAndGetRolesByUse() {
        OnnxBuilder net({1, 2, 4, 4});
        const auto centred = net.node("Sub", {"x", net.weight("kernel-by-name", randomTensor({2, 1, 1}, 0))});
        const auto flat = net.node("Flatten", {net.batchNorm(net.conv(centred, {2, 2, 3, 3}), 2)});
        const auto matrix = net.node(
            "Reshape", {net.weight("bias-by-name", randomTensor({2, 2, 2, 3}, 1)), net.integers({8, 3})});
        net.node("Add", {net.node("MatMul", {flat, matrix}), net.randomWeight({3})});
        const Graph graph = readModel(net.save(path()), {}).graph;
        std::string roles;
        for (const WeightInfo& weight : graph.weights)
            roles += std::string(nameOf(weight.role)) + " ";
        QCOMPARE(roles, "other kernel bias scale bias statistic statistic kernel bias ");
        QCOMPARE(graph.weights[7].name, "bias-by-name");
        QCOMPARE(graph.weights[7].shape, (Shape{2, 2, 2, 3}));
    }

    void aPowerHasAFiniteGradientAtZero() {
        for (const float exponent : {0.25F, 0.5F, 1.5F, 2.5F}) {
            OnnxBuilder net({1, 2});
            net.node("Pow", {"x", net.weight("exponent", {{}, {exponent}})});
            const Study study = open(net);
            Session session(study.classifier, {.inputGradient = true});
            std::vector<float> values{0, 0.25F};
            VERIFY_NEAR(session.predict(values)[0][1], std::pow(0.25, exponent), 1e-6);
            session.backward(0, std::vector<float>{1, 1}, values);
            VERIFY_NEAR(values[1], exponent * std::pow(0.25, exponent - 1), 1e-6);
            QVERIFY(std::isfinite(values[0]));
            if (exponent > 1)
                QCOMPARE(values[0], 0.0F);
            else
                QVERIFY(values[0] > values[1]);
            QCOMPARE(checkRoundTrip(study.network().stored(), {0, 0.25F}), QString());
        }
    }

    void aSavedPoolNeedsNoCeilMode() {
        // The windows over 1 to 4 are (padding, 1, 2), (2, 3, 4) and (4, padding, overhang).
        for (const int64_t countsPadding : {0, 1}) {
            OnnxBuilder net({1, 1, 4});
            net.node("AveragePool", {"x"},
                     {{"kernel_shape", Shape{3}},
                      {"strides", Shape{2}},
                      {"pads", Shape{1, 1}},
                      {"ceil_mode", int64_t{1}},
                      {"count_include_pad", countsPadding}});
            const std::string saved = onnxformat::encode(readModel(net.save(path()), {}));
            QCOMPARE(saved.find("ceil_mode"), std::string::npos);
            const std::vector<float> expected =
                countsPadding == 1 ? std::vector{1.0F, 3.0F, 2.0F} : std::vector{1.5F, 3.0F, 4.0F};
            const ModelFile again = readModel(scratch_.write("saved.onnx", saved), {});
            VERIFY_NEAR(relativeError(runGraph(again, {1, 2, 3, 4})[0], expected), 0, 1e-6);
        }
    }

    void filesThatAreNotModelsAreExplained() {
        VERIFY_REFUSED(readModel(scratch_.write("a.onnx", ""), {}), "empty");
        VERIFY_REFUSED(readModel(scratch_.write("a.onnx", "hello"), {}), "not a model");
        VERIFY_REFUSED(readModel(scratch_.write("a.onnx", "version https://git-lfs.github.com/spec/v1"), {}),
                       "git lfs pull");
        VERIFY_REFUSED(
            readModel(scratch_.write("a.onnx", readFile(resourcePath("samples/fashion.onnx"), 0, 5000)), {}),
            "cut short");
        VERIFY_REFUSED(readModel(scratch_.path("none.onnx"), {}), "No such file");
    }

    void damagedFilesAreRefusedOrRun() {
        OnnxBuilder net({-1, 2, 6, 6});
        const auto padded = net.node("Pad", {"x", net.integers({0, 0, 1, 1, 0, 0, 1, 1})});
        const auto pooled = net.node(
            "MaxPool", {net.batchNorm(net.conv(padded, {2, 2, 3, 3}, {{"strides", Shape{1, 1}}}), 2)},
            {{"kernel_shape", Shape{2, 2}}});
        const auto part =
            net.node("Slice", {pooled, net.integers({1}), net.integers({2}), net.integers({2})});
        net.node("Softmax", {net.dense(net.node("Reshape", {part, net.integers({0, -1})}), 10, 2)});
        const std::string whole = readFile(net.save(path()));
        int refused = 0;
        for (uint64_t seed = 0; seed < 1500; ++seed) {
            std::string damaged = whole;
            damaged[static_cast<size_t>(RandomKey(seed).uniform(0) * static_cast<double>(whole.size()))] ^=
                static_cast<char>(1 << seed % 8);
            QFile file(path().c_str());
            QVERIFY(file.open(QIODevice::WriteOnly) && file.write(damaged.data(), std::ssize(damaged)) > 0 &&
                    file.flush());
            // Any other exception, or a crash, fails the test.
            refused += refusalOf([&] {
                           const Study study = openStudy({.model = path()});
                           Session(study.classifier, {.inputGradient = true})
                               .predict(std::vector<float>(study.classifier.input().count()));
                       }) != "(not refused)";
        }
        QVERIFY(refused > 300);
    }
};

JOSTLE_SUITE(reader, ReaderTest)
#include "reader_test.moc"
