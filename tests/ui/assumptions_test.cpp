#include "io/files.h"
#include "support/suite.h"
#include "support/toy_files.h"
#include "ui/driver.h"

#include <QLabel>
#include <QPushButton>
#include <QTableWidget>
#include <QTest>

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

#include <set>
