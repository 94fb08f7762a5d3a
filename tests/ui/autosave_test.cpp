#include "files/autosave.h"
#include "support/suite.h"
#include "support/support.h"
#include "ui/driver.h"

#include <QApplication>
#include <QDir>
#include <QSignalSpy>
#include <QTest>

#include <future>

using namespace jostle;
using namespace jostle::testing;

class AutosaveTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void aDraftThatHasToWaitLeavesTheWorkAlone() {
        Workspace work;
        QWidget window;
        Autosave autosave(work, window);
        work.document.open({.limit = 2});
        const auto isDone = [](const LiveJob& job) { return job.state() == LiveJob::State::Done; };
        QVERIFY(QTest::qWaitFor(
            [&] { return isDone(work.live<CurveKind>()) && isDone(work.live<NoiseKind>()); }, 60000));

        // A slow save keeps the worker busy.
        std::promise<void> gate;
        autosave.keep(
            [opened = gate.get_future().share()](const Project&, const Snapshot&) { opened.wait(); });
        work.trainingSetup.change([](TrainingChoices& choices) { choices.request.seed = 5; });
        QSignalSpy looks(&autosave, &Autosave::changed);
        QVERIFY(looks.wait(60000));
        QVERIFY(!looks.wait(1300));

        const QDir drafts(qt(scratch_.path("settings/jostle/unsaved")));
        QCOMPARE(drafts.entryList({"*.jostle"}).size(), 0);
        gate.set_value();
        QVERIFY(QTest::qWaitFor([&] { return drafts.entryList({"*.jostle"}).size() == 1; }, 60000));
        QCOMPARE(looks.size(), 1);
    }
};

JOSTLE_SUITE(autosave, AutosaveTest, QApplication)
#include "autosave_test.moc"
