#include "data/tables/npy.h"
#include "experiments/curve/preprocessing_scores.h"
#include "experiments/evaluation/evaluation.h"
#include "io/files.h"
#include "model/metadata.h"
#include "project/project_format.h"
#include "study/assumptions.h"
#include "support/suite.h"
#include "support/toy_files.h"

#include <QTest>

using namespace jostle;
using namespace jostle::testing;

/// What is guessed about a model and its labels, and when a score may decide it.
class AssumptionTest : public QObject {
    Q_OBJECT

    static std::vector<int> cycle(size_t count, int first, int classes) {
        std::vector<int> values(count);
        for (size_t index = 0; index < count; ++index)
            values[index] = first + static_cast<int>(index) % classes;
        return values;
    }

    /// Its class is the brightest of its three channels, in the order that it gets them.
    static std::string colourModel(const Scratch& scratch) {
        OnnxBuilder net({-1, 3, 4, 4});
        net.node("MatMul", {net.node("Flatten", {net.node("GlobalAveragePool", {"x"})}),
                            net.weight("w", {{3, 3}, {9, 0, 0, 0, 9, 0, 0, 0, 9}})});
        return net.save(scratch.path("colours.onnx"));
    }

    /// Folder 0 has blue images and folder 2 red ones, as for a model that was trained on BGR.
    static std::string blueFirstFolders(const Scratch& scratch) {
        for (size_t index = 0; index < 30; ++index) {
            Image image{4, 4, 3, std::vector<float>(48, 0), {}, true};
            for (size_t pixel = 0; pixel < 16; ++pixel)
                image.pixels[3 * pixel + 2 - index % 3] = 1;
            scratch.write(fmt::format("bgr/{}/{}.png", index % 3, index), image);
        }
        return scratch.path("bgr");
    }

private Q_SLOTS:
    void labelsFromOneAreShiftedWhenSeveralClassesShowIt() {
        const Scratch scratch;
        const Study study =
            openStudy({.model = pixelModel(scratch, 5),
                       .preprocess = "unit",
                       .data = {labelledFolder(scratch, "set", cycle(24, 0, 4), cycle(24, 1, 4))}});
        QCOMPARE(accuracyOf(study), 1.0);
        QCOMPARE(assumed(study, "label-offset"), "-1 (evidence)");
    }

    void aSetOfOneClassIsNotRelabelledToSuitTheModel() {
        const Scratch scratch;
        StudyRequest request{.model = pixelModel(scratch, 3),
                             .preprocess = "unit",
                             .data = {labelledFolder(scratch, "set", cycle(12, 0, 1), cycle(12, 1, 1))}};
        const Study study = openStudy(request);
        QCOMPARE(accuracyOf(study), 0.0);
        QCOMPARE(assumed(study, "label-offset"), "0 (convention)");
        VERIFY_CONTAINS(warningText(study.warnings, "other-reading"), "--label-offset=-1");
        request.labelOffset = -1;
        QCOMPARE(accuracyOf(openStudy(request)), 1.0);
    }

    void theLabelsOfAnExportedSetStandAsTheyAre() {
        const Scratch scratch;
        const std::string folder = labelledFolder(scratch, "set", cycle(24, 0, 4), cycle(24, 1, 4));
        std::string table = "file,label,source,fooled,linf,l2\n";
        for (int index = 0; index < 24; ++index)
            table += fmt::format("i{}.png,{},a.png,yes,0.1,1\n", index, 1 + index % 4);
        scratch.write("set/labels.csv", table);
        const Study study =
            openStudy({.model = pixelModel(scratch, 5), .preprocess = "unit", .data = {folder}});
        QCOMPARE(accuracyOf(study), 0.0);
        QCOMPARE(listGuesses(study.assumptions), "");
    }

    void aPresetUnderWhichTheModelAlwaysSaysNoIsNotChosen() {
        // Under "unit" the detector finds every positive, and takes a fifth of the negatives for one. Under
        // "symmetric" it never fires, and so is right on nine tenths.
        const Scratch scratch;
        OnnxBuilder net({-1, 1, 8, 8});
        Tensor kernel = Tensor::filled({64, 2}, 0);
        kernel.values[3] = 10;
        net.node("Gemm",
                 {net.node("Flatten", {"x"}), net.weight("w", kernel), net.weight("b", {{2}, {0, -7}})});
        std::vector<int> shown;
        std::vector<int> labels;
        for (int index = 0; index < 200; ++index) {
            labels.push_back(index % 10 == 0 ? 1 : 0);
            shown.push_back(index % 10 < 3 ? 1 : 0);
        }
        const Study study = openStudy({.model = net.save(scratch.path("detector.onnx")),
                                       .data = {labelledFolder(scratch, "set", shown, labels)}});
        QCOMPARE(study.classifier.preprocessing.name, "unit");
        const HeadScore score = evaluate(study).heads[0];
        VERIFY_NEAR(score.metrics.at("accuracy"), 0.8, 1e-9);
        VERIFY_NEAR(score.metrics.at("balanced_accuracy"), (1 + 7.0 / 9) / 2, 1e-9);
    }

