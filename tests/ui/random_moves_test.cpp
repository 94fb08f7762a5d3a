#include "support/suite.h"
#include "support/support.h"
#include "ui/driver.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>
#include <QRandomGenerator>
#include <QTest>
#include <QToolButton>

using namespace jostle;
using namespace jostle::testing;

class RandomMovesTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    QRandomGenerator random_{static_cast<quint32>(qEnvironmentVariableIntValue("JOSTLE_MOVES_SEED"))};

    template <class List>
    auto anyOf(const List& list) {
        return list[random_.bounded(static_cast<int>(list.size()))];
    }

    QPoint anywhereIn(const QWidget* widget) {
        return {random_.bounded(std::max(1, widget->width())),
                random_.bounded(std::max(1, widget->height()))};
    }

    /// A button's menu would wait for an answer.
    static bool opensAMenu(const QWidget* widget) {
        const auto* push = qobject_cast<const QPushButton*>(widget);
        const auto* tool = qobject_cast<const QToolButton*>(widget);
        return (push != nullptr && push->menu() != nullptr) || (tool != nullptr && tool->menu() != nullptr);
    }

    /// Working one child may delete others, such as the entries of the recent files.
    template <class Child>
    static QList<QPointer<Child>> guarded(const QWidget& parent) {
        const QList<Child*> children = parent.findChildren<Child*>();
        return {children.begin(), children.end()};
    }

    void workAControl(Driver& ui) {
        QList<QWidget*> controls = ui.window.findChildren<QWidget*>();
        controls.removeIf([](const QWidget* each) {
            return !each->isVisible() || !each->isEnabled() || each->accessibleName().isEmpty() ||
                   opensAMenu(each);
        });
        QWidget* control = anyOf(controls);
        if (qobject_cast<QComboBox*>(control) != nullptr || control->inherits("QAbstractSpinBox")) {
            QTest::keyClick(control, anyOf(QList{Qt::Key_Up, Qt::Key_Down, Qt::Key_Down}));
        } else if (auto* field = qobject_cast<QLineEdit*>(control)) {
            field->setText(
                anyOf(QStringList{"", "0", "3/255", "5%", "1", "-1", "1e30", "nan", "Bag", "*", "<b>"}));
            QTest::keyClick(field, Qt::Key_Return);
        } else if (qobject_cast<QAbstractButton*>(control) != nullptr) {
            QTest::mouseClick(control, Qt::LeftButton);
        } else {
            const auto* list = qobject_cast<QAbstractItemView*>(control);
            QWidget* surface = list != nullptr ? list->viewport() : control;
            const QPoint from = anywhereIn(surface);
            const QPoint to = random_.bounded(2) == 0 ? from : anywhereIn(surface);
            QTest::mousePress(surface, Qt::LeftButton, {}, from);
            QTest::mouseMove(surface, to);
            QTest::mouseRelease(surface, Qt::LeftButton, {}, to);
        }
    }

    void move(Driver& ui) {
        const QStringList entries{"&Undo",   "&Undo",   "&Redo",   "&Next image", "Copy as &command",
                                  "Explore", "Gallery", "Weights", "Train"};
        const std::vector<StudyRequest> files{
            {.limit = 6},
            {.model = "sample:fashion-two-heads", .limit = 1},
            {.model = fixture("models/timm-resnet"), .data = {samplePhotos}},
            {.model = fixture("models/checkpoint-if")},
            {.model = scratch_.path("missing.onnx")}};
        const int kind = random_.bounded(100);
        if (kind < 2) {
            ui.window.document().open(anyOf(files));
        } else if (kind < 16) {
            const QString entry = anyOf(entries);
            for (const auto& action : guarded<QAction>(ui.window))
                if (QAction* alive = action.data(); alive != nullptr && alive->text() == entry)
                    alive->trigger();
        } else {
            workAControl(ui);
        }
        if (QWidget* popup = QApplication::activePopupWidget())
            popup->close();
        for (const auto& dialog : guarded<QDialog>(ui.window))
            if (dialog && dialog->isVisible() && (dialog->isModal() || random_.bounded(20) == 0))
                dialog->reject();
        QTest::qWait(random_.bounded(3));
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void thePanesNeverGoStale() {
#ifdef __SANITIZE_ADDRESS__
        constexpr int moves = 300;
#else
        constexpr int moves = 2000;
#endif
        Driver ui({.limit = 6});
        const Workspace& work = ui.window.work();
        int compared = 0;
        for (int done = 1; done <= moves; ++done) {
            move(ui);
            if (done % 50 != 0)
                continue;
            QVERIFY2(ui.settle(), qPrintable(QString("No rest after move %1").arg(done)));
            if (const auto& result = work.comparison.result()) {
                QVERIFY(result->study == work.document.study() && result->comparison.request == ui.view());
                ++compared;
            } else {
                QVERIFY(!work.document.canExplore() || !work.comparison.failure().isEmpty());
            }
        }
        QVERIFY(compared > 0);
    }

    void noTwoActionsShareAShortcut() {
        const Driver ui({.limit = 1});
        QSet<QKeySequence> taken;
        for (const QAction* action : ui.window.findChildren<QAction*>()) {
            for (const QKeySequence& keys : action->shortcuts()) {
                QVERIFY2(!taken.contains(keys), qPrintable(keys.toString()));
                taken.insert(keys);
            }
        }
    }
};

JOSTLE_SUITE(random_moves, RandomMovesTest, QApplication)
#include "random_moves_test.moc"
