#include "io/files.h"
#include "study/study.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/support.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>

using namespace jostle;
using namespace jostle::testing;

/// What a model's metadata and the files beside it say about its classes and images.
class SidecarTest : public QObject {
    Q_OBJECT

    using Texts = std::map<std::string, std::string>;
    using Names = std::vector<std::string>;

    std::unique_ptr<Scratch> scratch_;

    /// Writes a model of three classes and a free size into a new folder, with these files beside it.
    std::string modelWith(const Texts& files, const Texts& metadata = {}, int64_t channels = 3) {
        scratch_ = std::make_unique<Scratch>();
        for (const auto& [name, text] : files)
            scratch_->write(name, text);
        OnnxBuilder net({-1, channels, -1, -1});
        net.dense(net.node("Flatten", {net.node("GlobalAveragePool", {"x"})}), channels, 3);
        for (const auto& [key, value] : metadata)
            net.metadata(key, value);
        return net.save(scratch_->path("model.onnx"));
    }

    Study openWith(const Texts& files, const Texts& metadata = {}) {
        return openStudy({.model = modelWith(files, metadata)});
    }

    ModelFile readWith(const Texts& files, int64_t channels = 3) {
        return readModel(modelWith(files, {}, channels), {.size = {8, 8}});
    }

    static QString warningsOf(const Warnings& warnings) {
        QString all;
        for (const Warning& warning : warnings)
            all += QString::fromStdString(warning.message);
        return all;
    }

    /// Copies a fixture, and puts `more` at the start of its config.json.
    std::string fixtureWith(const std::string& name, const std::string& more) {
        scratch_ = std::make_unique<Scratch>();
        std::filesystem::copy(fixture("models/" + name), scratch_->path(name));
        scratch_->write(name + "/config.json",
                        '{' + more + readFile(fixture("models/" + name + "/config.json")).substr(1));
        return scratch_->path(name);
    }

private Q_SLOTS:
    void labelsBesideTheModelNameItsClasses() {
        const Names names{"red fox", "7 up", "owl"};
        for (const char* text :
             {"red fox\n7 up\nowl", "0 red fox\r\n1 7 up\r\n2 owl\r\n", "1: red fox\n2: 7 up\n3: owl\n\n"}) {
            const Study study = openWith({{"labels.txt", text}});
            QCOMPARE(study.head().classes.entries(), names);
            QCOMPARE(std::ranges::count(study.network().file().dataFiles, scratch_->path("labels.txt")), 1);
        }
        QCOMPARE(openWith({{"labels.txt", "a\nb\nc"}}, {{"jostle.classes", R"(["x", "y", "z"])"}})
                     .head()
                     .classes[0],
                 "x");
        for (const char* text : {"a\nb", "a\nb\na", ""}) {
            const Study study = openWith({{"labels.txt", text}});
            QVERIFY(study.head().classes.areNumbers());
            VERIFY_CONTAINS(warningsOf(study.warnings), "labels.txt");
        }
    }

    void namesGoToTheOutputThatTheyFit() {
        for (const auto& [file, text] :
             Texts{{"labels.txt", "a\nb\nc"}, {"config.json", R"({"id2label": ["a", "b", "c"]})"}}) {
            const Scratch folder;
            folder.write(file, text);
            OnnxBuilder net({-1, 4});
            const std::string features = net.dense("x", 4, 5);
            const std::string scores = net.node("Softmax", {net.dense(features, 5, 3)}, {}, "scores");
            const ModelFile model = readModel(net.save(folder.path("model.onnx"), {features, scores}), {});
            QCOMPARE(model.metadata.at("jostle.classes"), R"({"scores":["a","b","c"]})");
        }
    }

    void teachableMachineStatesItsLabelsAndRange() {
        const std::string start =
            R"({"tmVersion": "2.4.7", "packageName": "@teachablemachine/image", "labels": )";
        const Study study = openWith({{"metadata.json", start + R"(["a", "b", "c"]})"}});
        QCOMPARE(study.head().classes[1], "b");
        QCOMPARE(study.classifier.preprocessing.name, "symmetric");
        QVERIFY(!study.preprocessingIsGuessed());
        QCOMPARE(study.network().file().metadata.at("jostle.crop"), "1");
        for (const char* end : {R"(["a", "b"]})", R"(["a", "b", )"}) {
            const Study unfit = openWith({{"metadata.json", start + end}});
            QVERIFY(unfit.preprocessingIsGuessed());
            VERIFY_CONTAINS(warningsOf(unfit.warnings), "metadata.json");
        }
        QVERIFY(readWith({{"metadata.json", R"({"keras_version": "3.0.0"})"}}).warnings.empty());
    }

    void ultralyticsStatesItsNamesRangeAndSize() {
        Texts metadata{{"author", "Ultralytics"},
                       {"task", "classify"},
                       {"imgsz", "[96, 64]"},
                       {"names", "{0: \"potter's wheel\", 1: 'a \\'b\\', \"c\": 2', 2: 'caf\\xe9'}"}};
        const Study study = openWith({}, metadata);
        QCOMPARE(study.head().classes.entries(), (Names{"potter's wheel", "a 'b', \"c\": 2", "café"}));
        QCOMPARE(study.classifier.preprocessing.name, "unit");
        QVERIFY(!study.preprocessingIsGuessed());
        QCOMPARE(study.classifier.input().shape, (Shape{3, 96, 64}));
        QCOMPARE(study.network().file().metadata.at("jostle.crop"), "1");
        metadata["names"] = "{0: 'a', 1: 'b";
        QVERIFY(hasWarning(openWith({}, metadata).warnings, "class-names-unused"));
        QVERIFY(openWith({}, {{"names", "['a', 'b', 'c']"}}).preprocessingIsGuessed());
    }

