#include "data/tables/npy.h"
#include "experiments/common/attacker.h"
#include "experiments/common/explanation.h"
#include "experiments/curve/attack_curve.h"
#include "experiments/evaluation/evaluation.h"
#include "experiments/training/training_kind.h"
#include "exports/saved_set.h"
#include "support/suite.h"
#include "support/toy_files.h"
#include "support/toy_studies.h"

#include <QTest>

#include <cmath>

using namespace jostle;
using namespace jostle::testing;

/// What a model's outputs are taken to mean.
class HeadTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const std::string first_ = scratch_.write("first.png", imageWithBright({0}));

    Study open(OnnxBuilder& net, const std::vector<std::string>& outputs = {}) const {
        return openStudy(
            {.model = net.save(scratch_.path("m.onnx"), outputs), .preprocess = "unit", .data = {first_}});
    }

    static std::vector<float> logitsOf(const Study& study) {
        return Session(study.classifier, {}).predict(study.samples.image(0).pixels)[study.headIndex];
    }

    static std::string constant(OnnxBuilder& net, float value) {
        return net.weight(fmt::format("constant {}", value), {{}, {value}});
    }

    /// Each label is on where its pixel is above 0.5. The last sample's labels are wrong in one place.
    StudyRequest multiLabelRequest(const std::string& table) const {
        OnnxBuilder net({-1, 1, 8, 8});
        net.node("Sigmoid", {pixelLogits(net, 3, 10, {-5, -5, -5})});
        for (int index = 0;
             const std::vector<int>& bright : {std::vector{0, 2}, {1}, std::vector<int>(), {0, 1, 2}})
            scratch_.write(fmt::format("multi/{}.png", index++), imageWithBright(bright));
        scratch_.write("multi/labels.csv", table);
        return {.model = net.save(scratch_.path("multi.onnx")),
                .classesFile = scratch_.write("names.txt", "cat\ndog\nsea lion\n"),
                .preprocess = "unit",
                .data = {scratch_.path("multi")}};
    }

    static constexpr const char* columnForEachLabel =
        "file,dog,cat,sea lion\n0.png,0,1,1\n1.png,1,0,0\n2.png,0,0,0\n3.png,1,1,0\n";

