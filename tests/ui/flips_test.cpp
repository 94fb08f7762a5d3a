#include "support/suite.h"
#include "support/toy_studies.h"
#include "ui/driver.h"
#include "widgets/plot_view.h"

#include <QLabel>
#include <QTabBar>
#include <QTableView>
#include <QTreeWidget>

using namespace jostle;
using namespace jostle::testing;

/// The Weights page's view of the worst bits.
class FlipsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void aFlipLeadsToItsWeightAndARunToResults() {
        Driver ui(twoHeadRequest(scratch_, 12));
        QVERIFY(ui.settle());
        ui.trigger("Weights");
        ui.find<QTabBar>("bitViews")->setCurrentIndex(2);
        ui.find<QTabBar>("weightViews")->setCurrentIndex(6);
        ui.type("bitsUntil", "0");
        ui.type("mostFlips", "2");
        QVERIFY(ui.settle(true));
        const Study& study = *ui.window.document().study();
        const WorstBits direct = worstBits(study, {.until = 0, .most = 2});
        auto* list = ui.find<QTreeWidget>("worstBits");
        QCOMPARE(list->topLevelItemCount(), 2);
        const std::vector<Series> series = ui.find<PlotView>("flipsPlot")->plot().series;
        QCOMPARE(series.size(), 2U);
        QCOMPARE(series[0].curve.points.back().value, direct.curve.points.back().value);
        QCOMPARE(series[1].curve.points.back().value, direct.random.points.back().value);
        VERIFY_CONTAINS(ui.find<QLabel>("worstBitsVerdict")->text(), "With 2 flips");
        ui.click("flipsPlotPin");

        list->setFocus();
        QTest::keyClick(list, Qt::Key_End);
        QCOMPARE(ui.find<PlotView>("flipsPlot")->cursorValue(), 2.0);
        QTest::keyClick(list, Qt::Key_Return);
        QVERIFY(ui.settle());
        const auto* values = ui.find<QTableView>("tensorValues");
        QTRY_VERIFY(values->isVisible());
        QCOMPARE(ui.window.document().view().tensor, tensorOf(study, direct.flips[1]));
        const float loaded =
            study.network().weights()[tensorOf(study, direct.flips[1])]->values[direct.flips[1].index];
        QTRY_COMPARE(values->currentIndex().data(Qt::EditRole).toFloat(), loaded);

        ui.trigger("Results");
        QVERIFY(ui.settle());
        const Plot& kept = ui.find<PlotView>("resultsPlot")->plot();
        QCOMPARE(kept.xTitle, "Flipped bits");
        QCOMPARE(kept.series.at(0).curve.points.size(), 3U);
    }
};

JOSTLE_SUITE(flips, FlipsTest, QApplication)
#include "flips_test.moc"
