#include "style/appearance.h"
#include "support/suite.h"
#include "support/support.h"
#include "ui/driver.h"
#include "window/manual_window.h"
#include "window/screen_fit.h"

#include <QComboBox>
#include <QFileDialog>
#include <QMenuBar>
#include <QPushButton>
#include <QRandomGenerator>
#include <QScreen>
#include <QScrollArea>
#include <QSettings>
#include <QTabBar>
#include <QTest>
#include <QTimer>

using namespace jostle;
using namespace jostle::testing;

/// Tests what surrounds the pages: messages, the sidebar, text zoom, help and the window's place.
class FrameTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const StudyRequest few_{.limit = 2};

    static QList<QRect> placesOfControls(const Driver& ui) {
        QList<QRect> places;
        for (const char* name : {"panes", "epsSlider", "attackPlot", "messages", "open", "optionsButton"})
            places << QRect(ui.find(name)->mapTo(&ui.window, QPoint()), ui.find(name)->size());
        return places;
    }

    static qsizetype cardsInView(const Driver& ui) {
        return std::ranges::count_if(ui.window.findChildren<NoticeCard*>(), &QWidget::isVisible);
    }

    static QSize leastContentSize(const Driver& ui) {
        return static_cast<QScrollArea*>(ui.window.centralWidget())->widget()->minimumSizeHint();
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }
    void cleanup() { QSettings().clear(); }

    void messagesMoveNothingAndNotesFade() {
        Driver ui(few_);
        QVERIFY(ui.settle(true));
        const QList<QRect> before = placesOfControls(ui);
        Messages& messages = ui.window.messages();
        for (int warning = 0; warning < 7; ++warning)
            messages.file(QString("cause%1").arg(warning), {Notice::Level::Warning, "Something is amiss."});
        messages.post("note", {Notice::Level::Info, "Saved it."});
        messages.post("error", {Notice::Level::Error, "It failed."});
        QCoreApplication::processEvents();
        QCOMPARE(placesOfControls(ui), before);
        QCOMPARE(cardsInView(ui), 2);
        QCOMPARE(ui.find<QPushButton>("messages")->text(), "8 warnings");

        QCOMPARE(ui.window.findChildren<QTimer*>("fadeTimer").size(), 1);
        ui.window.findChild<QTimer*>("fadeTimer")->start(0);
        QTRY_COMPARE_WITH_TIMEOUT(cardsInView(ui), 1, 60000);

        messages.dismissAll("cause");
        QCOMPARE(ui.find<QPushButton>("messages")->text(), "1 warning");
        QTest::keyClick(&ui.window, Qt::Key_F8);
        QCOMPARE(ui.find("messageList")->findChildren<NoticeCard*>().size(), 2);
        QTest::keyClick(ui.find("messageList"), Qt::Key_Escape);
        QVERIFY(!ui.find("messageList")->isVisible());
    }

    void aCommandThatCannotRunSaysWhy() {
        Driver ui(few_);
        QTest::keyClick(&ui.window, Qt::Key_Y, Qt::ControlModifier);
        QCOMPARE(ui.messages(), "There is no change to redo.");
        QTest::mouseClick(ui.find("redraw"), Qt::LeftButton);
        VERIFY_CONTAINS(ui.messages(), "The weight noise is off");

        // The panes still show the earlier ε, which must not be what is saved.
        ui.type("epsField", "3/255");
        ui.trigger("Adversarial image…");
        VERIFY_CONTAINS(ui.messages(), "The attack is still running");
        QVERIFY(ui.window.findChildren<QFileDialog*>().isEmpty());
    }

    void aTargetThatIsNoClassIsRefused() {
        Driver ui(few_);
        ui.type("target", "bag");
        QCOMPARE(ui.view().target, 8);
        ui.type("target", "zebra");
        VERIFY_CONTAINS(ui.messages(), "zebra");
        QCOMPARE(ui.find<QComboBox>("targetBox")->currentText(), "Bag");
    }

    void everyAttackAndNoiseIsExplainedInItsList() {
        const Driver ui(few_);
        for (const char* name : {"attack", "noise"}) {
            const auto* combo = ui.find<QComboBox>(name);
            QVERIFY(combo->count() >= 10);
            for (int place = 0; place < combo->count(); ++place)
                QVERIFY(combo->itemData(place, Qt::ToolTipRole).toString().endsWith('.'));
        }
    }

    void theSidebarFoldsAndStaysFolded() {
        {
            Driver ui(few_);
            const int before = ui.find("panes")->width();
            ui.click("foldSidebar");
            QTRY_VERIFY(ui.find("panes")->width() > before + 200);
            ui.window.close();
        }
        Driver ui(few_);
        QVERIFY(!ui.find("sidebar")->isVisible());
        QTest::keyClick(&ui.window, Qt::Key_B, Qt::ControlModifier);
        QVERIFY(ui.find("sidebar")->isVisible());
    }

    void textZoomsAndTheWindowGoesFullScreen() {
        Driver ui(few_);
        const int line = ui.find("headline")->fontMetrics().height();
        const int field = ui.find("epsField")->width();
        const QSize size = ui.window.size();
        for (int step = 0; step < 9; ++step)
            QTest::keyClick(&ui.window, Qt::Key_Plus, Qt::ControlModifier);
        QCoreApplication::processEvents();
        QVERIFY(std::abs(ui.find("headline")->fontMetrics().height() - 2 * line) <= 2);
        QVERIFY(ui.find("epsField")->width() > field * 3 / 2);
        QCOMPARE(ui.window.size(), size);
        QTRY_VERIFY(!ui.find("sidebar")->isVisible());
        ui.trigger("Weights");
        ui.trigger("Train");
        QTest::keyClick(&ui.window, Qt::Key_0, Qt::ControlModifier);
        ui.trigger("Explore");
        QTRY_COMPARE(ui.find("epsField")->width(), field);
        QTRY_VERIFY(leastContentSize(ui).width() <= size.width());

        QTest::keyClick(&ui.window, Qt::Key_F11);
        QVERIFY(ui.window.isFullScreen());
        ui.trigger("Full screen");
        QVERIFY(!ui.window.isFullScreen());
    }

    void theWelcomeComesOnceAndLeadsToAJob() {
        QVERIFY(Welcome::isFirstStart());
        Driver ui(few_);
        ui.trigger("Welcome");
        QVERIFY(!Welcome::isFirstStart());
        ui.click("welcomeWeights");
        QVERIFY(!ui.find("welcome")->isVisible());
        QVERIFY(ui.find("tensorTree")->isVisible());

        QTest::keyClick(&ui.window, Qt::Key_F1);
        QVERIFY(ui.window.findChild<ManualWindow*>()->isVisible());
    }

    void everyPageFitsASmallScreen() {
        Driver ui(few_);
        for (const char* page : {"Explore", "Gallery", "Weights", "Train"}) {
            ui.trigger(page);
            QVERIFY(ui.settle());
            // This leaves room for the frame, the status bar and a desktop's panel.
            QVERIFY2(leastContentSize(ui).width() <= 1240, page);
            QVERIFY2(leastContentSize(ui).height() <= 610, page);
        }
    }

    void noTwoControlsInViewShareAnAltLetter() {
        Driver ui(few_);
        for (const char* page : {"Explore", "Gallery", "Weights", "Train"}) {
            ui.trigger(page);
            QVERIFY(ui.settle());
            QStringList texts;
            for (const QAction* menu : ui.window.findChild<QMenuBar*>()->actions())
                texts << menu->text();
            for (const QWidget* widget : ui.window.findChildren<QWidget*>())
                if (widget->isVisible() &&
                    (widget->inherits("QLabel") || widget->inherits("QAbstractButton")))
                    texts << widget->property("text").toString();
            QSet<QKeySequence> taken;
            for (const QString& text : texts) {
                const QKeySequence keys = QKeySequence::mnemonic(text);
                QVERIFY2(keys.isEmpty() || !taken.contains(keys), qPrintable(page + (": " + text)));
                taken.insert(keys);
            }
            QVERIFY(taken.size() > 5);
        }
    }

    void aWindowFromALargerScreenOpensOnThisOne() {
        {
            MainWindow earlier;
            earlier.setGeometry(300, 200, 2400, 1300);
            earlier.close();
            QSettings().setValue("geometry", earlier.saveGeometry());
        }
        MainWindow window;
        window.show();
        QVERIFY(window.screen()->availableGeometry().contains(window.geometry()));
        fitOnScreen(window);
        QTRY_VERIFY(window.screen()->availableGeometry().contains(window.frameGeometry()));
    }

    void fittingKeepsTheFrameOnScreenAndLeavesAFittingWindowAlone() {
        QRandomGenerator random(1);
        const QRect screen(1920, 30, 1280, 690);
        const QMargins frame(2, 28, 2, 6);
        for (int trial = 0; trial < 500; ++trial) {
            const QPoint corner(random.bounded(1000, 3500), random.bounded(-300, 700));
            const QRect wanted(corner, QSize(random.bounded(1, 1600), random.bounded(1, 900)));
            const QRect fitted = fittedInto(screen, wanted, frame);
            QVERIFY(screen.contains(fitted + frame));
            QCOMPARE(fitted == wanted, screen.contains(wanted + frame));
        }
    }
};

JOSTLE_SUITE(frame, FrameTest, QApplication)
#include "frame_test.moc"
