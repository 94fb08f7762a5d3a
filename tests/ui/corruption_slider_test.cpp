#include "files/experiment_files.h"
#include "support/suite.h"
#include "support/toy_studies.h"
#include "ui/driver.h"
#include "widgets/heat_map_view.h"
#include "widgets/plot_view.h"

#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QTabWidget>
#include <QTest>

using namespace jostle;
using namespace jostle::testing;

/// Corruptions on the image's slider, in the gallery and in Results.
class CorruptionSliderTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void thePictureTheHeadlineAndTheCurveFollowTheSlider() {
        Driver ui({.limit = 12});
        Workspace& work = ui.window.work();
        const QRect track = ui.find("epsSlider")->geometry();
        const double eps = ui.view().eps;
        ui.choose("attack", "Corruption");
        ui.choose("corruption", "Fog");
        QCOMPARE(ui.find("severitySlider")->geometry(), track);
        QVERIFY(!ui.find("epsSlider")->isVisible());

        ui.drag("severitySlider", 0.1, 0.47, 4);
        QVERIFY(ui.settle(true));
        const CorruptionChoice chosen = ui.view().corruption;
        QVERIFY(chosen.level > 2 && chosen.level < 3);
        const Study& study = *work.document.study();
        const Image expected = corrupt(study.samples.image(0), chosen.corruption(), chosen.level,
                                       corruptionKey(study, 0, 0, chosen.corruption()));
        QCOMPARE(ui.shown().adversarial->pixels, expected.pixels);
        const double accuracy =
            corruptionProfile(study, CorruptionRequest::of("fog", false, {chosen.level}, 0)).mean();
        VERIFY_CONTAINS(ui.find("headline")->accessibleDescription(),
                        qt(fmt::format("Fog at {}: {}", chosen.level, percent(accuracy))));
        QVERIFY(ui.find("corruptionPlot")->isVisible());
        QCOMPARE(ui.find<PlotView>("corruptionPlot")->plot().series.at(0).curve.points.size(), 6U);

        ui.type("severityField", "7");
        QVERIFY(ui.waitForMessage("from 0 to 5"));
        QVERIFY(ui.view().corruption == chosen);
        ui.choose("attack", "FGSM");
        QVERIFY(ui.settle(true));
        QCOMPARE(ui.view().eps, eps);
        QVERIFY(!ui.view().corruption.isOn());
        QVERIFY(ui.find("attackPlot")->isVisible());
    }

    void aCellOfTheProfileSetsTheSliderAndAllOfItReopens() {
        Driver ui({.limit = 6});
        Workspace& work = ui.window.work();
        ui.choose("attack", "Corruption");
        QVERIFY(ui.settle(true));
        ui.click("corruptionPlotPin");
        ui.click("showProfile");
        QVERIFY(ui.settle(true));
        auto* profile = ui.find<HeatMapView>("corruptionProfile");
        QVERIFY(profile->isVisible());
        QCOMPARE(profile->map().rows.size(), 16);
        QCOMPARE(profile->map().columns.last(), "Mean");
        QTest::mouseClick(profile, Qt::LeftButton, {}, profile->centreOf({3, 14}));
        QVERIFY(ui.settle(true));
        QVERIFY(ui.view().corruption == CorruptionChoice({"jpeg-compression", 4}));
        VERIFY_CONTAINS(profile->map().at({3, 14}).detail,
                        qt(": " + percent(work.live<GalleryKind>().run<GalleryKind>().result->accuracy())));

        const std::string path = scratch_.path("fog.jostle");
        ui.trigger("Save experiment");
        ui.answerDialog(path);
        QVERIFY(ui.waitForMessage("Saved"));
        Driver again({.limit = 2});
        again.drop({path});
        QTRY_VERIFY_WITH_TIMEOUT(again.window.document().stored() != nullptr, 60000);
        Workspace& reopened = again.window.work();
        QVERIFY(again.view().corruption == ui.view().corruption);
        QCOMPARE(reopened.corruptionProfile().state(), LiveJob::State::Done);
        QCOMPARE(reopened.corruptionProfile().shown().differenceFrom(work.corruptionProfile().shown()), 0);
        QCOMPARE(reopened.runs.all().size(), 1U);
        QTRY_VERIFY(again.find("corruptionProfile")->isVisible());
    }

    void theQueueComparesTheMeanOfAll() {
        Driver ui({.limit = 4});
        ui.trigger("Results");
        ui.click("queueRuns");
        ui.find<QTabWidget>("queueKinds")->setCurrentIndex(1);
        ui.click("startQueue");
        const RunList& runs = ui.window.work().runs;
        QTRY_COMPARE_WITH_TIMEOUT(runs.all().size(), 1U, 60000);
        QVERIFY(ui.settle(true));
        QCOMPARE(runs.all()[0].pin, "Mean of 15 corruptions");
        QCOMPARE(runs.all()[0].as<CorruptionKind>()->result->curves.size(), 15U);
    }

    void aTableSaysWhyItHasNone() {
        Driver ui({.limit = 2});
        ui.choose("attack", "Corruption");
        ui.window.document().open({.model = featureModel(scratch_, {2, 2}),
                                   .data = {scratch_.write("rows.csv", "a,b\n1,2\n3,4\n")}});
        QTRY_VERIFY_WITH_TIMEOUT(ui.window.document().study()->samples.areFeatures, 60000);
        QVERIFY(!ui.view().corruption.isOn());
        auto* choice = ui.find<QComboBox>("attack");
        QTest::keyClick(choice, Qt::Key_Home);
        QVERIFY(ui.waitForMessage("Corruptions are for images"));
        QCOMPARE(choice->currentText(), "FGSM");
    }
};

JOSTLE_SUITE(corruption_slider, CorruptionSliderTest, QApplication)

#include "corruption_slider_test.moc"