private Q_SLOTS:
    void stackedSoftmaxesAreAllTakenOff() {
        OnnxBuilder net({-1, 1, 8, 8});
        net.node("LogSoftmax", {net.node("Softmax", {pixelLogits(net, 2, 100)})});
        const Study study = open(net);
        VERIFY_NEAR(logitsOf(study)[0], 80, 1e-4);
        // The model's own output is the log-softmax of 1 and 0.
        VERIFY_NEAR(study.head().output(logitsOf(study))[0], -std::log1p(std::exp(-1.0)), 1e-9);
        QVERIFY(hasWarning(study.warnings, "stacked-endings"));
        VERIFY_NEAR(attackCurve(study, {{"fmn", linfNorm()}, {1}}).breaking.at(0), 0.3, 0.003);
    }

    void aSigmoidBesideItsComplementIsOneLogit() {
        OnnxBuilder net({-1, 1, 8, 8});
        const std::string share = net.node("Sigmoid", {pixelLogits(net, 1, 200, {-100})});
        net.node("Concat", {net.node("Sub", {constant(net, 1), share}), share}, {{"axis", int64_t{1}}});
        const Study study = open(net);
        VERIFY_NEAR(study.head().loss(logitsOf(study), 0), 60, 1e-3);
        const Curve curve = attackCurve(study, {{"pgd"}, {0.29, 0.31}});
        QCOMPARE(curve.points[0].value, 1.0);
        QCOMPARE(curve.points[1].value, 0.0);
    }

    void probabilitiesAreRecognisedHoweverTheyAreMade() {
        for (const float whole : {1.0F, 100.0F}) {
            OnnxBuilder net({-1, 1, 8, 8});
            const std::string shares = net.node("Sigmoid", {pixelLogits(net, 2, 10, {-5, -5})});
            const std::string sum = net.node("ReduceSum", {shares, net.integers({1})});
            net.node("Mul", {net.node("Div", {shares, sum}), constant(net, whole)});
            const Study study = open(net);
            const double expected = 1 / (1 + std::exp(-3.0));
            VERIFY_NEAR(study.head().probabilities(logitsOf(study))[0], expected, 1e-6);
            VERIFY_NEAR(study.head().output(logitsOf(study))[0], whole * expected, 1e-4);
        }
    }

    void embeddingsAndFeatureMapsAreNotTakenForScores() {
        OnnxBuilder net({-1, 1, 8, 8});
        const std::string map = net.node("Relu", {"x"}, {}, "map");
        const std::string hidden = net.node("Relu", {pixelLogits(net, 6, 1, {}, map)}, {}, "a");
        const std::string scores = net.node("Identity", {net.dense(hidden, 6, 3)}, {}, "b");
        const Study study = open(net, {map, hidden, scores});
        QCOMPARE(assumed(study, "head"), "b (evidence)");
        QCOMPARE(study.classifier.heads.size(), 2U);
        VERIFY_CONTAINS(warningText(study.warnings, "outputs-ignored"), "\"map\" (1×1×8×8)");
        QCOMPARE(goalFor(study, 0, Session(study.classifier, {}).predict(study.samples.image(0).pixels), true)
                     .aims.size(),
                 1U);
    }

    void attacksAreAsStrongWhateverTheSizeOfTheLogits() {
        const std::string folder = randomPictures(scratch_, 12);
        const auto openScaled = [&](float scale) {
            OnnxBuilder net({-1, 1, 8, 8});
            const std::string hidden = net.node("Tanh", {net.dense(net.node("Flatten", {"x"}), 64, 16)});
            net.node("MatMul", {hidden, net.weight("last", randomTensor({16, 6}, 5, 5 * scale))});
            return openStudy({.model = net.save(scratch_.path("scaled.onnx")),
                              .preprocess = "symmetric",
                              .data = {folder}});
        };
        const auto strength = [](const Study& study, AttackChoice attack) {
            if (attack.name == "square")
                attack.settings["steps"] = 200;
            const double largest = ByNorm{0.04, 0.3, 1, 8}.of(attack);
            double held = 0;
            for (const CurvePoint& point :
                 attackCurve(study, {attack, {largest / 8, largest / 4, largest / 2, largest}}).points)
                held += 12 * point.value;
            return std::lround(held);
        };
        const Study usual = openScaled(1);
        for (const AttackChoice& attack : everyAttack()) {
            if (attack.name == "autoattack")
                continue;
            const long held = strength(usual, attack);
            for (const float scale : {1e-4F, 1e3F})
                QVERIFY2(strength(openScaled(scale), attack) <= held,
                         qPrintable(QString("%1 at %2").arg(attack.title().c_str()).arg(scale)));
        }
    }

    void aMultiLabelHeadIsScoredByExactMatchAndByLabel_data() {
        QTest::addColumn<QString>("table");
        QTest::newRow("a column for each") << columnForEachLabel;
        QTest::newRow("bars") << "file,tags\n0.png,cat|sea lion\n1.png,dog\n2.png,[]\n3.png,dog|cat\n";
        QTest::newRow("Python's lists") << "file,labels\n0.png,\"['cat', 'sea "
                                           "lion']\"\n1.png,['dog']\n2.png,[]\n3.png,\"['cat', 'dog']\"\n";
        QTest::newRow("marks")
            << "file,labels\n0.png,\"[1, 0, 1]\"\n1.png,\"[0, 1, 0]\"\n2.png,[0. 0. 0.]\n3.png,1 1 0\n";
        QTest::newRow("a gap") << QString(columnForEachLabel) + "0.png,0,,1\n";
        QTest::newRow("numbers") << "file,labels\n0.png,0 2\n1.png,1\n2.png,[]\n3.png,0 1\n";
    }

    void aMultiLabelHeadIsScoredByExactMatchAndByLabel() {
        QFETCH(QString, table);
        const HeadScore score = evaluate(openStudy(multiLabelRequest(table.toStdString()))).heads[0];
        QCOMPARE(score.metrics.at("accuracy"), 0.75);
        VERIFY_NEAR(score.metrics.at("label_accuracy"), 11.0 / 12, 1e-12);
        // Every logit is 3 from 0, and one of the twelve is on the wrong side.
        VERIFY_NEAR(score.loss, std::log1p(std::exp(-3.0)) + 3.0 / 12, 1e-6);
    }

    void aMultiLabelSampleBreaksWithItsNearestLabel() {
        StudyRequest request = multiLabelRequest(columnForEachLabel);
        const Study labelled = openStudy(request);
        request.data = {scratch_.path("multi/0.png")};
        request.activation = "multi-label";
        const Study unlabelled = openStudy(request);
        QCOMPARE(unlabelled.head().answerName(logitsOf(unlabelled)), "cat + sea lion");
        for (const char* name : {"fgsm", "pgd", "apgd-ce", "apgd-t", "deepfool", "fab-t", "fmn"}) {
            const AttackCurveRequest around{{name, linfNorm()}, {0.29, 0.31}};
            const Curve curve = attackCurve(labelled, around);
            QVERIFY2(curve.points[0].value == 0.75 && curve.points[1].value == 0, name);
            const Curve own = attackCurve(unlabelled, around);
            QVERIFY2(own.points[0].value == 1 && own.points[1].value == 0, name);
        }
    }

    void theOddsAgainstASetHaveTheGradientOfFiniteDifferences() {
        const Head head = openStudy(multiLabelRequest(columnForEachLabel)).head();
        for (const std::vector<float>& logits : {std::vector{1.0F, 0.5F, -2.0F}, {800.0F, -801.0F, 802.0F}}) {
            std::vector<float> gradient(3);
            head.oddsAgainst(logits, 1, gradient);
            for (size_t index = 0; index < 3; ++index) {
                std::vector<float> above = logits;
                std::vector<float> below = logits;
                above[index] += 1.0F / 64;
                below[index] -= 1.0F / 64;
                VERIFY_NEAR(gradient[index], 32 * (head.oddsAgainst(above, 1) - head.oddsAgainst(below, 1)),
                            1e-4);
            }
        }
    }

    void aMultiLabelHeadLearnsEveryLabel() {
        const Study study = openStudy(multiLabelRequest(columnForEachLabel));
        const TrainingJob job(loadTrainingData(study, {}),
                              {.training = {{"lr", 2}, {"batch", 4}, {"epochs", 200}}});
        const std::vector<Stage> stages = runTraining(job).stages;
        const HeadResult& before = stages.front().heads[0];
        QCOMPARE(before.value("accuracy"), 0.75);
        VERIFY_NEAR(before.value("label_accuracy"), 11.0 / 12, 1e-12);
        VERIFY_NEAR(before.value("precision"), (1 + 1 + 0.5) / 3, 1e-12);
        QCOMPARE(before.value("recall"), 1.0);
        QCOMPARE(stages.back().heads[0].value("accuracy"), 1.0);
    }

    void anExportedMultiLabelSetKeepsItsLabels() {
        StudyRequest request = multiLabelRequest(columnForEachLabel);
        saveAdversarialSet(openStudy(request), {.eps = 0.1}, scratch_.path("exported"), ".png", {});
        request.data = {scratch_.path("exported")};
        VERIFY_NEAR(evaluate(openStudy(request)).heads[0].metrics.at("label_accuracy"), 11.0 / 12, 1e-12);
    }

    void marksMayBeSignsOrSmoothed() {
        StudyRequest request = multiLabelRequest(columnForEachLabel);
        request.data = {scratch_.write("x.npy", encodeNpy({{1, 64}, imageWithBright({0, 2}).pixels}))};
        for (const std::vector<float>& row : {std::vector{1.0F, -1.0F, 1.0F}, {0.95F, 0.05F, 0.95F}}) {
            request.reading.labelsFile = scratch_.write("y.npy", encodeNpy({{1, 3}, row}));
            QCOMPARE(evaluate(openStudy(request)).heads[0].metrics.at("label_accuracy"), 1.0);
        }
        scratch_.write("y.npy", encodeNpy({{1, 3}, {0.6F, 0.1F, 0.9F}}));
        VERIFY_REFUSED(openStudy(request), "clearly marks");
    }

    void theFirstOfTwoYesOrNoColumnsIsALoneSigmoidsLabel() {
        OnnxBuilder net({-1, 1, 8, 8});
        net.node("Sigmoid", {pixelLogits(net, 1, 10, {-5})});
        const std::string folder = labelledFolder(scratch_, "lone", {0, 1}, {1, 0});
        scratch_.write("lone/labels.csv", "file,sick,healthy\ni0.png,1,0\ni1.png,0,1\n");
        QCOMPARE(
            accuracyOf(openStudy(
                {.model = net.save(scratch_.path("lone.onnx")), .preprocess = "unit", .data = {folder}})),
            1.0);
    }

    void aSoftmaxRefusesSeveralClassesAtOnce() {
        StudyRequest request = multiLabelRequest(columnForEachLabel);
        OnnxBuilder net({-1, 1, 8, 8});
        net.node("Softmax", {pixelLogits(net, 3)});
        request.model = net.save(scratch_.path("softmax.onnx"));
        VERIFY_REFUSED(openStudy(request), "a softmax answers with one");
    }

    void topKCountsTheFirstK() {
        const Study study =
            openStudy({.model = pixelModel(scratch_, 4, 10, {0, 1, 2, 3}),
                       .preprocess = "unit",
                       .data = {labelledFolder(scratch_, "ranks", {0, 0, 0, 0}, {0, 3, 2, 1})}});
        const HeadScore score = evaluate(study, {}, {2, 3}).heads[0];
        QCOMPARE(score.metrics.at("top2_accuracy"), 0.5);
        QCOMPARE(score.metrics.at("top3_accuracy"), 0.75);
    }

    void gradCamLooksAtABlocksOutputUnlessALayerIsChosen() {
        OnnxBuilder net({-1, 1, 8, 8});
        const std::string stem = net.conv("x", {8, 1, 1, 1});
        const std::string mixed = net.node("Identity", {net.conv(stem, {8, 8, 1, 1})}, {}, "mixed");
        const std::string last =
            net.node("Relu", {net.node("Transpose", {mixed}, {{"perm", Shape{0, 2, 3, 1}}})});
        const std::string block = net.node(
            "Add", {stem, net.node("Transpose", {last}, {{"perm", Shape{0, 3, 1, 2}}})}, {}, "block");
        net.dense(net.node("Flatten", {net.node("Transpose", {block}, {{"perm", Shape{0, 2, 3, 1}}})}), 512,
                  2);
        const Study study = open(net);
        Explorer explorer(study);
        const Comparison comparison = explorer.compare({});
        Explainer explainer(explorer);
        constexpr auto method = ExplanationRequest::Method::GradCam;
        const Explanation usual = explainer.explain(comparison, {method});
        QCOMPARE(usual.layer, "block");
        const Explanation chosen = explainer.explain(comparison, {.method = method, .layer = stem});
        QCOMPARE(chosen.layer, stem);
        QVERIFY(chosen.original.values != usual.original.values);
        VERIFY_REFUSED(explainer.explain(comparison, {.method = method, .layer = "nowhere"}),
                       "it has: block, ");
    }

    void gradCamLooksAtTheTokensThatEnterTheLastBlock() {
        for (const char* name : {"models/onnx-vit/model.onnx", "models/transformers-vit"}) {
            const Study study = openStudy(
                {.model = fixture(name), .data = {scratch_.write("photo.png", randomImage(32, 32, 3, 1))}});
            const FeatureMap map = chooseFeatureMap(study.network().graph(), 0, {});
            QVERIFY2(map.holdsTokens, name);
            const Tensor cam = Attributor(study.classifier, 0, map, 1)
                                   .attribute(study.samples.image(0).pixels, 0, study.network().weights())
                                   .gradCam;
            QCOMPARE(cam.shape, (Shape{map.height, map.width}));
            QVERIFY2(std::ranges::max(cam.values) > 0, name);
        }
    }
};

JOSTLE_SUITE(head, HeadTest)

#include "head_test.moc"
