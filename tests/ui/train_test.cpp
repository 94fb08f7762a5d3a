#include "experiments/evaluation/evaluation.h"
#include "exports/saved_model.h"
#include "files/experiment_files.h"
#include "io/files.h"
#include "model/untrained.h"
#include "support/suite.h"
#include "support/toy_sites.h"
#include "support/toy_training.h"
#include "ui/driver.h"
#include "widgets/heat_map_view.h"
#include "widgets/plot_view.h"

#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QTest>

using namespace jostle;
using namespace jostle::testing;

class TrainTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const StudyRequest toy_{.model = twoHeadLearner(scratch_),
                            .data = {learnablePictures(scratch_, "toy/test", 30)}};

    static LiveTraining& training(Driver& ui) { return ui.window.work().training; }
    static const TrainingSetup& setup(Driver& ui) { return ui.window.work().trainingSetup; }
    static const Plot& plot(Driver& ui, int head) {
        return ui.find<PlotView>(QString("headPlot%1").arg(head))->plot();
    }

    static bool show(Driver& ui) {
        ui.trigger("Train");
        return ui.settle();
    }

    static void unfold(Driver& ui, const QStringList& sections) {
        for (const QString& section : sections)
            QTest::keyClick(ui.find(section + "Section"), Qt::Key_Space);
    }

    static bool isChosen(Driver& ui, const QString& preset) {
        return ui.find<QAbstractButton>(preset + "Preset")->isChecked();
    }

    static void choosePreset(Driver& ui, const QString& preset) {
        QTest::keyClick(ui.find(preset + "Preset"), Qt::Key_Space);
    }

    static bool train(Driver& ui, const QString& button = "startTraining") {
        ui.click(button);
        return ui.settle(true);
    }