    void anAttackedSetKeepsThePresetThatItDefeats() {
        // Each image shows its class, but the small bias of a rival tips it under "unit", and not under
        // "bytes".
        const Scratch scratch;
        OnnxBuilder net({-1, 1, 8, 8});
        Tensor kernel = Tensor::filled({64, 4}, 0);
        for (size_t index = 0; index < 4; ++index)
            kernel.values[index * 4 + index] = 1;
        const std::string flat = net.node("Flatten", {"x"});
        Tensor rivals = Tensor::filled({64, 4}, 0);
        for (size_t index = 0; index < 4; ++index)
            rivals.values[index * 4 + (index + 2) % 4] = 3;
        net.node("Add", {net.node("MatMul", {flat, net.weight("w", kernel)}),
                         net.node("MatMul", {net.node("Tanh", {flat}), net.weight("r", rivals)})});
        const Study study =
            openStudy({.model = net.save(scratch.path("m.onnx")),
                       .data = {labelledFolder(scratch, "set", cycle(40, 0, 4), cycle(40, 0, 4))}});
        QCOMPARE(study.classifier.preprocessing.name, "unit");
        QCOMPARE(accuracyOf(study), 0.0);
        VERIFY_CONTAINS(warningText(study.warnings, "other-reading"), "--preprocess bytes");
    }

    void numberedFoldersAreTakenInTheOrderThatFits() {
        const Scratch scratch;
        const std::vector<int> inTextOrder{0, 1, 10, 11, 2, 3, 4, 5, 6, 7, 8, 9};
        for (int index = 0; index < 12; ++index) {
            scratch.write(fmt::format("text/{}/a.png", inTextOrder[static_cast<size_t>(index)]),
                          imageWithBright({index}));
            scratch.write(fmt::format("numeric/{}/a.png", index), imageWithBright({index}));
        }
        StudyRequest request{.model = pixelModel(scratch, 12), .preprocess = "unit"};
        for (const std::string order : {"text", "numeric"}) {
            request.data = {scratch.path(order)};
            request.folderOrder.clear();
            const Study study = openStudy(request);
            QCOMPARE(accuracyOf(study), 1.0);
            QCOMPARE(assumed(study, "class-order"), QString::fromStdString(order + " (evidence)"));
            request.folderOrder = order == "text" ? "numeric" : "text";
            QCOMPARE(accuracyOf(openStudy(request)), 2.0 / 12);
        }
    }

    void theChannelOrderCanBeStatedAndIsDoubtedWhereItIsNot() {
        const Scratch scratch;
        StudyRequest request{
            .model = colourModel(scratch), .preprocess = "unit", .data = {blueFirstFolders(scratch)}};
        const Study doubted = openStudy(request);
        QCOMPARE(accuracyOf(doubted), 1.0 / 3);
        QCOMPARE(assumed(doubted, "channel-order"), "rgb (convention)");
        VERIFY_CONTAINS(warningText(doubted.warnings, "channels-guessed"),
                        "100% of the samples tried with bgr");

        request.channels = "bgr";
        const Study stated = openStudy(request);
        QCOMPARE(accuracyOf(stated), 1.0);
        const std::string saved = scratch.write(
            "saved.onnx", encodeClassifier(stated.classifier, stated.network().weights(), false));
        QCOMPARE(accuracyOf(openStudy({.model = saved, .data = request.data})), 1.0);
    }

    void aStatedChannelOrderHoldsForUnboundedValuesToo() {
        const Scratch scratch;
        const StudyRequest request{.model = colourModel(scratch),
                                   .data = {scratch.write("x.npy", encodeNpy(randomTensor({3, 4, 4}, 1, 5)))},
                                   .channels = "bgr"};
        const Study study = openStudy(request);
        const std::string saved =
            scratch.write("saved.onnx", encodeClassifier(study.classifier, study.network().weights(), false));
        for (const Study& each : {study, openStudy({.model = saved, .data = request.data})}) {
            QVERIFY(each.classifier.preprocessing.blueFirst);
            QVERIFY(!each.classifier.preprocessing.bounded);
        }
    }

    void theConfigOfAnotherModelIsOnlyAGuess() {
        const Scratch scratch;
        scratch.write("config.json", readFile(fixture("models/timm-resnet/config.json")));
        for (const int64_t classes : {3, 7}) {
            OnnxBuilder net({-1, 3, 40, 40});
            net.dense(net.node("Flatten", {net.node("GlobalAveragePool", {"x"})}), 3, classes);
            QCOMPARE(openStudy({.model = net.save(scratch.path("m.onnx"))}).preprocessingIsGuessed(),
                     classes == 7);
        }
    }

