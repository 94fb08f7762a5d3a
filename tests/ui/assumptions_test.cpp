#include "io/files.h"
#include "support/suite.h"
#include "support/toy_files.h"
#include "ui/driver.h"

#include <QAction>
#include <QLabel>
#include <QPushButton>
#include <QScreen>
#include <QTableWidget>
#include <QTest>

#include <set>

using namespace jostle;
using namespace jostle::testing;

class AssumptionsDialogTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    static QString badge(const Driver& ui) { return ui.find<QPushButton>("assumptionsButton")->text(); }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void aGuessIsSeenChangedRememberedAndForgotten() {
        const StudyRequest request{.model = pixelModel(scratch_, 3),
                                   .data = {labelledFolder(scratch_, "set", {0, 1, 2}, {0, 1, 2})}};
        {
            Driver ui(request);
            QCOMPARE(badge(ui), "1 guess");
            ui.click("assumptionsButton");
            const auto* scores = ui.find<QTableWidget>("preprocessingScores");
            QVERIFY(QTest::qWaitFor([&] { return scores->rowCount() == 4; }, 60000));
            QCOMPARE(scores->item(0, 1)->text(), "100.0%");
            VERIFY_CONTAINS(ui.find<QLabel>("modelsViewFacts")->text(), "from 0.2 to 0.8");
            ui.choose("assume-preprocessing", "symmetric");
            QVERIFY(ui.settle());
            QCOMPARE(badge(ui), "Assumptions");
            QVERIFY(QTest::qWaitFor(
                [&] { return ui.find<QLabel>("modelsViewFacts")->text().contains("from -0.6 to 0.6"); },
                60000));
        }
        QCOMPARE(assumed(openStudy(request), "preprocessing"), "unit (convention)");

        // The choice goes with the model's content, and not with its name.
        StudyRequest copy = request;
        copy.model = scratch_.write("renamed.onnx", readFile(request.model));
        Driver ui(copy);
        QCOMPARE(ui.window.document().study()->request.preprocess, "symmetric");
        VERIFY_CONTAINS(ui.messages(), "as you confirmed before");
        ui.click("assumptionsButton");
        VERIFY_CONTAINS(ui.find<QLabel>("standing-preprocessing")->text(), "remembered");
        ui.click("forgetConfirmed");
        QVERIFY(ui.settle());
        QCOMPARE(badge(ui), "1 guess");
        QCOMPARE(badge(Driver(copy)), "1 guess");
    }

    void allGuessesAreConfirmedAtOnce() {
        Driver ui(
            {.model = pixelModel(scratch_, 4), .data = {labelledFolder(scratch_, "ones", {1, 2}, {1, 2})}});
        QCOMPARE(badge(ui), "2 guesses");
        ui.click("assumptionsButton");
        ui.click("confirmAll");
        QVERIFY(ui.settle());
        QCOMPARE(badge(ui), "Assumptions");
        QCOMPARE(ui.window.document().study()->request.labelOffset, 0);
    }

    void theWaysToReadTheDataAreOfferedWhereTheyApply() {
        const std::string folder = labelledFolder(scratch_, "ways", {0, 1}, {0, 1});
        Driver ui({.model = pixelModel(scratch_, 5), .preprocess = "unit", .data = {folder}});
        const auto study = [&] {
            ui.settle();
            return ui.window.document().study();
        };
        const std::string first = study()->samples.name(0);
        const std::string second = study()->samples.name(1);
        ui.click("assumptionsButton");
        const QWidget* dialog = ui.find("assumptions");
        QVERIFY(dialog->screen()->availableGeometry().contains(dialog->geometry()));
        QVERIFY(!ui.find("transpose")->isVisible());

        const float before = study()->samples.image(0).pixels[0];
        QTest::keyClick(ui.find("invert"), Qt::Key_Space);
        VERIFY_NEAR(study()->samples.image(0).pixels[0], 1 - before, 1e-6);
        ui.choose("interpolation", "bicubic");
        QCOMPARE(study()->samples.store->fit().interpolation, Interpolation::Bicubic);

        ui.find("labels")->actions().at(0)->trigger();
        ui.answerDialog(scratch_.write(
            "other.csv", fmt::format("left,right,label,note\n{0},{1},3,x\n{1},{0},4,y\n", first, second)));
        QCOMPARE(study()->samples.labels[0], (Labels{3, 4}));
        ui.type("fileColumn", "right");
        QCOMPARE(study()->samples.name(0), second);
        ui.type("dropColumns", "left, note");
        QCOMPARE(study()->samples.allColumns, std::vector<std::string>{"label"});
        ui.type("dropColumns", "size");
        QCOMPARE(study()->request.reading.dropColumns.size(), 2U);
        VERIFY_CONTAINS(ui.find<QLabel>("assumptionProblem")->text(), "no column \"size\"");

        ui.window.document().open({.limit = 4});
        QVERIFY(ui.settle());
        QVERIFY(ui.find("invert")->isVisible());
        for (const char* name : {"labels", "fileColumn", "dropColumns", "interpolation"})
            QVERIFY2(!ui.find(name)->isVisible(), name);
    }

    void aRandomSampleIsChosenBesideTheImages() {
        Driver ui({.limit = 4});
        ui.choose("sample", "20 at random");
        QVERIFY(ui.settle());
        const Study& study = *ui.window.document().study();
        QCOMPARE(study.samples.size(), 20U);
        QCOMPARE(study.request.sampleSeed, 0U);
        QCOMPARE(std::set(study.samples.labels[0].begin(), study.samples.labels[0].end()).size(), 10U);
    }
};

JOSTLE_SUITE(assumptions, AssumptionsDialogTest, QApplication)

#include "assumptions_test.moc"
