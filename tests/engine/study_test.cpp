#include "data/tables/npy.h"
#include "experiments/evaluation/evaluation.h"
#include "exports/saved_image.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/support.h"

using namespace jostle;
using namespace jostle::testing;

class StudyTest : public QObject {
    Q_OBJECT

    /// A linear model on 8×8 colour images.
    static std::string linearModel(const Scratch& scratch, int64_t classes,
                                   const std::map<std::string, std::string>& metadata = {}) {
        OnnxBuilder net({-1, 3, 8, 8});
        net.dense(net.node("Flatten", {"x"}), 192, classes);
        for (const auto& [key, value] : metadata)
            net.metadata(key, value);
        return net.save(scratch.path("linear.onnx"));
    }

    /// Labels random images with what the model says under `preset`, plus `offset`.
    static std::string labelledSet(const Scratch& scratch, const std::string& model,
                                   const std::string& preset, int offset) {
        Session session(openStudy({.model = model, .preprocess = preset}).classifier, {});
        std::string table = "file,label\n";
        for (uint64_t i = 0; i < 100; ++i) {
            const Image image = randomImage(8, 8, 3, i);
            const std::vector<float> logits = session.predict(image.pixels)[0];
            scratch.write(fmt::format("set/{}.png", i), image);
            table +=
                fmt::format("{}.png,{}\n", i, std::ranges::max_element(logits) - logits.begin() + offset);
        }
        scratch.write("set/labels.csv", table);
        return scratch.path("set");
    }

private Q_SLOTS:
    void theSamplesScoreAsTheyDoInPyTorch() {
        const Study study = openStudy({});
        QVERIFY(study.warnings.empty());
        QCOMPARE(study.head().classes[9], "Ankle boot");
        QCOMPARE(evaluate(study).samples, 1000U);
        VERIFY_NEAR(evaluate(study).heads[0].metrics.at("accuracy"), 0.934, 1e-9);
        VERIFY_NEAR(evaluate(openStudy({.model = "sample:fashion-robust"})).heads[0].metrics.at("accuracy"),
                    0.850, 1e-9);
    }

    void presetsFeedWhatTheyPromise() {
        const Scratch scratch;
        OnnxBuilder net({-1, 3, 2, 2});
        net.node("GlobalAveragePool", {"x"});
        const std::string model = net.save(scratch.path("means.onnx"));
        const std::vector<float> pixels{1, 0.5F, 0, 1, 0.5F, 0, 1, 0.5F, 0, 1, 0.5F, 0};
        const std::map<std::string, std::vector<float>> expected{
            {"unit", {1, 0.5F, 0}},
            {"symmetric", {1, 0, -1}},
            {"bytes", {255, 127.5F, 0}},
            {"imagenet", {0.515F / 0.229F, 0.044F / 0.224F, -0.406F / 0.225F}},
            {"caffe", {-103.939F, 10.721F, 131.32F}}};
        for (const auto& [preset, values] : expected) {
            Session session(openStudy({.model = model, .preprocess = preset}).classifier,
                            {.inputGradient = true});
            VERIFY_NEAR(relativeError(session.predict(pixels)[0], values), 0, 1e-5);
            // The first output comes from red, or for caffe from blue, and its gradient must go back there.
            std::vector<float> gradient(pixels.size());
            session.backward(0, std::vector<float>{1, 0, 0}, gradient);
            std::vector<float> moved = pixels;
            moved[preset == "caffe" ? 2 : 0] += 1;
            VERIFY_NEAR(gradient[0] + gradient[2], session.predict(moved)[0][0] - values[0], 1e-3);
            QCOMPARE(gradient[preset == "caffe" ? 0 : 2], 0.0F);
        }
        VERIFY_REFUSED(openStudy({.model = model, .mean = {123.7}}), "Did you mean 123.7/255");
        VERIFY_REFUSED(openStudy({.preprocess = "imagenet"}), "for colour models");
        VERIFY_REFUSED(openStudy({.deviation = {0}}), "above 0");
    }

    void preprocessingComesFromUserThenMetadataThenLabelsThenConvention() {
        const Scratch scratch;
        StudyRequest request{.model = linearModel(scratch, 30)};
        const auto check = [&](const char* name, bool guessed) {
            const Study study = openStudy(request);
            return study.classifier.preprocessing.name == name &&
                   hasWarning(study.warnings, "preprocessing-guessed") == guessed;
        };
        QVERIFY(check("unit", true));
        request.data = {labelledSet(scratch, request.model, "caffe", 0)};
        QVERIFY(check("caffe", true));
        linearModel(scratch, 30, {{"jostle.preprocess", "symmetric"}});
        QVERIFY(check("symmetric", false));
        request.preprocess = "bytes";
        QVERIFY(check("bytes", false));
    }

    void shiftedLabelsAreFoundAndStated() {
        for (const auto& [classes, offset] :
             {std::pair(1000, 1), std::pair(1001, -1), std::pair(1000, 0), std::pair(1001, 0)}) {
            const Scratch scratch;
            const std::string model = linearModel(scratch, classes);
            const Study study = openStudy({.model = model,
                                           .preprocess = "unit",
                                           .data = {labelledSet(scratch, model, "unit", offset)}});
            QCOMPARE(evaluate(study).heads[0].metrics.at("accuracy"), 1.0);
            QCOMPARE(hasWarning(study.warnings, "labels-shifted"), offset != 0);
            QCOMPARE(study.head().classes[static_cast<size_t>(classes) - 1000], "tench");
        }
    }