    void aNormalisationInsideTheGraphGivesTheRange_data() {
        QTest::addColumn<float>("mean");
        QTest::addColumn<float>("deviation");
        QTest::addColumn<QString>("expected");
        QTest::newRow("ImageNet's") << 0.45F << 0.22F << "unit (file)";
        QTest::newRow("of levels") << 127.5F << 127.5F << "bytes (file)";
        QTest::newRow("Caffe's means") << 115.0F << 1.0F << "bytes (file)";
        QTest::newRow("a plain division") << 0.0F << 255.0F << "bytes (file)";
        QTest::newRow("none") << -3.0F << 2.0F << "imagenet (convention)";
    }

    void aNormalisationInsideTheGraphGivesTheRange() {
        QFETCH(float, mean);
        QFETCH(float, deviation);
        const Scratch scratch;
        OnnxBuilder net({-1, 3, 64, 64});
        const std::string centred =
            net.node("Sub", {"x", net.weight("mean", Tensor::filled({1, 3, 1, 1}, mean))});
        const std::string scaled =
            net.node("Div", {centred, net.weight("std", Tensor::filled({1, 3, 1, 1}, deviation))});
        net.dense(net.node("Flatten", {net.node("GlobalAveragePool", {scaled})}), 3, 2);
        QTEST(assumed(openStudy({.model = net.save(scratch.path("m.onnx"))}), "preprocessing"), "expected");
    }

    void imageNetsNamesAreAGuess() {
        const Scratch scratch;
        OnnxBuilder net({-1, 4});
        net.dense("x", 4, 1000);
        StudyRequest request{.model = net.save(scratch.path("m.onnx"))};
        QCOMPARE(assumed(openStudy(request), "class-names"), "imagenet (convention)");
        request.classNames = "numbers";
        QCOMPARE(openStudy(request).head().classes[1], "1");
    }

    void statingEveryGuessLeavesNoneAndChangesNoNumber() {
        const Scratch scratch;
        scratch.write("table.csv", "7,8,9,10,11\n1.5,2,3,4.5,1\n2.5,1,3,0.5,2\n0.5,1,2,0.5,1\n");
        OnnxBuilder table({-1, 4});
        table.dense("x", 4, 3);
        const std::vector<StudyRequest> requests{
            {.model = pixelModel(scratch, 5),
             .data = {labelledFolder(scratch, "set", cycle(24, 0, 4), cycle(24, 1, 4))}},
            {.model = colourModel(scratch), .data = {blueFirstFolders(scratch)}},
            {.model = table.save(scratch.path("table.onnx")), .data = {scratch.path("table.csv")}},
            {.model = "sample:fashion-two-heads", .limit = 20}};
        for (StudyRequest request : requests) {
            const Study guessed = openStudy(request);
            VERIFY_REFUSED(refuseGuesses(guessed.assumptions), "is unconfirmed");
            for (const Assumption& guess : guessesAmong(guessed.assumptions))
                stateAssumption(request, guess, guess.value);
            const Study stated = openStudy(request);
            QCOMPARE(listGuesses(stated.assumptions), "");
            QCOMPARE(evaluate(stated).heads[0].loss, evaluate(guessed).heads[0].loss);
        }
    }

    void presetsThatTieWhenCleanDifferUnderAttack() {
        const Scratch scratch;
        OnnxBuilder net({-1, 1, 8, 8});
        pixelLogits(net, 4, 10, {0, 0, 4, 4});
        const Study study =
            openStudy({.model = net.save(scratch.path("m.onnx")),
                       .data = {labelledFolder(scratch, "set", cycle(20, 0, 4), cycle(20, 0, 4))}});
        const PreprocessingScores result = scorePreprocessings(study);
        const PreprocessingScore& own = result.scores.front();
        const PreprocessingScore& bytes =
            *std::ranges::find(result.scores, "bytes", &PreprocessingScore::name);
        QCOMPARE(own.name, "unit");
        QCOMPARE(own.clean, bytes.clean);
        // The first two classes break at ε = 0.1, and the others at 0.3. In levels, the biases are too small
        // to matter.
        QVERIFY(result.eps > 0.1 && result.eps < 0.3);
        QCOMPARE(own.attacked, 0.5);
        QCOMPARE(bytes.attacked, 1.0);
    }

    void aFileHasVersionTwoOnlyIfItNeedsIt() {
        Project project;
        VERIFY_CONTAINS(encodeProject(project).c_str(), "\"version\": 1");
        project.study.reading.header = "no";
        VERIFY_CONTAINS(encodeProject(project).c_str(), "\"version\": 2");
    }

    void aModelSavedByTheFirstReleaseKeepsWhatItStates() {
        const Study study = openStudy({.model = fixture("saved-model-1/model.onnx"),
                                       .head = "side",
                                       .data = {fixture("experiment-1/toy/test/0.png")}});
        QCOMPARE(assumed(study, "preprocessing"), "custom (file)");
        QCOMPARE(study.head().classes[2], "right");
        const Prediction logits = Session(study.classifier, {}).predict(study.samples.image(0).pixels);
        VERIFY_NEAR(study.head().output(logits[1])[2], 0.0118143, 1e-6);
    }
};

JOSTLE_SUITE(assumption, AssumptionTest)

#include "assumption_test.moc"
