#include "support/suite.h"
#include "support/support.h"
#include "ui/driver.h"

#include <QApplication>
#include <QClipboard>
#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <QProcess>
#include <QSplitter>
#include <QTabBar>
#include <QTest>

using namespace jostle;
using namespace jostle::testing;

class EditTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void aDragIsOneStepAndANewChangeEndsRedo() {
        Driver ui({.limit = 4});
        QVERIFY(ui.settle());
        const double start = ui.view().eps;
        ui.drag("epsSlider", 0.3, 0.9, 20);
        const double dragged = ui.view().eps;
        ui.drag("noiseSlider", 0.1, 0.7, 20);
        const double level = ui.view().level;
        QVERIFY(dragged != start && level > 0);

        ui.trigger("Undo");
        QVERIFY(ui.view().eps == dragged && ui.view().level == 0);
        ui.trigger("Undo");
        QVERIFY(ui.settle());
        QCOMPARE(ui.shown().request.eps, start);
        ui.trigger("Redo");
        ui.trigger("Redo");
        QVERIFY(ui.view().eps == dragged && ui.view().level == level);

        ui.trigger("Undo");
        ui.type("epsField", "3/255");
        QTest::keyClick(ui.find("epsField"), Qt::Key_Y, Qt::ControlModifier);
        QCOMPARE(ui.view().level, 0);
        QTest::keyClick(ui.find("epsField"), Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(ui.view().eps, dragged);
    }

    void undoBringsBackWhatAChangeReset() {
        Driver ui({.model = "sample:fashion-two-heads", .limit = 4});
        QVERIFY(ui.settle());
        ui.window.document().changeView([](View& view) {
            view.comparison.target = 7;
            view.tensor = 3;
        });
        const View before = ui.window.document().view();
        ui.choose("head", "is_top");
        QVERIFY(ui.settle() && !ui.view().target);
        ui.trigger("Undo");
        QVERIFY(ui.settle());
        QCOMPARE(ui.window.document().study()->head().name, "garment");
        QVERIFY(ui.window.document().view() == before);
        ui.trigger("Redo");
        QVERIFY(ui.settle());
        QCOMPARE(ui.window.document().study()->head().name, "is_top");

        ui.window.document().open({.limit = 3});
        QVERIFY(ui.settle());
        QTest::keyClick(&ui.window, Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(ui.settle());
        QCOMPARE(ui.window.document().study()->samples.size(), 3U);
    }

    void theDividersStayWhereTheyWerePut() {
        QList<int> sizes;
        {
            Driver ui({.limit = 4});
            auto* splitter = ui.find<QSplitter>("sidebarDivider");
            splitter->setSizes({splitter->sizes()[0] + 40, splitter->sizes()[1] - 40});
            sizes = splitter->sizes();
            ui.window.close();
        }
        const Driver ui({.limit = 4});
        QCOMPARE(ui.find<QSplitter>("sidebarDivider")->sizes().front(), sizes.front());
    }
};

JOSTLE_SUITE(edit, EditTest, QApplication)
#include "edit_test.moc"