    void aConfigThatIsNotUsedIsNamed() {
        VERIFY_CONTAINS(warningsOf(readWith({{"config.json", R"({"model_type": "vit",})"}}).warnings),
                        "config.json");
        VERIFY_CONTAINS(
            warningsOf(readWith({{"config.json", R"({"id2label": {"0": "a", "1": "b"}})"}}).warnings),
            "config.json");
        QVERIFY(readWith({{"config.json", R"({"port": 80})"}}).warnings.empty());
    }

    void unknownKeysOfAConfigAreNamed() {
        for (const char* name : {"timm-resnet", "transformers-resnet", "transformers-vit"}) {
            QVERIFY(readModel(fixtureWith(name, ""), {}).warnings.empty());
            VERIFY_CONTAINS(warningsOf(readModel(fixtureWith(name, R"("logit_scale": 2,)"), {}).warnings),
                            "logit_scale");
        }
        VERIFY_REFUSED(readModel(fixtureWith("transformers-vit", R"("pruned_heads": {"0": [1]},)"), {}),
                       "pruned_heads");
        const ModelFile padded = readWith({{"config.json", R"({"model_type": "vit"})"},
                                           {"preprocessor_config.json", R"({"do_pad": true})"}});
        VERIFY_CONTAINS(warningsOf(padded.warnings), "do_pad");
    }

    void processorsHaveTheirOwnDefaults_data() {
        QTest::addColumn<QString>("settings");
        QTest::addColumn<int>("side");
        QTest::addColumn<QString>("crop");
        QTest::addColumn<bool>("squashes");
        QTest::addColumn<QString>("filter");
        QTest::newRow("ViT") << "" << 224 << "none" << false << "bilinear";
        QTest::newRow("DeiT") << "" << 224 << "0.875" << true << "bicubic";
        QTest::newRow("Beit") << R"(, "do_center_crop": false)" << 256 << "none" << false << "bicubic";
        QTest::newRow("MobileNetV2") << "" << 224 << "0.875" << false << "bilinear";
        QTest::newRow("ConvNext") << R"(, "size": 224, "resample": 3)" << 224 << "0.875" << false
                                  << "bicubic";
        QTest::newRow("Bit") << "" << 224 << "1" << false << "bicubic";
        QTest::newRow("Levit") << "" << 224 << "0.875" << false << "bicubic";
        QTest::newRow("PoolFormer") << R"(, "crop_pct": 0.5)" << 224 << "0.5" << false << "bicubic";
    }

    void processorsHaveTheirOwnDefaults() {
        QFETCH(QString, settings);
        QFETCH(int, side);
        QFETCH(QString, crop);
        QFETCH(bool, squashes);
        QFETCH(QString, filter);
        const std::string processor = fmt::format(R"({{"image_processor_type": "{}ImageProcessor"{}}})",
                                                  QTest::currentDataTag(), settings.toStdString());
        const ModelFile model = readWith(
            {{"config.json", R"({"model_type": "other"})"}, {"preprocessor_config.json", processor}});
        QCOMPARE(model.graph.inputShape[2], side);
        QCOMPARE(model.metadata.at("jostle.crop"), crop.toStdString());
        QCOMPARE(model.metadata.contains("jostle.squash"), squashes);
        QCOMPARE(model.metadata.at("jostle.interpolation"), filter.toStdString());
        QCOMPARE(warningsOf(model.warnings), "");
    }

    void timmStatesItsChannelsCropAndFilter() {
        const auto readTimm = [&](const std::string& settings) {
            return readWith({{"config.json",
                              R"({"model_args": {"in_chans": 1}, "pretrained_cfg": {"input_size": [3, 8, 8],)"
                              R"("mean": [0.25, 0.5, 0.75], "std": [1, 1, 4],)" +
                                  settings + "}}"}},
                            1);
        };
        const ModelFile squashed = readTimm(R"("crop_mode": "squash", "crop_pct": 0.9)");
        QCOMPARE(squashed.metadata.at("jostle.mean"), "0.5");
        QCOMPARE(squashed.metadata.at("jostle.std"), "2");
        QCOMPARE(squashed.metadata.at("jostle.crop"), "0.9");
        QVERIFY(squashed.metadata.contains("jostle.squash"));
        QCOMPARE(squashed.metadata.at("jostle.interpolation"), "bicubic");
        QCOMPARE(readTimm(R"("crop_mode": "squash", "crop_pct": 1)").metadata.at("jostle.crop"), "none");
        VERIFY_CONTAINS(warningsOf(readTimm(R"("crop_pct": Infinity)").warnings),
                        "larger than the resized image");
        VERIFY_CONTAINS(warningsOf(readTimm(R"("crop_mode": "border")").warnings), "\"border\"");
        VERIFY_CONTAINS(warningsOf(readTimm(R"("interpolation": "lanczos")").warnings), "\"lanczos\"");

        const std::string folder = fixtureWith("timm-resnet", "");
        writeFile(folder + "/config.json", R"({"architecture": "resnet18d", "model_args": {"in_chans": 6}})");
        VERIFY_REFUSED(readModel(folder, {}), "takes 3 channels, but config.json states 6");
    }
};

JOSTLE_SUITE(sidecar, SidecarTest)
#include "sidecar_test.moc"
