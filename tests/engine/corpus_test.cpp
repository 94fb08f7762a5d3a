#include "core/threads.h"
#include "corruptions/corruption.h"
#include "data/tables/npy.h"
#include "experiments/certify/certificates.h"
#include "experiments/common/curve.h"
#include "experiments/common/scales.h"
#include "experiments/curve/attack_curve.h"
#include "experiments/evaluation/evaluation.h"
#include "experiments/noise/noise_curve.h"
#include "experiments/training/presets.h"
#include "experiments/training/training_run.h"
#include "experiments/worst_bits/worst_bits.h"
#include "exports/saved_image.h"
#include "exports/saved_model.h"
#include "io/files.h"
#include "study/on_hardware.h"
#include "support/graph_checks.h"
#include "support/image_distance.h"
#include "support/suite.h"
#include "support/support.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

using namespace jostle;
using namespace jostle::testing;

namespace {

std::string corpus(const QString& name) {
    return (qEnvironmentVariable("JOSTLE_CORPUS") + '/' + name).toStdString();
}

std::vector<double> numbers(const QJsonValue& list) {
    std::vector<double> values;
    for (const auto& value : list.toArray())
        values.push_back(value.toDouble());
    return values;
}

QJsonValue expected(const QString& model) {
    return QJsonDocument::fromJson(QByteArray::fromStdString(readFile(corpus("expected.json"))))
        .object()
        .value("onnx/" + model);
}

Study studyOf(const QString& model, size_t limit) {
    if (model.startsWith("imagenet"))
        return openStudy(
            {.model = corpus("onnx/" + model), .preprocess = "symmetric", .data = {corpus("sets/photos")}});
    return openStudy({.model = corpus("onnx/" + model),
                      .mean = {0.1307},
                      .deviation = {0.3081},
                      .data = {corpus("sets/mnist")},
                      .limit = limit});
}

QJsonValue referenceOf(const QString& subject) {
    return QJsonDocument::fromJson(QByteArray::fromStdString(readFile(corpus("reference.json"))))[subject];
}

QJsonValue expectedOfSparseAttacks(const QString& model) {
    return referenceOf("attacks")["onnx/" + model];
}

bool isRightOn(Session& session, const Study& study, size_t sample, const Image& image) {
    const int predicted = study.head().predictedClass(session.predict(image.pixels)[0]);
    return predicted == static_cast<int>(*study.samples.label(0, sample));
}

TrainingRun federateFaces(const QString& model, const SettingValues& training, double rounds) {
    const Partition byClient = Partition::parse("column:client");
    const TrainingSources sources = trainingSources(
        {.model = corpus("two-heads/" + model), .preprocess = "unit", .data = {corpus("two-heads")}}, "",
        byClient);
    return runTraining(TrainingJob(loadTrainingData(openStudy(sources.training), sources.test),
                                   {.training = training,
                                    .federated = true,
                                    .partition = byClient,
                                    .federation = {{"rounds", rounds}}}));
}

} // namespace

