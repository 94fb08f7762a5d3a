#include "core/random.h"
#include "experiments/common/attacker.h"
#include "project/project_format.h"
#include "results/paired_difference.h"
#include "results/run_names.h"
#include "results/run_plan.h"
#include "support/suite.h"
#include "support/support.h"

using namespace jostle;
using namespace jostle::testing;

class ResultsTest : public QObject {
    Q_OBJECT

    const StudyRequest plain_{.limit = 60, .threads = 2};
    const StudyRequest robust_{.model = "sample:fashion-robust", .limit = 60, .threads = 2};
    StudyCache studies_{[](const StudyRequest& request, const Control&) { return openStudy(request); }};

    std::vector<Experiment> planned(const std::vector<StudyRequest>& models, const std::vector<AnyRun>& runs,
                                    bool transfers = false) {
        RunPlan plan{.runsFor = [runs](const Study&) { return runs; }, .transfers = transfers};
        for (const StudyRequest& model : models)
            plan.models.push_back({.study = model});
        return plannedRuns(plan, studies_, {}, {});
    }

    std::vector<Experiment> computed(std::vector<Experiment> runs) {
        for (Experiment& run : runs) {
            const auto study = studies_.open(run.study, {});
            run.prepare(*study, {});
            run = run.computed(*study, {}).lightened();
        }
        return runs;
    }

    static bool isRight(const Study& study, size_t sample, const Image& image) {
        const Prediction prediction = Session(study.classifier, {}).predict(image.pixels);
        return study.head().predictedClass(prediction[study.headIndex]) ==
               static_cast<int>(study.samples.label(study.headIndex, sample).value());
    }

    static QStringList namesOf(const std::vector<StudyRequest>& models) {
        QStringList names;
        for (const std::string& name : modelNames(models))
            names << QString::fromStdString(name);
        return names;
    }

private Q_SLOTS:
    void thePairedIntervalIsBonettAndPrices() {
        // With 1 and 7 discordant pairs among 21, their formula gives −6/23 ± 1.96 √((10/23 − (6/23)²) / 23).
        std::vector<double> differences(21, 0);
        differences[0] = 1;
        std::fill_n(differences.begin() + 1, 7, -1);
        VERIFY_NEAR(pairedInterval(differences).low, -0.508, 5e-4);
        VERIFY_NEAR(pairedInterval(differences).high, -0.013, 5e-4);
    }

    void thePairedIntervalCoversTheTruth_data() {
        QTest::addColumn<double>("firstAlone");
        QTest::addColumn<double>("secondAlone");
        QTest::addRow("rare") << 0.02 << 0.005;
        QTest::addRow("one-sided") << 0.3 << 0.0;
        QTest::addRow("even") << 0.2 << 0.2;
    }

    void thePairedIntervalCoversTheTruth() {
        QFETCH(double, firstAlone);
        QFETCH(double, secondAlone);
        constexpr uint64_t sets = 2000;
        size_t covering = 0;
        for (uint64_t set = 0; set < sets; ++set) {
            std::vector<double> differences(100, 0);
            for (size_t sample = 0; sample < differences.size(); ++sample) {
                const double draw = RandomKey(set).uniform(sample);
                if (draw < firstAlone + secondAlone)
                    differences[sample] = draw < firstAlone ? 1 : -1;
            }
            const Interval interval = pairedInterval(differences);
            covering +=
                interval.low <= firstAlone - secondAlone && firstAlone - secondAlone <= interval.high ? 1 : 0;
        }
        QVERIFY2(covering >= 1870, qPrintable(QString::number(covering)));
    }

    void aPairedDifferenceIsThatOfTheTwoCurves_data() {
        QTest::addColumn<int>("variant");
        QTest::addRow("one step, which may fail at a larger ε") << 0;
        QTest::addRow("iterative") << 1;
        QTest::addRow("targeted") << 2;
        QTest::addRow("random noise") << 3;
        QTest::addRow("rounding") << 4;
    }

