#include "experiments/evaluation/evaluation.h"
#include "experiments/experiment.h"
#include "io/files.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_studies.h"

#include <atomic>

using namespace jostle;
using namespace jostle::testing;

class CheckTest : public QObject {
    Q_OBJECT

    const Study study_ = openStudy({.limit = 100, .threads = 2});

    Finding found(const std::string& what) const {
        return runCheck(study_, {{what + ">=50%"}, 3, 5}, {}).findings.front();
    }

private Q_SLOTS:
    void eachFormGivesTheNumberOfItsOwnExperiment() {
        const AttackChoice pgd{"pgd", l2Norm(), {{"steps", 3}}};
        QCOMPARE(found("clean").value, evaluate(study_).heads[0].metrics.at("accuracy"));
        QCOMPARE(found("pgd:l2:steps=3@0.5").value, attackCurve(study_, {pgd, {0.5}, 5}).points[0].value);
        const NoiseChoice biases{.tensors = {"role:bias", "conv1*"}};
        QCOMPARE(found("noise:gaussian:tensors=role:bias:tensors=conv1*@80%").value,
                 noiseCurve(study_, {biases, {0.8}, 3, 5}).points[0].value);
        QCOMPARE(found("fgsm@0.02+noise:gaussian@40%").value,
                 attackNoiseGrid(study_, {{}, {0.02}, {}, {0.4}, 3, false, 5}).at(0, 0)->mean);

        const AccuracyMap layers = layerSensitivity(study_, {{}, {1}, 3, 5});
        QCOMPARE(found("layer:gaussian@100%").value,
                 std::ranges::min(layers.cells, {}, [](const auto& cell) { return cell->mean; })->mean);
        const std::vector<ClassScore> classes =
            scoreClasses(attackGallery(study_, {{}, 0.01, 5}, nullptr).entries());
        QCOMPARE(found("class:fgsm@0.01").value,
                 std::ranges::min(classes, {}, &ClassScore::accuracy).accuracy());
        QCOMPARE(found("class:clean").value,
                 std::ranges::min(classes, {}, &ClassScore::cleanAccuracy).cleanAccuracy());
    }

    void aShareThatIsJustReachedPassesAndIsClose() {
        const double clean = found("clean").value;
        const CheckRequest request{{fmt::format("clean >= {:g}%", 100 * clean),
                                    fmt::format("clean≥{}", clean + 1e-6), "clean>=0.1"}};
        const Check check = runCheck(study_, request, {});
        const std::vector<Judgement> judgements = judgementsOf(request, check);
        QVERIFY(judgements[0].passed());
        QVERIFY(judgements[0].isClose());
        QVERIFY(!judgements[1].passed());
        QVERIFY(!judgements[2].isClose());
        QVERIFY(!hasPassed(request, check));
    }

    void noiseThatIsNotRandomStillHasTheIntervalOfItsSamples() {
        const Finding rounded = found("noise:quantize@4");
        const Interval wilson = wilsonInterval(static_cast<size_t>(std::lround(100 * rounded.value)), 100);
        VERIFY_NEAR(rounded.interval.low, wilson.low, 1e-12);
        VERIFY_NEAR(rounded.interval.high, wilson.high, 1e-12);
    }

