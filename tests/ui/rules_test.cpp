#include "experiments/evaluation/evaluation.h"
#include "pages/weights_page.h"
#include "support/suite.h"
#include "support/support.h"
#include "ui/driver.h"
#include "widgets/heat_map_view.h"

#include <QApplication>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QTabBar>
#include <QTableView>
#include <QTest>
#include <QTreeWidget>

using namespace jostle;
using namespace jostle::testing;

class RulesTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const StudyRequest few_{.limit = 8};

    static const Study& studyOf(Driver& ui) { return *ui.window.document().study(); }
    static const Hardware& hardwareOf(Driver& ui) { return studyOf(ui).request.hardware; }

    static QString accuracyOf(const Study& study) {
        return qt(percent(evaluate(study).heads[0].metrics.at("accuracy")));
    }

    static void showBits(Driver& ui, int view) {
        ui.trigger("Weights");
        ui.find<QTabBar>("bitViews")->setCurrentIndex(view);
        ui.find<QTabBar>("weightViews")->setCurrentIndex(6);
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void aRuleIsSetInTheTreeAndShownEverywhere() {
        Driver ui(few_);
        const Study loaded = studyOf(ui);
        QVERIFY(!ui.find("rulesBadge")->isVisible());
        ui.trigger("Weights");
        auto* tree = ui.find<QTreeWidget>("tensorTree");
        QTest::keyClick(tree, Qt::Key_Return);
        ui.find<QLineEdit>("ruleTensors")->setText("nothing*");
        VERIFY_CONTAINS(ui.find<QLabel>("ruleVerdict")->text(), "No tensor matches");
        QVERIFY(!ui.find("applyRule")->isEnabled());
        ui.find<QLineEdit>("ruleTensors")->setText("conv*.weight");
        ui.find<QLineEdit>("ruleLevel")->setText("2");
        QTest::keyClick(ui.find("ruleLevel"), Qt::Key_Return);
        QVERIFY(ui.settle(true));
        QCOMPARE(hardwareOf(ui).rules, std::vector<std::string>{"conv*.weight=quantize:2"});
        QCOMPARE(tree->currentItem()->text(1), "Quantise 2 bits");
        QVERIFY(studyOf(ui).samples.store == loaded.samples.store);
        VERIFY_CONTAINS(ui.find("headline")->accessibleDescription(),
                        "Under rules: " + accuracyOf(studyOf(ui)));
        QTRY_COMPARE(ui.find<QLabel>("loadedAccuracy")->text(), accuracyOf(loaded) + " without them");
        VERIFY_CONTAINS(ui.window.work().live<CurveKind>().chart<Plot>({}).subtitle,
                        "With conv*.weight=quantize:2");
        VERIFY_CONTAINS(footnoteOf({}, studyOf(ui).assumptions), "conv*.weight=quantize:2");

        ui.type("activationNoise", "5%");
        QVERIFY(ui.settle());
        QCOMPARE(hardwareOf(ui).seed, std::optional<uint64_t>(0));
        ui.trigger("Explore");
        ui.click("rulesBadge");
        QVERIFY(tree->isVisible());
        ui.click("removeRule");
        QVERIFY(ui.settle());
        QCOMPARE(hardwareOf(ui).summary(), "5% activation noise");
        ui.click("clearRules");
        QVERIFY(ui.settle());
        QVERIFY(studyOf(ui).classifier.network == loaded.classifier.network);
        QVERIFY(!ui.find("rulesBadge")->isVisible());
    }

    void weightsAreEditedZeroedFlippedAndUndone() {
        Driver ui(few_);
        ui.trigger("Weights");
        ui.window.findChild<WeightsPage*>()->reveal("conv2.weight", 9 + 4);
        QVERIFY(ui.settle());
        auto* table = ui.find<QTableView>("tensorValues");
        QCOMPARE(table->currentIndex().column(), 13);
        QTest::keyClick(table, Qt::Key_F2);
        QTest::keyClicks(table->findChild<QLineEdit*>(), "-900");
        QTest::keyClick(table->findChild<QLineEdit*>(), Qt::Key_Return);
        QTRY_COMPARE(hardwareOf(ui).edits, std::vector<std::string>{"conv2.weight[0,1,1,1]=-900"});
        QVERIFY(ui.settle());
        VERIFY_CONTAINS(table->currentIndex().data().toString(), "→ -900");
        VERIFY_CONTAINS(ui.find<QLabel>("editedPrediction")->text(), " → ");
        QCOMPARE(ui.shown().clean,
                 Session(studyOf(ui).classifier, {}).predict(studyOf(ui).samples.image(0).pixels));

        QAction* sign = ui.find<QMenu>("flip-fp16")->actions().front();
        sign->trigger();
        QVERIFY(ui.settle());
        VERIFY_CONTAINS(table->currentIndex().data().toString(), "→ 900");
        sign->trigger();
        QVERIFY(ui.settle());
        QCOMPARE(hardwareOf(ui).edits.size(), 1U);

        ui.choose("editScope", "Channel");
        ui.click("zeroWeights");
        QVERIFY(ui.settle());
        QCOMPARE(hardwareOf(ui).edits.back(), "conv2.weight[:,1,:,:]=0");
        QCOMPARE(ui.find<QListWidget>("ruleList")->count(), 2);
        ui.trigger("Undo");
        QVERIFY(ui.settle());
        QCOMPARE(hardwareOf(ui).edits.size(), 1U);
        VERIFY_CONTAINS(table->currentIndex().data().toString(), "→ -900");
    }

    void theBitMapFollowsItsFormatAndTheFewestBitsBecomeRules() {
        Driver ui(few_);
        ui.window.document().changeView([](View& view) {
            view.comparison.noise.tensors = {"conv1.weight"};
            view.mapTrials = 1;
        });
        showBits(ui, 0);
        ui.choose("bitFormat", "fp16");
        ui.type("bitRate", "50");
        QVERIFY(ui.settle(true));
        const HeatMap& map = ui.find<HeatMapView>("bitMap")->map();
        QCOMPARE(map.columns.size(), 16);
        VERIFY_CONTAINS(map.columnTitle, "15 sign · 14–10 exponent · 9–0 mantissa");
        QCOMPARE_LT(map.at(QPoint(1, 0)).share, map.at(QPoint(15, 0)).share);

        showBits(ui, 1);
        ui.type("allowedLoss", "100%");
        QVERIFY(ui.settle(true));
        VERIFY_CONTAINS(ui.find<QLabel>("widthsVerdict")->text(), "4 images that the search didn't use");
        ui.click("useWidths");
        QVERIFY(ui.settle());
        QCOMPARE(hardwareOf(ui).rules, std::vector<std::string>{"conv1.weight=quantize:2"});
    }
};

JOSTLE_SUITE(rules, RulesTest, QApplication)
#include "rules_test.moc"