    void aPairedDifferenceIsThatOfTheTwoCurves() {
        QFETCH(int, variant);
        const std::vector<AnyRun> variants{
            Run<CurveKind>{{{"fgsm"}, {0, 0.05, 0.3, 0.6, 1}}}, Run<CurveKind>{{{"pgd"}, {0, 0.03, 0.1}}},
            Run<CurveKind>{{.attack = {"fgsm"}, .eps = {0, 0.1, 0.5}, .target = 8}},
            Run<NoiseKind>{{{"gaussian"}, {0, 0.5, 1}, 3}}, Run<NoiseKind>{{{"quantize"}, {0, 2}}}};
        std::vector<Experiment> runs =
            computed(planned({plain_, robust_}, {variants[static_cast<size_t>(variant)]}));
        // What a file keeps is enough to pair them.
        runs = decodeProject(encodeProject({.experiments = runs})).first.experiments;
        const auto curveOf = [](const Experiment& run) {
            return run.as<CurveKind>() != nullptr ? *run.as<CurveKind>()->result
                                                  : *run.as<NoiseKind>()->result;
        };
        const Curve first = curveOf(runs[0]);
        const std::vector<PairedDifference> differences = pairedDifferences(runs[0], runs[1]);
        QCOMPARE(differences.size(), first.points.size());
        for (size_t point = 0; point < differences.size(); ++point) {
            const PairedDifference& each = differences[point];
            VERIFY_NEAR(each.difference(), first.points[point].value - curveOf(runs[1]).points[point].value,
                        1e-6);
            QVERIFY(each.interval.low < each.difference());
            QVERIFY(each.interval.high > each.difference());
            QCOMPARE(each.samples, first.samples);
        }
    }

    void runsOnOtherSamplesAreNotPaired() {
        StudyRequest later = plain_;
        later.offset = 60;
        const std::vector<AnyRun> fgsm{Run<CurveKind>{{{"fgsm"}, {0, 0.1}}}};
        const Experiment first = computed(planned({plain_}, fgsm)).front();
        VERIFY_REFUSED(pairedDifferences(first, computed(planned({later}, fgsm)).front()), "same samples");
        VERIFY_REFUSED(planned({plain_, later}, fgsm), "other samples");
        const std::vector<AnyRun> inL2{Run<CurveKind>{{{"fgsm", l2Norm()}, {0, 0.1}}}};
        VERIFY_REFUSED(pairedDifferences(first, computed(planned({plain_}, inL2)).front()),
                       "different things");
    }

    void aTargetedCurveCountsTheImagesThatReachTheTarget() {
        const Study study = openStudy(plain_);
        constexpr int bag = 8;
        const Curve curve = attackCurve(study, {.attack = {"fgsm"}, .eps = {0, 0.15}, .target = bag});
        Explorer explorer(study);
        size_t others = 0;
        size_t reaching = 0;
        for (size_t sample = 0; sample < study.samples.size(); ++sample) {
            if (study.samples.label(0, sample) == bag)
                continue;
            ++others;
            const auto reaches = [&](double eps) {
                return explorer.compare({.sample = sample, .target = bag, .eps = eps}).success;
            };
            reaching += reaches(0) || reaches(0.15) ? 1 : 0;
        }
        QVERIFY(others < study.samples.size());
        QVERIFY(reaching > 5);
        QCOMPARE(curve.measure, Curve::Measure::Success);
        QCOMPARE(curve.samples, others);
        QCOMPARE(curve.points[1].value, static_cast<double>(reaching) / static_cast<double>(others));
    }

    void aTargetThatMeansAnotherClassToAnotherModelIsRefused() {
        StudyRequest swapped = plain_;
        swapped.labelClasses = {{"8", "Sneaker"}, {"7", "Bag"}};
        const std::vector<AnyRun> towardsBag{Run<CurveKind>{{.eps = {0.1}, .target = 8}}};
        VERIFY_REFUSED(planned({plain_, swapped}, towardsBag), "another class");
    }