private Q_SLOTS:
    void initTestCase() {
        Driver::prepare(scratch_.path("settings"));
        learnablePictures(scratch_, "toy/train", 60);
    }

    void theSampleIsReadyToTrain() {
        Driver ui({.model = "sample:fashion-two-heads", .limit = 4});
        QVERIFY(show(ui));
        QCOMPARE(ui.window.size(), QSize(1280, 720));
        QVERIFY(ui.find("startTraining")->isEnabled() && !ui.find("useModel")->isEnabled());
        QVERIFY(setup(ui).job()->samples.size() == 6000 && setup(ui).job()->context.recipe.reinitialize);
        QCOMPARE(ui.find<QComboBox>("labels1")->currentText(), "is_top");
        const HeatMap& mix = ui.find<HeatMapView>("labelMix")->map();
        QVERIFY(mix.rows.size() == 10 && mix.columns.size() == 10);
        QCOMPARE(setup(ui).choices().request.training, (SettingValues{{"reinitialize", 1}, {"lr", 0.05}}));
        unfold(ui, {"clients", "faults"});
        ui.choose("partition", "Shards");
        ui.type("faulty", "20%");
        QVERIFY(ui.settle());
        QVERIFY(std::ranges::count(mix.cells, QString(), &HeatMap::Cell::text) >= 60);
        QCOMPARE(mix.rows.filter("faulty").size(), 2);
        ui.choose("mixHead", "is_top");
        QCOMPARE(mix.columns, (QStringList{"not a top", "top"}));
    }

    void privacyIsPlottedBesideTheAccuracy() {
        Driver ui(toy_);
        QVERIFY(show(ui));
        ui.type("rounds", "3");
        unfold(ui, {"privacy"});
        ui.type("dp-noise", "2");
        QVERIFY(ui.settle());
        VERIFY_CONTAINS(setup(ui).problem(), "limit on each client's update");
        ui.type("clip", "0.1");
        ui.type("dp-epsilon", "6");
        QVERIFY(ui.settle());
        QCOMPARE(ui.find("privacySection")->accessibleDescription(), "ε = 6 · δ = 1e-05");
        QVERIFY(train(ui));
        const Curve& spent = ui.find<PlotView>("privacyPlot")->plot().series.front().curve;
        QCOMPARE(spent.points.size(), 4U);
        VERIFY_NEAR(spent.points.back().value, 5.95, 0.05);
    }

    void aFederationOfSitesIsFollowedToItsModel() {
        ToySites toy(scratch_, "followed");
        toy.request.study.data = toy_.data;
        // The sites fall silent once round 1 is scored.
        toy.onAnswer = [left = 9](const std::string&, std::string&) mutable {
            if (left-- <= 0)
                refuse("The power is off.");
        };
        VERIFY_REFUSED(toy.run(3), "round 2");
        Driver ui(toy_);
        ui.drop({toy.request.experimentPath});
        const RunList& runs = ui.window.work().runs;
        QTRY_COMPARE_WITH_TIMEOUT(runs.all().size(), 1U, 60000);
        QVERIFY(ui.settle());
        const std::string earlier = ui.window.document().study()->modelHash;

        toy.onAnswer = [](auto&&...) {};
        toy.run(3);
        QVERIFY(ui.waitForMessage("its last round. The open model is that of round 1"));
        QCOMPARE(runs.all()[0].as<TrainingKind>()->result->stages.size(), 4U);
        const auto warnsOfTheOldModel = [](const Messages::Entry& entry) {
            return entry.notice.level == Notice::Level::Warning && entry.notice.text.contains("round 1");
        };
        QVERIFY(std::ranges::any_of(ui.window.messages().entries(), warnsOfTheOldModel));
        ui.applyRemedy();
        QTRY_VERIFY_WITH_TIMEOUT(ui.window.document().study()->modelHash != earlier, 60000);
        ui.trigger("Explore");
        QVERIFY(ui.settle(true));
        QCOMPARE(ui.shown().clean.size(), 2U);
    }

    void presetsSetTheChoicesAndOtherChoicesAreCustom() {
        Driver ui(toy_);
        QVERIFY(show(ui));
        QVERIFY(isChosen(ui, "even"));
        const QRect start = ui.find("startTraining")->geometry();
        for (const TrainingPreset& preset : trainingPresets()) {
            choosePreset(ui, qt(preset.name));
            QVERIFY(ui.settle());
            QCOMPARE(setup(ui).problem(), QString());
            QCOMPARE(setup(ui).preset(), &preset);
            QCOMPARE(ui.find("startTraining")->geometry(), start);
        }
        QVERIFY(setup(ui).job()->context.weightNoise.isOn());
        choosePreset(ui, "adversarial");
        QVERIFY(ui.settle());
        QCOMPARE_GT(setup(ui).job()->context.recipe.attackEps, 0.0);
        QVERIFY(!ui.find("faultsSection")->isVisible());

        choosePreset(ui, "faulty");
        QVERIFY(ui.settle());
        QCOMPARE(setup(ui).job()->request.strategy, "median");
        QCOMPARE(ui.find("faultsSection")->accessibleDescription(), "20% reverse their updates");
        QVERIFY(!ui.find("faulty")->isVisible());
        unfold(ui, {"faults"});
        ui.type("faulty", "30%");
        QVERIFY(isChosen(ui, "custom"));
        ui.type("faulty", "0.2");
        QVERIFY(isChosen(ui, "faulty"));

        // The recipe follows a change of approach until the user sets one.
        choosePreset(ui, "even");
        unfold(ui, {"learning"});
        ui.choose("trainingMode", "In one place");
        QVERIFY(isChosen(ui, "central"));
        QVERIFY(ui.settle());
        ui.type("batch", "7");
        ui.choose("trainingMode", "Federated");
        QCOMPARE(setup(ui).choices().request.training.at("batch"), 7.0);
    }

    void theRecipeSuitsTheModelAndTheData() {
        // The open images are few, and those that it trains on turn out to be many.
        Driver ui(
            {.model = "sample:fashion", .data = {scratch_.write("one.png", randomImage(28, 28, 1, 1))}});
        QVERIFY(show(ui));
        QCOMPARE(setup(ui).choices().request.training.at("batch"), 4.0);
        ui.trigger("Fashion-MNIST sample", "trainingDataMenu");
        QVERIFY(ui.settle());
        QCOMPARE(setup(ui).job()->context.recipe.batch, 32U);
        QCOMPARE(setup(ui).job()->request, setup(ui).choices().request);
        QVERIFY(isChosen(ui, "even"));

        unfold(ui, {"learning"});
        QTest::keyClick(ui.find("reinitialize"), Qt::Key_Space);
        QVERIFY(ui.settle());
        QCOMPARE(setup(ui).job()->context.recipe.rate, 1e-4);
        QVERIFY(!looksUntrained(setup(ui).start()->network()));
    }

    void anUntrainedModelLearnsAndIsNotBlamedOnItsLabels() {
        const TrainingJob fresh(
            toyTrainingData(scratch_),
            {.training = {{"reinitialize", 1}}, .federated = true, .federation = {{"rounds", 0}}});
        saveTrained(fresh, runTraining(fresh).weights, scratch_.path("fresh.onnx"));
        Driver ui({.model = scratch_.path("fresh.onnx"), .data = toy_.data});
        QVERIFY(ui.waitForMessage("The weights look untrained"));
        QVERIFY(show(ui));
        const QRect stop = ui.find("stopTraining")->geometry();
        QVERIFY(!ui.find("stopTraining")->isVisible());
        QVERIFY(train(ui));
        QCOMPARE(ui.find("stopTraining")->geometry(), stop);
        for (const HeadResult& head : training(ui).run().stages.back().heads)
            QCOMPARE_GT(head.value("accuracy"), 0.75);
        QVERIFY(!hasWarning(training(ui).run().warnings, "training-at-chance"));

        ui.type("rounds", "1");
        QVERIFY(train(ui));
        QVERIFY(ui.waitForMessage("A typical client took only 10 steps"));
    }

    void aRunIsPlottedPinnedUsedAndSaved() {
        Driver ui(toy_);
        QVERIFY(show(ui));
        unfold(ui, {"clients", "learning"});
        ui.choose("partition", "By a column");
        ui.choose("optimizer", "SGD");
        ui.type("epochs", "1");
        ui.type("lr", "0,2");
        ui.type("batch", "4");
        ui.type("rounds", "8");
        QTest::keyClick(ui.find("baseline"), Qt::Key_Space);
        ui.trigger("Confusion", "metrics1Menu");
        QVERIFY(train(ui));
        const TrainingRequest request{.training = {{"lr", 0.2}, {"batch", 4}},
                                      .federated = true,
                                      .partition = Partition::parse("column:client"),
                                      .federation = {{"rounds", 8}}};
        const TrainingRun direct = runTraining(TrainingJob(toyTrainingData(scratch_), request));
        QVERIFY(sameWeights(training(ui).run().weights, direct.weights));
        QVERIFY(plot(ui, 1).series.size() == 2 && plot(ui, 1).series[0].curve.points.size() == 9);
        ui.choose("headValue0", "Loss");
        QCOMPARE(plot(ui, 0).series[0].curve.points.back().value,
                 direct.stages.back().heads[0].value("loss"));
        ui.choose("headValue1", "Confusion");
        QCOMPARE(ui.find<HeatMapView>("headMap1")->map().at({2, 2}).text, "10");

        ui.click("pinRun");
        unfold(ui, {"learning", "server"});
        ui.choose("strategy", "FedAvgM");
        QVERIFY(ui.settle());
        ui.type("momentum", "0.5");
        QVERIFY(train(ui));
        VERIFY_CONTAINS(plot(ui, 0).series.back().name, "FedAvg,");
        QVERIFY(!sameWeights(training(ui).run().weights, direct.weights));

        ui.click("saveTrained");
        ui.answerDialog(scratch_.path("saved.onnx"));
        QVERIFY(ui.waitForMessage("Saved saved.onnx"));
        QVERIFY(sameWeights(openStudy({.model = scratch_.path("saved.onnx")}).network().weights(),
                            training(ui).run().weights));
        ui.trigger("Save table…", "training");
        ui.answerDialog(scratch_.path("rounds.csv"));
        QVERIFY(ui.waitForMessage("Saved rounds.csv"));
        for (const Series& series : plot(ui, 0).series)
            if (series.name.startsWith("FedAvg"))
                VERIFY_CONTAINS(qt(readFile(scratch_.path("rounds.csv"))), series.name);
        QVERIFY(readFile(scratch_.path("rounds.csv"))
                    .starts_with("run,state,round,head,training_loss,loss,accuracy"));

        ui.click("useModel");
        QVERIFY(QTest::qWaitFor([&] { return ui.window.windowTitle().contains("round-8"); }, 60000) &&
                ui.settle(true));
        QVERIFY(sameWeights(ui.window.document().study()->network().weights(), training(ui).run().weights));
        QCOMPARE(ui.window.work().live<CurveKind>().run<CurveKind>().resultSoFar().points[0].value,
                 training(ui).run().stages.back().heads[0].value("accuracy"));
        QVERIFY(show(ui));
        QCOMPARE(setup(ui).job()->study().request.model, toy_.model);
    }

    void aHardenedModelIsPlottedBesideTheOriginal() {
        Driver ui(toy_);
        QVERIFY(show(ui));
        choosePreset(ui, "central");
        unfold(ui, {"hardening"});
        QVERIFY(!ui.find("trainingLevel")->isVisible());
        ui.choose("trainingNoise", "Quantise");
        ui.type("trainingLevel", "3");
        ui.type("augment", "hail");
        VERIFY_CONTAINS(ui.find<QLabel>("hardeningRefusal")->text(), "no augmentation");
        ui.type("augment", "crop:1");
        QVERIFY(!ui.find("hardeningRefusal")->isVisible());
        ui.trigger("Flip left to right", "augmentMenu");
        QCOMPARE(setup(ui).choices().request.augment, (std::vector<std::string>{"crop:1", "flip"}));
        QCOMPARE(ui.find("hardeningSection")->accessibleDescription(), "Quantise at 3 bits · crop:1, flip");
        ui.type("augment", "contrast");
        ui.type("epochs", "2");
        QVERIFY(ui.settle());
        QVERIFY(!ui.find("compareTrained")->isEnabled());
        QVERIFY(train(ui));

        ui.click("compareTrained");
        const std::vector<Experiment>& runs = ui.window.work().runs.all();
        QTRY_VERIFY_WITH_TIMEOUT(runs.size() == 4 && runs.back().done() == 1, 60000);
        QVERIFY(!ui.find("startTraining")->isVisible());
        QCOMPARE(runs[0].pin, "Quantise · before");
        QCOMPARE(runs[3].pin, "Contrast · after");
        const std::vector<Stage>& stages = training(ui).run().stages;
        QCOMPARE(runs[0].as<NoiseKind>()->result->clean, stages.front().heads[0].value("accuracy"));
        QCOMPARE(runs[2].as<NoiseKind>()->result->clean, stages.back().heads[0].value("accuracy"));
    }

    void aModelThatIsOpenedOnItsTrainingDataSaysSo() {
        Driver ui(toy_);
        QVERIFY(show(ui));
        ui.trigger("None", "testDataMenu");
        ui.type("rounds", "1");
        QVERIFY(ui.settle());
        QVERIFY(train(ui));
        ui.click("useModel");
        QVERIFY(ui.waitForMessage("trained on the samples that are open"));
        QVERIFY(!ui.messages().contains("was not saved"));
    }

    void aRunPausesStopsAndResumesWhileTheSlidersWork() {
        Driver ui(toy_);
        QVERIFY(show(ui));
        ui.type("rounds", "100000");
        ui.click("startTraining");
        QVERIFY(QTest::qWaitFor([&] { return training(ui).run().stages.size() > 2; }, 60000));
        ui.trigger("Explore");
        ui.type("epsField", "0.25");
        QVERIFY(ui.settle() && ui.shown().request.eps == 0.25);
        ui.window.document().openModel("sample:fashion");
        QVERIFY(ui.settle() && training(ui).state() == LiveJob::State::Running);
        ui.window.document().open(toy_);
        QVERIFY(ui.settle() && show(ui));

        // The curves wait while the run is watched, and go on in a pause.
        LiveJob& curve = ui.window.work().live<CurveKind>();
        curve.restart();
        const size_t before = training(ui).run().stages.size();
        QVERIFY(QTest::qWaitFor([&] { return training(ui).run().stages.size() > before + 3; }, 60000));
        QCOMPARE(curve.done(), 0.0);
        ui.click("pauseTraining");
        QVERIFY(QTest::qWaitFor([&] { return curve.state() == LiveJob::State::Done; }, 60000));
        QTest::qWait(200);
        const size_t paused = training(ui).run().stages.size();
        QTest::qWait(300);
        QVERIFY(training(ui).run().stages.size() <= paused + 1);
        ui.click("resumeTraining");
        QVERIFY(QTest::qWaitFor([&] { return training(ui).run().stages.size() > paused + 3; }, 60000));
        QVERIFY(train(ui, "stopTraining"));
        const size_t stopped = training(ui).run().stages.size() - 1;
        QVERIFY(ui.find("resumeTraining")->isEnabled() && ui.find("useModel")->isEnabled());

        // As after a crash: another window finds the checkpoint.
        Driver next(toy_);
        QVERIFY(show(next));
        next.type("rounds", QString::number(stopped + 2));
        QVERIFY(next.settle() && train(next, "resumeTraining"));
        QCOMPARE(training(next).run().resumedAfter, stopped);
        QVERIFY(sameWeights(training(next).run().weights, runTraining(*training(next).job()).weights));
        QVERIFY(!next.find("resumeTraining")->isEnabled());
    }

    void problemsAreShownAndCanBeMended() {
        Driver ui(toy_);
        QVERIFY(show(ui));
        unfold(ui, {"heads", "learning"});
        ui.choose("labels0", "client");
        QVERIFY(ui.settle() && !ui.find("startTraining")->isEnabled());
        VERIFY_CONTAINS(setup(ui).problem(), "don't fit the head \"bright\"");
        ui.choose("labels0", "bright");
        ui.type("frozen", "nothing");
        QVERIFY(ui.settle());
        VERIFY_CONTAINS(setup(ui).problem(), "No tensor matches");
        ui.type("frozen", "");
        ui.choose("trainingMode", "In one place");
        ui.trigger("None", "testDataMenu");
        QVERIFY(ui.waitForMessage("no test data") && !ui.find("rounds")->isVisible());
        ui.choose("optimizer", "SGD");
        ui.type("weight-decay", "1000");
        ui.type("lr", "1e6");
        QVERIFY(train(ui) && ui.waitForMessage("diverged in epoch"));
    }
};

JOSTLE_SUITE(train, TrainTest, QApplication)
#include "train_test.moc"