/// Public models and images, against the values that other tools give for them.
class CorpusTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void rulesAndActivationBitsMatchPyTorch() {
        const QJsonValue reference =
            QJsonDocument::fromJson(QByteArray::fromStdString(readFile(corpus("reference.json"))))
                .object()
                .value("weights");
        const Study study = studyOf("mnist_convsmall_standard.onnx", 2000);
        const auto accuracyOn = [&](const Hardware& hardware) {
            return evaluate(onHardware(study, hardware)).heads[0].metrics.at("accuracy");
        };
        VERIFY_NEAR(accuracyOn({{"0.0.weight=quantize:2", "4.0.weight=prune:0.9"}}),
                    reference["rules"].toDouble(), 2.01 / 2000);
        for (const int bits : {4, 3, 2, 1})
            VERIFY_NEAR(accuracyOn({.activationBits = bits}),
                        reference["activation_bits"][QString::number(bits)].toDouble(), 0.005);
    }

    void outputsMatchTheirLibraries_data() {
        QTest::addColumn<QString>("model");
        for (const QString format : {"onnx/", "keras/", "tfjs/", "tensorflow/"})
            for (const QString& model :
                 QDir(corpus("outputs/" + format).c_str()).entryList(QDir::Dirs | QDir::NoDotAndDotDot))
                QTest::newRow(qPrintable(format + model)) << format + model;
    }

    void outputsMatchTheirLibraries() {
        QFETCH(QString, model);
        const Study study = openStudy({.model = corpus(model),
                                       .preprocess = "none",
                                       .data = {corpus("outputs/" + model + "/input.npy")}});
        const std::vector<float> pixels = study.samples.image(0).pixels;
        const std::vector<double> output =
            study.head().output(Session(study.classifier, {.threads = 2}).predict(pixels)[0]);
        const Tensor reference = readNpy(corpus("outputs/" + model + "/output_0.npy")).tensor;
        VERIFY_NEAR(relativeError(std::vector<float>(output.begin(), output.end()), reference.values), 0,
                    model.contains("fp16") ? 2e-3 : 1e-4);
        QCOMPARE(checkStacking(study.network().file(), pixels), QString());
        QCOMPARE(checkRoundTrip(study.network().stored(),
                                toModelLayout(study.samples.image(0), study.classifier.input()).values),
                 QString());
    }

    void modelsThatNeedCare() {
        VERIFY_REFUSED(openStudy({.model = corpus("onnx/tabular_lightgbm_trees.onnx")}), "no gradient");
        VERIFY_REFUSED(openStudy({.model = corpus("onnx/multiout_ultraface_detector.onnx")}),
                       "not a classifier");
        VERIFY_REFUSED(openStudy({.model = corpus("keras/mnist_lenet5_weights_only.h5")}), "no architecture");
        const Study quantised = openStudy({.model = corpus("onnx/mnist_int8_connxr.onnx"),
                                           .preprocess = "unit",
                                           .data = {corpus("sets/mnist")},
                                           .limit = 100});
        const Curve curve = attackCurve(quantised, {{"pgd"}, {0, 0.3}});
        QVERIFY(curve.points[0].value > 0.9 && curve.points[1].value < 0.05);
        QCOMPARE(openStudy({.model = corpus("onnx/tabular_hand_keypoints.onnx")}).head().classCount(), 3U);
        const Study faces =
            openStudy({.model = corpus("two-heads/faces.onnx"), .data = {corpus("two-heads/test")}});
        QVERIFY(faces.samples.isLabelled(0) && faces.samples.isLabelled(1) &&
                faces.head().kind == Head::Kind::Sigmoid);
    }

    void theThreeMobileNetsGiveOneCurve() {
        const std::vector<double> eps = numbers(expected("imagenet_mobilenet_v1_025.onnx")["linf"]["eps"]);
        const Study onnx = studyOf("imagenet_mobilenet_v1_025.onnx", 0);
        const Curve reference = attackCurve(onnx, {{}, eps});
        for (const char* model : {"keras/imagenet_mobilenet_v1_025.h5", "tfjs/imagenet_mobilenet_v1_025"}) {
            StudyRequest request = onnx.request;
            request.model = corpus(model);
            QVERIFY(std::ranges::equal(attackCurve(openStudy(request), {{}, eps}).points, reference.points,
                                       {}, &CurvePoint::value, &CurvePoint::value));
        }
    }

    void theCensusCheckpointFallsAsInTensorFlow() {
        const Study census =
            openStudy({.model = corpus("tensorflow/ckpt_census_mlp"), .data = {corpus("sets/census.csv")}});
        const Curve curve = noiseCurve(census, {{"shift", {}, {"linear/kernel:0"}}, {0, 0.05, 50}});
        for (size_t point = 0; const double accuracy : {0.8815, 0.8704, 0.2408})
            VERIFY_NEAR(curve.points[point++].value, accuracy, 5e-5);
    }

    void corruptionsMatchImagecorruptions() {
        const Study study = studyOf("imagenet_mobilenet_v1_025.onnx", 0);
        const size_t count = study.samples.size();
        const QJsonObject references = referenceOf("corruptions").toObject();
        QCOMPARE(references.size(), 15);
        std::vector<std::pair<QString, int>> cells;
        for (const QString& name : references.keys())
            if (name != "frost")
                cells.insert(cells.end(), {{name, 1}, {name, 5}});
        std::vector<double> right(cells.size());
        std::vector<double> change(cells.size());
        forEachUnit(cells.size(), availableCores(), [&](size_t cell, size_t) {
            Session session(study.classifier, {.threads = 1});
            const Corruption& corruption = corruptionNamed(cells[cell].first.toStdString());
            for (size_t sample = 0; sample < count; ++sample) {
                const Image clean = study.samples.image(sample);
                const Image image = corrupt(clean, corruption, cells[cell].second, RandomKey(sample));
                right[cell] += isRightOn(session, study, sample, image) ? 1 : 0;
                change[cell] += levelsApart(clean, image) / static_cast<double>(count);
            }
        });
        for (size_t cell = 0; const auto& [name, severity] : cells) {
            const QJsonValue reference = references[name][QString::number(severity)];
            const double theirs = reference["right"].toDouble();
            // Two independent counts of rare events differ with a variance of their sum.
            const double allowed =
                references[name]["random"].toBool() ? 2 * std::sqrt(right[cell] + theirs) : 3;
            QVERIFY2(std::abs(right[cell] - theirs) <= allowed, qPrintable(name));
            QVERIFY2(std::abs(change[cell] / reference["mean_abs_change"].toDouble() - 1) <= 0.05,
                     qPrintable(name));
            ++cell;
        }
    }

    void theWorstRotationMatchesPyTorch() {
        const Corruption& rotate = corruptionNamed("rotate");
        for (const QString model : {"mnist_convsmall_standard.onnx", "mnist_convsmall_pgd.onnx"}) {
            const Study study = studyOf(model, 100);
            Session session(study.classifier, {.threads = 1});
            int right = 0;
            for (size_t sample = 0; sample < study.samples.size(); ++sample) {
                const Image clean = study.samples.image(sample);
                bool holds = true;
                for (size_t point = 0; holds && point < rotate.gridPoints; ++point)
                    holds = isRightOn(session, study, sample, corruptAt(clean, rotate, 30, point));
                right += holds ? 1 : 0;
            }
            VERIFY_NEAR(right,
                        referenceOf("attacks")["onnx/" + model]["right_at_every_rotation_to_30"].toDouble(),
                        2);
        }
    }

    void theWorstBitsAreAsFewAsInPyTorch() {
        const QJsonValue reference = referenceOf("weights")["bit_search"];
        const WorstBits result =
            worstBits(studyOf("mnist_convsmall_standard.onnx", 2000), {.until = 0.2, .trials = 0});
        VERIFY_NEAR(result.curve.points.front().value, reference["int8_clean"].toDouble(), 1e-9);
        QVERIFY(result.reaches(0.2));
        QCOMPARE_LE(std::ssize(result.flips), reference["flips_to_20%"].toInt());
        QCOMPARE_LE(result.curve.points.at(reference["flips_to_50%"].toInt()).value, 0.5);
    }

    /// This needs no public files, but is too slow for the suites that always run.
    void thePresetHardensTheSample() {
        const TrainingSources sources = trainingSources({}, "", {});
        const auto data = loadTrainingData(openStudy(sources.training), sources.test);
        const auto preset = std::ranges::find(trainingPresets(), "noisy", &TrainingPreset::name);
        const TrainingJob job(data, preset->appliedTo({}, TrainingStart::of(data->study)));
        const Scratch scratch;
        saveTrained(job, runTraining(job).weights, scratch.path("hardened.onnx"));

        const NoiseCurveRequest request{.levels = {0.6}};
        const Curve before = noiseCurve(openStudy({}), request);
        const Curve after =
            noiseCurve(openStudy({.model = scratch.path("hardened.onnx"), .data = {sources.test}}), request);
        QCOMPARE_GE(before.clean - before.points[0].value, 0.2);
        QCOMPARE_GE(after.points[0].value - before.points[0].value, 0.1);
        QCOMPARE_LE(before.clean - after.clean, 0.02);
    }

    void boundsAreAsTightAsAutoLirpas_data() {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("region");
        for (const auto& [model, region] :
             {std::pair("pgd", "linf_0.1"), std::pair("pgd", "l2_0.5"), std::pair("standard", "linf_0.12"),
              std::pair("diffai", "linf_0.1")})
            QTest::addRow("%s %s", model, region)
                << QString("mnist_convsmall_%1.onnx").arg(model) << QString(region);
    }

    void boundsAreAsTightAsAutoLirpas() {
        QFETCH(QString, model);
        QFETCH(QString, region);
        const Study study = studyOf(model, 100);
        const QJsonValue reference = referenceOf("certificates")["onnx/" + model][region];
        const double eps = region.section('_', 1).toDouble();
        using enum ProofChoice::Method;
        for (const auto& [key, method] :
             {std::pair("ibp", Ibp), std::pair("crown", Crown), std::pair("alpha", Alpha)}) {
            if (reference[key].isUndefined())
                continue;
            const Certificates certificates =
                certify(study, {normNamed(region.section('_', 0, 0).toStdString()), {eps}, {method}});
            QCOMPARE_GE(std::lround(100 * certificates.proven.points[0].value), reference[key].toInt() - 1);
            for (const double broken : numbers(reference["broken"]))
                QVERIFY(certificates.decisionOn(static_cast<size_t>(broken), eps) != Decision::Certified);
            for (size_t image = 0; const double margin : numbers(reference["crown_margins"]))
                QVERIFY(method == Ibp || certificates.margins[image++] >= margin - 0.02);
        }
    }

    void curvesMatchFoolbox_data() {
        QTest::addColumn<QString>("model");
        for (const char* model :
             {"imagenet_mobilenet_v1_025.onnx", "mnist_convsmall_standard.onnx", "mnist_convsmall_pgd.onnx"})
            QTest::newRow(model) << QString(model);
    }

    void curvesMatchFoolbox() {
        QFETCH(QString, model);
        const Study study = studyOf(model, 500);
        constexpr double onePoint = 0.01 + 1e-9;
        for (const auto& [norm, attack] :
             {std::pair("linf", "fgsm"), std::pair("linf", "pgd"), std::pair("l2", "pgd")}) {
            const QJsonValue reference = expected(model)[norm];
            if (reference.isUndefined())
                continue;
            const Curve curve = attackCurve(study, {{attack, normNamed(norm)}, numbers(reference["eps"])});
            const std::vector<double> accuracies = numbers(reference[attack]);
            QVERIFY(!accuracies.empty());
            for (size_t i = 0; i < accuracies.size(); ++i) {
                // PGD may be stronger than Foolbox's, but not weaker.
                const double value = curve.points.at(i).value;
                VERIFY_NEAR(attack == std::string("pgd") ? std::max(value, accuracies[i]) : value,
                            accuracies[i], onePoint);
            }
        }
    }

    void autoAttackMatchesTheReference() {
        const QJsonValue reference = expected("mnist_convsmall_pgd.onnx")["autoattack"];
        const Curve curve = attackCurve(studyOf("mnist_convsmall_pgd.onnx", 500),
                                        {{"autoattack"}, {reference["eps"].toDouble()}});
        VERIFY_NEAR(curve.points[0].value, reference["accuracy"].toDouble(), 0.01 + 1e-9);
    }

    void minimumNormAttacksGetAsNearAsFoolbox() {
        for (const char* model : {"mnist_convsmall_standard.onnx", "mnist_convsmall_pgd.onnx"}) {
            for (const char* attack : {"deepfool", "cw", "fmn"}) {
                const double median =
                    medianBreakingEps(attackCurve(studyOf(model, 500), {{attack, l2Norm()}, {0}})).value();
                QVERIFY2(median <= 1.03 * expected(model)["median_l2"][attack].toDouble(),
                         qPrintable(QString("%1 on %2: %3").arg(attack, model).arg(median)));
            }
        }
    }

    void sigmaZeroAndPdpgdMatchAdversarialLibrary() {
        for (const char* model : {"mnist_convsmall_standard.onnx", "mnist_convsmall_pgd.onnx"}) {
            const QJsonValue reference = expectedOfSparseAttacks(model);
            const Study study = studyOf(model, 100);
            const auto medianUnder = [&](const AttackChoice& attack) {
                return medianBreakingEps(attackCurve(study, {attack, {0}})).value();
            };
            VERIFY_NEAR(medianUnder({"sigma-zero", l0Norm()}), reference["median_l0"].toDouble(), 1);
            VERIFY_NEAR(medianUnder({"pdpgd", l1Norm()}) / reference["median_l1"].toDouble(), 1, 0.03);
        }
    }

    void autoAttackInL1IsAsStrongAsTheReference() {
        const char* model = "mnist_convsmall_standard.onnx";
        const double left =
            attackCurve(studyOf(model, 100), {{"autoattack", l1Norm()}, {10}}).points[0].value;
        const int reference = expectedOfSparseAttacks(model)["right_under_apgd_l1_at_10"].toInt();
        QVERIFY2(std::lround(100 * left) <= reference + 2, qPrintable(QString::number(left)));
    }

    void exportedPhotosStayAdversarial() {
        const Scratch scratch;
        const Study photos = studyOf("imagenet_mobilenet_v1_025.onnx", 0);
        StudyRequest request = photos.request;
        const auto open = [&](const std::string& path) {
            request.data = {path};
            return openStudy(request, {}, &photos);
        };
        int tried = 0;
        int jpegsThatHold = 0;
        for (size_t sample = 0; tried < 50; ++sample) {
            Image photo = photos.samples.source(sample);
            if (sample % 3 == 0)
                photo = fitImage(photo, {{}, 400, 520, 3}, {});
            if (sample % 4 == 0)
                photo.alpha = randomImage(photo.height, photo.width, 1, sample).pixels;
            const Study study = open(scratch.write("source.png", photo));
            const int label = static_cast<int>(photos.samples.label(0, sample).value());
            Explorer explorer(study);
            if (explorer.compare({.label = label}).success)
                continue;
            ++tried;
            const Comparison comparison =
                explorer.compare({.label = label, .attack = {"pgd"}, .eps = 4.0 / 255});
            const auto holds = [&](const std::string& name) {
                saveAdversarial(explorer, comparison, scratch.path(name), {true, 90, false});
                const Study fresh = open(scratch.path(name));
                return Explorer(fresh).compare({.label = label}).success;
            };
            QVERIFY(holds("out.png") && readImage(scratch.path("out.png")).alpha == photo.alpha);
            QVERIFY(distanceBetween(readImage(scratch.path("out.png")).pixels, photo.pixels).linf <=
                    4.0 / 255 + 1e-6);
            jpegsThatHold += holds("out.jpg") ? 1 : 0;
        }
        qInfo("%d of 50 JPEGs hold", jpegsThatHold);
        QVERIFY(jpegsThatHold >= 45);
    }

    void gaussianNoiseMatchesPyTorch() {
        const QJsonValue reference = expected("mnist_convsmall_standard.onnx")["noise"]["gaussian"];
        constexpr size_t trials = 40;
        const Curve curve = noiseCurve(studyOf("mnist_convsmall_standard.onnx", 2000),
                                       {{}, numbers(reference["level"]), trials});
        QCOMPARE(curve.points.size(), 5U);
        for (size_t i = 0; i < curve.points.size(); ++i)
            VERIFY_NEAR(curve.points[i].value, numbers(reference["mean"])[i],
                        3 * numbers(reference["std"])[i] * std::sqrt(1.0 / trials + 1.0 / 200));
    }

    void pruningAndQuantisingMatchPyTorch() {
        const Study study = studyOf("mnist_convsmall_standard.onnx", 2000);
        for (const char* noise : {"prune", "quantize"}) {
            const QJsonObject reference =
                expected("mnist_convsmall_standard.onnx")["noise"][noise].toObject();
            QCOMPARE(reference.size(), 3);
            for (const QString& level : reference.keys())
                VERIFY_NEAR(noiseCurve(study, {{noise}, {level.toDouble()}}).points[0].value,
                            reference[level].toDouble(), 2.0 / 2000 + 1e-9);
        }
    }

    void tablesNeedNoFlags() {
        const Study iris =
            openStudy({.model = corpus("onnx/tabular_iris.onnx"), .data = {corpus("sets/iris.csv")}});
        QCOMPARE(evaluate(iris).heads[0].metrics.at("accuracy"),
                 expected("tabular_iris.onnx")["accuracy"].toDouble());
        const Study digits = studyOf("mnist_convsmall_standard.onnx", 100);
        StudyRequest request = digits.request;
        request.data = {corpus("sets/mnist_test_first100.csv")};
        QCOMPARE(evaluate(openStudy(request)).heads[0].loss, evaluate(digits).heads[0].loss);
    }

    void guessesAndScalesSuitTheModels() {
        const Study mobileNet = openStudy(
            {.model = corpus("onnx/imagenet_mobilenet_v1_025.onnx"), .data = {corpus("sets/photos")}});
        QCOMPARE(mobileNet.classifier.preprocessing.name, "symmetric");
        QVERIFY(hasWarning(mobileNet.warnings, "preprocessing-guessed") &&
                !hasWarning(mobileNet.warnings, "labels-shifted"));
        QVERIFY(suggestEpsScales(mobileNet).of(linfNorm()).smallest() <= 5e-5 &&
                suggestEpsScales(mobileNet).of(linfNorm()).largest() >= 64.0 / 255);
        QVERIFY(suggestNoiseScale(mobileNet, {}).smallest() <= 0.005 &&
                suggestNoiseScale(mobileNet, {}).largest() >= 0.05);
        const Study digits = studyOf("mnist_convsmall_standard.onnx", 500);
        QVERIFY(suggestEpsScales(digits).of(linfNorm()).largest() >= 0.3 &&
                suggestNoiseScale(digits, {}).largest() >= 2);
    }

    void everyFormOfOnePhotoReadsAlike() {
        const auto small = [](const char* name) {
            return fitImage(readImage(corpus(QString("image-forms/misc/") + name)), {{}, 4, 4, 3}, {}).pixels;
        };
        for (const char* name : {"hopper.jpg", "hopper.webp", "hopper_orientation_6.webp", "hopper.bmp",
                                 "hopper.gif", "hopper.ppm", "hopper.tif", "hopper_lzw.tif"})
            QVERIFY2(relativeError(small(name), small("hopper.png")) < 0.05, name);
    }

    void fedAvgOfTwoHeadsFollowsKeras() {
        const QJsonArray rounds = QJsonDocument::fromJson(QByteArray::fromStdString(
            readFile(corpus("two-heads/fedavg.json"))))["rounds"]
                                      .toArray();
        QVERIFY(rounds.size() > 3);
        for (const char* model : {"faces.onnx", "faces.keras"}) {
            const TrainingRun run = federateFaces(model, {{"lr", 0.1}, {"epochs", 2}, {"batch", 0}},
                                                  static_cast<double>(rounds.size() - 1));
            for (int round = 0; round < rounds.size(); ++round) {
                for (size_t head = 0; const char* name : {"eye_output", "mouth_output"}) {
                    const HeadResult& result = run.stages.at(round).heads[head++];
                    VERIFY_NEAR(result.value("loss"), rounds[round]["heads"][name]["loss"].toDouble(), 2e-4);
                    VERIFY_NEAR(result.value("accuracy"), rounds[round]["heads"][name]["accuracy"].toDouble(),
                                1e-4);
                }
            }
        }
    }

    void bothHeadsOfTheFacesLearn() {
        QVERIFY(std::ranges::any_of(
            federateFaces("faces.onnx", {{"lr", 0.05}, {"epochs", 2}, {"batch", 8}}, 40).stages,
            [](const Stage& stage) {
                return stage.heads[0].value("accuracy") > 0.95 && stage.heads[1].value("accuracy") > 0.95;
            }));
    }

    void rotatedPhotosStandUpright() {
        const auto small = [](int orientation) {
            return fitImage(readImage(corpus(QString("image-forms/exif/Landscape_%1.jpg").arg(orientation))),
                            {{}, 4, 6, 3}, {})
                .pixels;
        };
        for (const int orientation : {3, 6, 8})
            VERIFY_NEAR(relativeError(small(orientation), small(1)), 0, 0.05);
    }
};

static const SuiteEntry corpusEntry("corpus", [](int count, char** arguments) {
    if (qEnvironmentVariableIsEmpty("JOSTLE_CORPUS")) {
        std::puts("Skipped: set JOSTLE_CORPUS to the folder of public models and reference values.");
        return 77;
    }
    return runSuite<CorpusTest>(count, arguments);
});

#include "corpus_test.moc"