    void aTransferScoresTheImagesThatTheSourceShows() {
        const std::vector<Experiment> runs =
            computed(planned({plain_, robust_}, {Run<CurveKind>{{{"pgd"}, {0, 0.1}}}}, true));
        QCOMPARE(runs.size(), 4U);
        const std::array studies{openStudy(plain_), openStudy(robust_)};
        for (size_t source = 0; source < studies.size(); ++source) {
            Explorer explorer(studies[source], 1);
            std::array<double, 2> holding{};
            for (size_t sample = 0; sample < 60; ++sample) {
                const Comparison shown = explorer.compare({.sample = sample, .attack = {"pgd"}, .eps = 0.1});
                for (size_t target = 0; target < studies.size(); ++target)
                    if (isRight(studies[target], sample, *shown.original) &&
                        isRight(studies[target], sample, *shown.adversarial))
                        ++holding[target];
            }
            const Transfer& transfer = *runs[2 + source].as<TransferKind>()->result;
            for (size_t target = 0; target < studies.size(); ++target) {
                QCOMPARE(transfer.curves[target].points[1].value, holding[target] / 60);
                QCOMPARE(transfer.curves[target].points[0].value,
                         runs[target].as<CurveKind>()->result->points[0].value);
            }
        }
    }

    void aPlanGivesAllModelsTheSamePointsAndEachRunItsOwnLook() {
        const std::vector<Experiment> runs =
            planned({plain_, robust_}, {Run<CurveKind>{{{"fgsm"}}}, Run<CurveKind>{{{"pgd"}}}});
        const std::vector<double>& eps = runs[0].as<CurveKind>()->request.eps;
        QCOMPARE(eps.back(), suggestEpsScales(openStudy(robust_)).of(linfNorm()).largest());
        QCOMPARE(eps[1], suggestEpsScales(openStudy(plain_)).of(linfNorm()).smallest());
        for (size_t index = 0; index < runs.size(); ++index) {
            QCOMPARE(runs[index].as<CurveKind>()->request.eps, eps);
            QCOMPARE(runs[index].listing->look.colour, index % 2);
            QCOMPARE(runs[index].listing->look.line, index / 2);
        }
        QCOMPARE(runs[3].pin, "PGD · Fashion CNN, PGD-trained");
    }

    void modelsThatDifferGetNamesThatDiffer() {
        QCOMPARE(namesOf({{"m/mnist_small_standard.onnx"}, {"m/mnist_small_pgd.onnx"}}),
                 QStringList({"standard", "pgd"}));
        QCOMPARE(namesOf({{"resnet_18.onnx"}, {"resnet_50.onnx"}}), QStringList({"resnet_18", "resnet_50"}));
        QCOMPARE(namesOf({{"old/net.onnx"}, {"new/net.onnx"}}), QStringList({"old/net", "new/net"}));
        QCOMPARE(namesOf({{"net.onnx"}, {"net.keras"}}), QStringList({"net.onnx", "net.keras"}));
        QCOMPARE(namesOf({{"net.onnx"}, {.model = "net.onnx", .preprocess = "raw"}}),
                 QStringList({"net", "net (preprocess raw)"}));
    }

    void runsThatDifferGetNamesThatDiffer() {
        Experiment first{.run = Run<TrainingKind>{{.settings = {.federated = true}}}, .pin = "FedAvg"};
        Experiment second = first;
        second.as<TrainingKind>()->request.settings.seed = 7;
        QCOMPARE(distinctName("FedAvg", second, {&first, 1}), "FedAvg (seed 7)");
        QCOMPARE(distinctName("FedAvg", first, {&first, 1}), "FedAvg (2)");
        const DifferingSettings differing = differingSettings(std::vector{first, second});
        QCOMPARE(differing.names, std::vector<std::string>{"seed"});
        QCOMPARE(differing.values[1], std::vector<std::string>{"7"});
    }
};

JOSTLE_SUITE(results, ResultsTest)
#include "results_test.moc"