    void aMalformedRequirementIsRefusedByItsCause_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("cause");
        const std::pair<const char*, const char*> rows[] = {
            {"clean", "WHAT>=SHARE"},
            {"clean>0.8", "WHAT>=SHARE"},
            {"clean<=0.8", "WHAT>=SHARE"},
            {"clean>=80", "write 80%"},
            {"clean>=120%", "from 0 to 1"},
            {"clean>=-1", "from 0 to 1"},
            {"clean>=", "not a share"},
            {"clean>=nan", "not a share"},
            {">=0.5", "The forms are"},
            {"pdg@0.1>=0.5", "The forms are"},
            {"pgd>=0.5", "how strong"},
            {"pgd@x>=0.5", "value of ε"},
            {"pgd@-1>=0.5", "ε"},
            {"pgd:l7@0.1>=0.5", "l7"},
            {"pgd:stps=3@0.1>=0.5", "stps"},
            {"noise:@5%>=0.5", "noise"},
            {"noise:gauss@5%>=0.5", "gauss"},
            {"noise:gaussian:l2@5%>=0.5", "SETTING=VALUE"},
            {"class:layer:gaussian@5%>=0.5", "After class:"},
            {"pgd@8>=0.5", "doesn't suit"},
            {"noise:gaussian:tensors=nothing@5%>=0.5", "nothing"}};
        for (const auto& [text, cause] : rows)
            QTest::addRow("%s", text) << text << cause;
    }

    void aMalformedRequirementIsRefusedByItsCause() {
        QFETCH(QString, text);
        QFETCH(QString, cause);
        const RunContext stopsAnyWork{Control([] { return true; })};
        const QString message =
            refusalOf([&] { runCheck(study_, {{"clean>=0", text.toStdString()}}, stopsAnyWork); });
        VERIFY_CONTAINS(message, cause);
        VERIFY_CONTAINS(message, text);
    }

    void whatTheSlidersStandAtIsReadBackTheSame() {
        for (const AttackChoice& attack : everyAttack()) {
            const double eps = attack.norm->countsValues() ? 12 : 2.0 / 255;
            QCOMPARE(readGauge(gaugeText(attack, eps)).description,
                     fmt::format("under {} at ε = {}", attack.description(), attack.norm->format(eps)));
        }
        for (const NoiseModel& model : allNoiseModels()) {
            const NoiseChoice noise{.name = model.name, .tensors = {"role:bias"}};
            const double level = model.unit.grid.empty() ? 0.05 : model.unit.grid.back();
            QCOMPARE(readGauge(gaugeText(noise, level)).description,
                     fmt::format("with weight noise: {} at {}", noise.title(), model.unit.format(level)));
        }
    }

    void aCheckThatIsStoppedAnywhereNeverPasses() {
        const CheckRequest request{{"clean>=0", "fgsm@0.1>=0"}};
        const auto anyPicture = [](const Study&, const Comparison&) { return std::string("picture"); };
        bool hasEnded = false;
        for (int allowed = 0; !hasEnded; allowed += 1 + allowed / 40) {
            std::atomic<int> checkpoints = 0;
            const RunContext context{.control = Control([&] { return ++checkpoints > allowed; }),
                                     .examplePicture = anyPicture};
            std::optional<Check> last;
            try {
                const Check check =
                    runCheck(study_, request, context, [&](const Check& partial) { last = partial; });
                QVERIFY(hasPassed(request, check));
                QCOMPARE(check.examples.size(), 4U);
                hasEnded = true;
            } catch (const Stopped&) {
                QVERIFY(!hasPassed(request, last.value()));
                QVERIFY(!judgementsOf(request, *last).back().finding);
            }
        }
    }

    void samplesThatCannotBeReadCountAgainstTheModel() {
        const Scratch scratch;
        for (size_t sample = 0; sample < 10; ++sample) {
            const std::string name =
                fmt::format("set/{}/{}.png", study_.samples.label(0, sample).value(), sample);
            const std::string whole = readFile(scratch.write(name, study_.samples.image(sample)));
            if (sample >= 4)
                scratch.write(name, whole.substr(0, whole.size() / 2));
        }
        const CheckRequest request{{"clean>=70%", "clean>=30%"}};
        const Check check = runCheck(openStudy({.data = {scratch.path("set")}}), request, {});
        QCOMPARE(check.samples, 4U);
        QCOMPARE(check.findings[0].value, 1);
        QCOMPARE(check.findings[0].assured, 0.4);
        QVERIFY(judgementsOf(request, check)[0].isInDoubt());
        QVERIFY(judgementsOf(request, check)[1].passed());
    }

    void anAttackWithoutAGradientProvesNothing() {
        const Scratch scratch;
        // Every hidden unit is dead, so the model always answers 0, and has no gradient.
        OnnxBuilder net({-1, 1, 8, 8});
        const std::string shifted =
            net.node("Sub", {net.node("Flatten", {"x"}), net.weight("shift", {{}, {9}})});
        const std::string dead =
            net.node("MatMul", {net.node("Relu", {shifted}), net.weight("kernel", randomTensor({64, 3}, 1))});
        net.node("Add", {dead, net.weight("bias", {{3}, {1, 0, 0}})}, {}, "scores");
        scratch.write("set/a.png", randomImage(8, 8, 1, 1));
        scratch.write("set/labels.csv", "file,label\na.png,0\n");
        const Study study = openStudy({.model = net.save(scratch.path("dead.onnx"), {"scores"}),
                                       .preprocess = "unit",
                                       .data = {scratch.path("set")}});
        const CheckRequest request{{"pgd@0.1>=80%", "square:steps=20@0.1>=80%"}};
        const std::vector<Judgement> judgements = judgementsOf(request, runCheck(study, request, {}));
        QVERIFY(judgements[0].isInDoubt());
        QVERIFY(judgements[1].passed());
    }

    void samplesWithoutLabelsNeverPass() {
        const Scratch scratch;
        VERIFY_REFUSED(runCheck(openStudy(twoHeadRequest(scratch, 4)), {{"clean>=0"}}, {}), "no labels");
    }

    void theStandardSetTellsARobustModelFromAPlainOne() {
        const Study robust = openStudy({.model = "sample:fashion-robust", .limit = 100, .threads = 2});
        const CheckRequest request{standardRequirements(study_)};
        QCOMPARE(standardRequirements(robust), request.requirements);
        const auto pgd = static_cast<size_t>(std::ranges::find(request.requirements, "pgd@8/255>=50%") -
                                             request.requirements.begin());
        QVERIFY(runCheck(robust, request, {}).findings.at(pgd).value >
                runCheck(study_, request, {}).findings.at(pgd).value);
    }
};

JOSTLE_SUITE(check, CheckTest)
#include "check_test.moc"