    void nearChanceAccuracyIsFlagged() {
        QVERIFY(
            hasWarning(evaluate(openStudy({.mean = {1}, .deviation = {1000}})).warnings, "chance-accuracy"));
        QVERIFY(evaluate(openStudy({})).warnings.empty());
    }

    void unlabelledAndUnreadableImagesAreAccountedFor() {
        const Scratch scratch;
        scratch.write("0-broken.png", "not a picture");
        for (uint64_t i = 1; i <= 5; ++i)
            scratch.write(fmt::format("{}.png", i), randomImage(40, 30, 3, i));
        const Evaluation evaluation = evaluate(openStudy({.data = {scratch.path()}}));
        QCOMPARE(evaluation.samples, 5U);
        QCOMPARE(evaluation.heads[0].metrics.at("accuracy"), 1.0);
        QVERIFY(hasWarning(evaluation.warnings, "unlabelled"));
        VERIFY_CONTAINS(evaluation.warnings[0].message.c_str(), "0-broken.png");
        VERIFY_REFUSED(openStudy({.data = {scratch.path("0-broken.png")}}), "0-broken.png");
    }

    void aLoneFolderThatIsNoClassHoldsNoLabels() {
        const Scratch scratch;
        const std::string image = scratch.write("set/images/b.png", randomImage(8, 8, 1, 0));
        scratch.write("set/images/a.png", randomImage(8, 8, 1, 0));
        const Study study = openStudy({.data = {scratch.path("set")}});
        QVERIFY(!study.isLabelled());
        VERIFY_REFUSED(protectSources(study, image), "being studied");
    }

    void eachHeadTakesTheColumnOfItsName() {
        const Scratch scratch;
        OnnxBuilder net({-1, 1, 8, 8});
        const auto mean = net.node("Flatten", {net.node("GlobalAveragePool", {"x"})});
        const auto bright =
            net.node("Sigmoid", {net.node("Sub", {mean, net.weight("half", {{}, {0.5F}})})}, {}, "bright");
        const auto tone = net.node("MatMul", {mean, net.weight("w", {{1, 3}, {1, 2, 3}})}, {}, "tone");
        scratch.write("dark.png", Image{8, 8, 1, std::vector<float>(64, 0.2F)});
        scratch.write("light.png", Image{8, 8, 1, std::vector<float>(64, 0.8F)});
        scratch.write("labels.csv", "file,tone,bright,other\ndark.png,2,0,1\nlight.png,,1,1\n");
        StudyRequest request{.model = net.save(scratch.path("two.onnx"), {bright, tone}),
                             .preprocess = "unit",
                             .data = {scratch.path()}};
        const Evaluation evaluation = evaluate(openStudy(request));
        QCOMPARE(evaluation.heads[0].metrics.at("accuracy"), 1.0);
        VERIFY_NEAR(evaluation.heads[0].loss, std::log(1 + std::exp(-0.3)), 1e-6);
        QCOMPARE(evaluation.heads[1].samples, 1U);
        VERIFY_NEAR(evaluation.heads[1].loss, std::log(std::exp(0.2) + std::exp(0.4) + std::exp(0.6)) - 0.6,
                    1e-6);
        request.labelColumns = {"bright=other"};
        QCOMPARE(evaluate(openStudy(request)).heads[0].metrics.at("accuracy"), 0.5);
        request.labelColumns = {"nope"};
        VERIFY_REFUSED(openStudy(request), "It has: tone, bright, other");
    }

    void arraysAreSamplesInTheModelsLayout() {
        const Scratch scratch;
        StudyRequest request{.model = linearModel(scratch, 3), .preprocess = "none"};
        const Tensor sample = randomTensor({1, 3, 8, 8}, 0, 5);
        request.data = {scratch.write("a.npy", encodeNpy(sample))};
        QCOMPARE(openStudy(request).samples.image(0).pixels[1], sample.values[64]);
        request.preprocess = "unit";
        VERIFY_REFUSED(openStudy(request), "preprocessing \"none\"");
        scratch.write("a.npy", encodeNpy(randomTensor({8, 3, 8}, 0)));
        VERIFY_REFUSED(openStudy(request), "8×3×8, but the model takes 3×8×8");
    }

    void resultsDontDependOnThreadsOrTheCache() {
        const HeadScore one = evaluate(openStudy({.offset = 100, .limit = 333, .threads = 1})).heads[0];
        const HeadScore many =
            evaluate(openStudy({.offset = 100, .limit = 333, .threads = 5, .cacheBytes = 0})).heads[0];
        QCOMPARE(one.samples, 333U);
        QVERIFY(one.metrics == many.metrics);
        VERIFY_NEAR(one.loss, many.loss, 1e-6);
    }
};

JOSTLE_SUITE(study, StudyTest)
#include "study_test.moc"
