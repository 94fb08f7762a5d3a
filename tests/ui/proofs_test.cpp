#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_studies.h"
#include "ui/driver.h"
#include "widgets/plot_view.h"

#include <QApplication>
#include <QComboBox>
#include <QListView>
#include <QTest>

using namespace jostle;
using namespace jostle::testing;

/// Certificates in Explore, in the gallery and in Results.
class ProofsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    StudyRequest toyRequest(const char* activation) const {
        OnnxBuilder model({1, 1, 8, 8});
        model.dense(model.node(activation, {model.dense(model.node("Flatten", {"x"}), 64, 6)}), 6, 3);
        return {.model = model.save(scratch_.path(std::string(activation) + ".onnx")),
                .preprocess = "unit",
                .data = {randomPictures(scratch_, 6)}};
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void theFloorTheVerdictAndTheFilterFollowTheSwitch() {
        Driver ui(toyRequest("Relu"));
        Workspace& work = ui.window.work();
        work.document.changeView([](View& view) { view.proof.timeout = 0.02; });
        QVERIFY(ui.settle(true));
        QCOMPARE(work.live<CertifyKind>().state(), LiveJob::State::Empty);
        ui.click("prove");
        QVERIFY(ui.settle(true));
        const Plot plot = ui.find<PlotView>("attackPlot")->plot();
        QCOMPARE(plot.series.size(), 2U);
        QCOMPARE(plot.series[1].name, "Proven");
        for (size_t place = 0; place < plot.series[1].curve.points.size(); ++place) {
            const CurvePoint& floor = plot.series[1].curve.points[place];
            QVERIFY(floor.value <= plot.series[0].curve.points[place].value);
            QCOMPARE(floor.band.high, plot.series[0].curve.points[place].value);
        }

        const double radius = work.imageProofs().run<CertifyKind>().result->provenUpTo[0];
        QVERIFY(radius > 0);
        VERIFY_CONTAINS(ui.find("epsSlider")->toolTip(), "proven up to");
        work.document.changeView([&](View& view) { view.comparison.eps = radius; });
        QVERIFY(ui.settle(true));
        QCOMPARE(work.panes().verdictWord, "PROVEN");
        work.document.changeView([](View& view) { view.comparison.level = 1e-4; });
        QVERIFY(ui.settle());
        QCOMPARE(work.panes().verdictWord, "HELD");

        ui.click("attackPlotPin");
        QCOMPARE(work.runs.all().size(), 2U);
        ui.trigger("Gallery");
        QVERIFY(ui.settle(true));
        ui.find<QComboBox>("verdictFilter")->setFocus();
        QTest::keyClick(ui.find("verdictFilter"), Qt::Key_End);
        const Certificates& ofSet = *work.live<CertifyKind>().run<CertifyKind>().result;
        QCOMPARE(ui.find<QListView>("pairs")->model()->rowCount(),
                 qRound(6 * ofSet.shareOf(Decision::Certified, radius)));

        ui.trigger("Explore");
        ui.click("prove");
        QVERIFY(ui.settle(true));
        QCOMPARE(ui.find<PlotView>("attackPlot")->plot().series.size(), 1U);
        QVERIFY(!ui.messages().contains("fault"));
    }

    void aModelWithoutBoundsIsOfferedSmoothing() {
        Driver ui(toyRequest("Softplus"));
        ui.click("prove");
        QVERIFY(ui.waitForMessage("op Softplus"));
        QVERIFY(ui.settle(true));
        ui.applyRemedy();
        QVERIFY(ui.settle(true));
        QCOMPARE(ui.view().attack.norm, l2Norm());
        QCOMPARE(ui.find<PlotView>("attackPlot")->plot().series.at(1).name, "Certified by vote");
        QVERIFY(ui.window.work().panes().verdictWord != "PROVEN");
    }
};

JOSTLE_SUITE(proofs, ProofsTest, QApplication)

#include "proofs_test.moc"
