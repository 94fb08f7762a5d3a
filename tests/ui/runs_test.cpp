#include "files/experiment_files.h"
#include "io/files.h"
#include "presenters/results.h"
#include "presenters/training.h"
#include "project/project_file.h"
#include "runs/run_view.h"
#include "study/assumptions.h"
#include "support/suite.h"
#include "support/toy_studies.h"
#include "support/toy_training.h"
#include "ui/driver.h"
#include "widgets/heat_map_view.h"
#include "widgets/plot_view.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QTabWidget>
#include <QTreeWidget>

#include <filesystem>

using namespace jostle;
using namespace jostle::testing;

/// The Results page, its queue, and Check.
class RunsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const StudyRequest few_{.limit = 24};

    static RunList& runs(Driver& ui) { return ui.window.work().runs; }
    static RunQueue& queue(Driver& ui) { return ui.window.work().queue; }
    static const Plot& plot(Driver& ui) { return ui.find<PlotView>("resultsPlot")->plot(); }

    static QStringList namesIn(const Plot& plot) {
        QStringList names;
        for (const Series& series : plot.series)
            if (series.style != Series::Style::WorstCase)
                names << series.name;
        return names;
    }

    static QString cell(Driver& ui, int row, int column) {
        return ui.find<RunView>("runs")->model()->index(row, column).data().toString();
    }

    static void selectRow(Driver& ui, int row, Qt::KeyboardModifiers modifiers = {}) {
        auto* view = ui.find<RunView>("runs");
        QTest::mouseClick(view->viewport(), Qt::LeftButton, modifiers,
                          view->visualRect(view->model()->index(row, RunTable::State)).center());
    }

    static void tick(Driver& ui, const QString& name, const QString& text) {
        auto* view = ui.find<QAbstractItemView>(name);
        const QAbstractItemModel* model = view->model();
        view->setCurrentIndex(
            model->match(model->index(0, 0), Qt::DisplayRole, text, 1, Qt::MatchExactly).at(0));
        QTest::keyClick(view, Qt::Key_Space);
    }

    static void openQueue(Driver& ui) {
        ui.trigger("Results");
        ui.click("queueRuns");
    }

    static bool startQueue(Driver& ui) {
        ui.click("startQueue");
        return QTest::qWaitFor([&] { return !ui.find("queueDialog")->isVisible(); }, 60000);
    }

    static bool queueBothSamples(Driver& ui, bool transfers = false) {
        openQueue(ui);
        tick(ui, "queueModels", "Fashion CNN, PGD-trained");
        tick(ui, "queueAttacks", "PGD");
        QTest::keyClicks(ui.find("queueEps"), "0 0.02 0.1");
        if (transfers)
            QTest::keyClick(ui.find("queueTransfer"), Qt::Key_Space);
        return startQueue(ui) && ui.settle(true);
    }

    /// Makes a kept curve that has scored `samples` of 1,000 images.
    static Experiment madeUpRun(const Study& study, const std::string& name, size_t samples) {
        Curve curve{.points = {shareAt(0, samples, samples), shareAt(0.1, samples / 2, samples)},
                    .samples = samples,
                    .done = static_cast<double>(samples) / 1000};
        return {.study = study.request,
                .run = Run<CurveKind>{{{"pgd"}, {0, 0.1}}, curve},
                .pin = name,
                .listing = listingOf(study)};
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void oneQueueGivesTheCurvesOfEachRunAlone() {
        Driver ui(few_);
        QVERIFY(queueBothSamples(ui));
        QCOMPARE(namesIn(plot(ui)),
                 QStringList({"FGSM · Fashion CNN", "PGD · Fashion CNN", "FGSM · Fashion CNN, PGD-trained",
                              "PGD · Fashion CNN, PGD-trained"}));
        const Curve alone = attackCurve(openStudy({.model = "sample:fashion-robust", .limit = 24}),
                                        {{"pgd"}, {0, 0.02, 0.1}});
        QCOMPARE(curveNumbers(plot(ui).series[3].curve).values, curveNumbers(alone).values);
        QCOMPARE(cell(ui, 3, RunTable::State), "Done");
        QCOMPARE(cell(ui, 3, RunTable::Samples), "24 images");
        QCOMPARE(cell(ui, 3, RunTable::FirstSetting), "pgd");
        // Explore stays as calm as it was.
        QCOMPARE(ui.find<PlotView>("attackPlot")->plot().series.size(), 1U);

        selectRow(ui, 1);
        selectRow(ui, 3, Qt::ControlModifier);
        const auto* differences = ui.find<QTreeWidget>("differences");
        QCOMPARE(differences->topLevelItemCount(), 3);
        QCOMPARE(differences->topLevelItem(2)->text(2), qt(percent(alone.points[2].value)));

        ui.trigger("Copy as command");
        VERIFY_CONTAINS(QApplication::clipboard()->text(),
                        "compare --model sample:fashion --name 'Fashion CNN' --model sample:fashion-robust");
        VERIFY_CONTAINS(QApplication::clipboard()->text(),
                        "--limit 24 --attack fgsm,pgd --norm linf --eps 0,0.02,0.1");

        selectRow(ui, 3);
        ui.click("reopenRunButton");
        QVERIFY(ui.settle());
        QCOMPARE(ui.window.document().study()->request.model, "sample:fashion-robust");
        QCOMPARE(ui.view().attack.name, "pgd");
    }

    void everyChangeOfARowIsUndoneAndSaved() {
        Driver ui(few_);
        QVERIFY(queueBothSamples(ui));
        const std::vector<RunList::Row> before = runs(ui).rows();
        auto* view = ui.find<RunView>("runs");
        selectRow(ui, 0);
        QTest::keyClick(view, Qt::Key_F2);
        auto* editor = view->findChild<QLineEdit*>();
        QTest::keyClicks(editor, "=Mine");
        QTest::keyClick(editor, Qt::Key_Return);
        QTRY_COMPARE(namesIn(plot(ui)).front(), "=Mine");
        selectRow(ui, 1);
        QTest::keyClick(view, Qt::Key_Space);
        QCOMPARE(namesIn(plot(ui)).size(), 3);
        selectRow(ui, 2);
        QTest::keyClick(view, Qt::Key_Delete);
        QCOMPARE(runs(ui).all().size(), 3U);

        ui.trigger("Save experiment as…");
        ui.answerDialog(scratch_.path("rows.jostle"));
        QVERIFY(ui.waitForMessage("Saved rows.jostle"));
        for (int step = 0; step < 3; ++step)
            ui.trigger("Undo");
        QVERIFY(runs(ui).rows() == before);
        QCOMPARE(namesIn(plot(ui)).size(), 4);
        QVERIFY(ui.window.experiments().hasUnsavedWork());

        ui.drop({scratch_.path("rows.jostle")});
        QTRY_COMPARE(runs(ui).all().size(), 3U);
        QVERIFY(ui.settle());
        QTRY_COMPARE(namesIn(plot(ui)), QStringList({"=Mine", "PGD · Fashion CNN, PGD-trained"}));
        QCOMPARE(plot(ui).series[1].line, 1U);
        QCOMPARE(ui.find<QTreeWidget>("differences")->topLevelItemCount(), 3);
    }

    void aStoppedQueueGoesOnFromASavedFile() {
        Driver ui({.limit = 300});
        openQueue(ui);
        tick(ui, "queueAttacks", "PGD");
        connect(&runs(ui), &RunList::progressed, &queue(ui), &LiveJob::stop);
        QVERIFY(startQueue(ui));
        QTRY_COMPARE_WITH_TIMEOUT(queue(ui).state(), LiveJob::State::Stopped, 60000);
        disconnect(&runs(ui), &RunList::progressed, &queue(ui), &LiveJob::stop);
        QVERIFY(cell(ui, 1, RunTable::State) != "Done");
        ui.trigger("Save experiment as…");
        ui.answerDialog(scratch_.path("stopped.jostle"));
        QVERIFY(ui.waitForMessage("Saved stopped.jostle"));

        Driver later(few_);
        later.drop({scratch_.path("stopped.jostle")});
        QTRY_VERIFY(later.find("resumeQueue")->isVisible());
        later.click("resumeQueue");
        QTRY_COMPARE_WITH_TIMEOUT(queue(later).state(), LiveJob::State::Done, 120000);
        const Run<CurveKind>& pgd = *runs(later).all()[1].as<CurveKind>();
        QCOMPARE(curveNumbers(*pgd.result).values,
                 curveNumbers(attackCurve(openStudy({.limit = 300}), pgd.request)).values);
    }

    void aTransferShowsItsMatrixAtThePickedPoint() {
        Driver ui(few_);
        QVERIFY(queueBothSamples(ui, true));
        selectRow(ui, 4);
        QCOMPARE(plot(ui).series.size(), 4U);
        Q_EMIT ui.find<PlotView>("resultsPlot")->picked(0.09);
        const HeatMap& matrix = ui.find<HeatMapView>("transferMatrix")->map();
        QCOMPARE(matrix.title, "Transfer at ε = 0.1");
        QCOMPARE(matrix.at({1, 0}).share, plot(ui).series[1].curve.points[2].value);
        QCOMPARE(plot(ui).series[1].name, "Fashion CNN → Fashion CNN, PGD-trained");
    }

    void aModelThatCannotRunIsNamedAndNothingIsQueued() {
        Driver ui(few_);
        openQueue(ui);
        ui.click("addQueueModels");
        ui.answerDialog(scratch_.write("cut.onnx", "no model"));
        ui.click("startQueue");
        QTRY_VERIFY(ui.find<QLabel>("queueSummary")->text().contains("cut.onnx"));
        QVERIFY(runs(ui).all().empty());
    }

    void aGuessAboutAnotherModelIsShownBeforeItsRunsAndOnTheirPlot() {
        StudyRequest stated = twoHeadRequest(scratch_, 6);
        stated.preprocess = "unit";
        const std::string other = scratch_.write("other.onnx", readFile(stated.model));
        Driver ui(stated);
        openQueue(ui);
        ui.click("addQueueModels");
        ui.answerDialog(other);
        ui.click("startQueue");
        QTRY_VERIFY(ui.find<QLabel>("queueSummary")
                        ->text()
                        .contains("For other.onnx, Jostle has to guess – preprocessing"));
        QVERIFY(runs(ui).all().empty());
        QVERIFY(startQueue(ui));
        QVERIFY(ui.settle(true));
        VERIFY_CONTAINS(ui.find<QLabel>("runDoubts")->text(), "Guessed for other.onnx – preprocessing");

        selectRow(ui, 1);
        ui.click("reopenRunButton");
        QVERIFY(ui.settle());
        ui.window.document().confirm(guessesAmong(ui.window.document().study()->assumptions));
        QVERIFY(ui.settle());
        QCOMPARE(listGuesses(runs(ui).all()[1].assumptions), "");
    }

    void aRunWhoseModelHasChangedKeepsItsOldResult() {
        const std::string model = scratch_.write("changing.onnx", readFile(samplePath("sample:fashion")));
        Driver ui({.model = model, .data = {"sample:fashion"}, .limit = 24});
        QVERIFY(ui.settle(true));
        openQueue(ui);
        QVERIFY(startQueue(ui));
        QVERIFY(ui.settle(true));
        const Experiment before = runs(ui).all().front();
        ui.click("runAgainButton");
        QVERIFY(ui.settle(true));
        QCOMPARE(runs(ui).all().size(), 1U);

        scratch_.write("changing.onnx", readFile(samplePath("sample:fashion-robust")));
        ui.click("runAgainButton");
        QVERIFY(ui.settle(true));
        QCOMPARE(cell(ui, 1, RunTable::State), "Files changed");
        QCOMPARE(runs(ui).all()[1].differenceFrom(before), 0);
        QVERIFY(runs(ui).all()[0].differenceFrom(before) > 0);
    }

    void unpinKeepsTheRowsAndIsUndone() {
        Driver ui(few_);
        QVERIFY(ui.settle(true));
        const Plot& explored = ui.find<PlotView>("attackPlot")->plot();
        const std::optional<size_t> colour = explored.series.front().colour;
        ui.click("attackPlotPin");
        ui.choose("attack", "PGD");
        QVERIFY(ui.settle(true));
        QCOMPARE(namesIn(explored), QStringList({"PGD L∞ · Fashion CNN", "FGSM L∞ · Fashion CNN"}));
        QCOMPARE(explored.series[1].colour, colour);
        ui.click("attackPlotUnpin");
        QCOMPARE(explored.series.size(), 1U);
        QCOMPARE(runs(ui).all().size(), 1U);
        QTest::keyClick(&ui.window, Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(namesIn(explored).size(), 2);
    }

    void aPinSaysWhatItLacksAndStaysOffOtherTasks() {
        const Study study = openStudy({});
        std::vector<Experiment> pins{madeUpRun(study, "Cut", 4), madeUpRun(study, "Photos", 1000)};
        pins[1].study = {.model = "mobilenet.onnx", .data = {"photos"}};
        Experiment live = madeUpRun(study, "", 1000);
        live.as<CurveKind>()->request.attack.name = "fgsm";
        QCOMPARE(namesIn(std::get<Plot>(chartsOf({study, pins}, live).front())),
                 QStringList({"FGSM L∞ · Fashion CNN", "Cut (4 images, unfinished)"}));
    }

    void eachModelHasAWorstCaseUnlessNoneNeedsOne() {

        const auto attack = [&](const std::string& model, const std::string& name,
                                const std::vector<double>& halves) {
            std::vector<double> breaking(50, halves[0]);
            breaking.resize(100, halves[1]);
            const auto holding = static_cast<size_t>(std::ranges::count(breaking, INFINITY));
            const Curve curve{
                .points = {shareAt(0.1, holding, 100)}, .samples = 100, .done = 1, .breaking = breaking};
            return Experiment{{.model = model}, Run<CurveKind>{{{name}, {0.1}}, curve}, name + model};
        };
        std::vector<Experiment> kept{attack("sample:fashion", "fgsm", {0.1, INFINITY}),
                                     attack("sample:fashion", "pgd", {0.1, 0.1}),
                                     attack("sample:fashion-robust", "fgsm", {0.1, INFINITY}),
                                     attack("sample:fashion-robust", "pgd", {0.1, INFINITY})};
        const auto plotted = [&] { return std::get<Plot>(mainChartOf(groupsOf(kept).front()).chart).series; };
        QCOMPARE(plotted().size(), 4U);
        kept[3] = attack("sample:fashion-robust", "pgd", {INFINITY, 0.1});
        QCOMPARE(plotted().size(), 6U);
        QCOMPARE(plotted()[5].name, "Worst case · Fashion CNN, PGD-trained");
        QCOMPARE(plotted()[5].curve.points[0].value, 0);
    }

    void aTrainingKeepsItsColourAndADivergedOneIsMarked() {
        const Study study = openStudy(
            {.model = twoHeadLearner(scratch_), .data = {learnablePictures(scratch_, "learn", 30)}});
        const auto job = std::make_shared<const TrainingJob>(loadTrainingData(study, ""),
                                                             TrainingRequest{.training = {{"epochs", 3}}});
        const TrainingRun run = runTraining(*job);
        Experiment diverged = shownExperiment(*job, run);
        diverged.pin = job->title();
        diverged.listing = listingOf(study);
        diverged.as<TrainingKind>()->request.settings.seed = 1;
        TrainingResult& result = *diverged.as<TrainingKind>()->result;
        result.stages.pop_back();
        result.stages.back().heads[0].values["loss"] = 1e26;
        result.divergence = "It diverged.";

        const Plot accuracy = trainingPlot(*job, run, 0, "accuracy", {&diverged, 1});
        const Plot loss = trainingPlot(*job, run, 0, "loss", {&diverged, 1});
        QCOMPARE(namesIn(accuracy),
                 QStringList({qt(job->title() + " (seed 0)"), qt(job->title() + " (diverged)")}));
        QCOMPARE(loss.series.front().colour, accuracy.series.front().colour);
        QCOMPARE(loss.series.back().colour, accuracy.series.back().colour);
        QVERIFY(loss.series.front().colour != loss.series.back().colour);
        QCOMPARE(loss.series.back().endMark, 3);
        QVERIFY(loss.top < 20);
        VERIFY_CONTAINS(loss.subtitle, "cut off");
    }

    void theVersionOneFilesPinsOpenAsRows() {
        std::filesystem::copy(fixture("experiment-1"), scratch_.path("one"),
                              std::filesystem::copy_options::recursive);
        const Project stored = readProject(scratch_.path("one/study.jostle"), scratch_.path("unpacked"));
        Driver ui(few_);
        ui.drop({scratch_.path("one/study.jostle")});
        QTRY_VERIFY(!runs(ui).all().empty());
        QVERIFY(ui.settle(true));
        QVERIFY(!ui.window.experiments().hasUnsavedWork());
        ui.trigger("Results");
        int row = 0;
        for (const Experiment& pin : stored.experiments) {
            if (pin.pin.empty())
                continue;
            selectRow(ui, row);
            QCOMPARE(cell(ui, row, RunTable::Name), qt(pin.pin));
            QCOMPARE(namesIn(plot(ui)), QStringList(qt(pin.pin)));
            QCOMPARE(runs(ui).all()[static_cast<size_t>(row++)].differenceFrom(pin), 0);
        }
        QCOMPARE(row, static_cast<int>(runs(ui).all().size()));
    }

    void aCheckIsSetRunAndStored() {
        Driver ui(few_);
        ui.click("check");
        auto* gauge = ui.find<QComboBox>("requiredGauge");
        gauge->setEditText("pgd@8");
        QVERIFY(!ui.find("addRequirement")->isEnabled());
        for (const char* text : {"clean>=99%", "pgd@0.1", "clean>=50%"}) {
            gauge->setEditText(text);
            ui.click("addRequirement");
        }
        QCOMPARE(ui.window.document().view().requirements,
                 std::vector<std::string>({"clean>=50%", "pgd@0.1>=80%"}));
        const auto* verdict = ui.find<QLabel>("checkVerdict");
        QCOMPARE(verdict->text(), "Not checked");
        ui.click("runCheck");
        QVERIFY(ui.settle(true));
        QCOMPARE(verdict->text(), "Failed");
        QCOMPARE(ui.find<QTreeWidget>("requirements")->topLevelItem(0)->text(0), "Pass");
        ui.click("copyCheck");
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "--require 'clean>=50%' --require 'pgd@0.1>=80%'");
        ui.click("checkReport");
        ui.answerDialog(scratch_.path("check.html"));
        QVERIFY(ui.waitForMessage("Saved check.html"));
        VERIFY_CONTAINS(qt(readFile(scratch_.path("check.html"))),
                        "<b>Failed</b> 1 of 2 requirements is not met.");
        ui.trigger("Save experiment as…");
        ui.answerDialog(scratch_.path("check.jostle"));
        QVERIFY(ui.waitForMessage("Saved check.jostle"));

        // Another model has no verdict until it is checked.
        ui.trigger("Fashion CNN, PGD-trained");
        QVERIFY(ui.settle());
        QCOMPARE(verdict->text(), "Not checked");
        ui.drop({scratch_.path("check.jostle")});
        QTRY_COMPARE(verdict->text(), "Failed");
    }
};

JOSTLE_SUITE(runs, RunsTest, QApplication)
#include "runs_test.moc"
