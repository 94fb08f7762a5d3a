#include "jobs/worker.h"
#include "support/suite.h"
#include "support/support.h"

#include <QSignalSpy>

#include <semaphore>

using namespace jostle;
using Order = Worker::Order;
using Outcome = Worker::Outcome;

class WorkerTest : public QObject {
    Q_OBJECT

    QList<int> shown_;
    std::binary_semaphore started_{0};
    std::binary_semaphore proceed_{0};

    Worker::Job showing(int number) {
        return [this, number](const JobContext& job) { job.deliver([this, number] { shown_ << number; }); };
    }

    /// Leaves the worker inside a job that ignores stops, until `proceed_`.
    void occupy(Worker& worker) {
        worker.submit([this](const JobContext& job) {
            started_.release();
            proceed_.acquire();
            showing(0)(job);
        });
        started_.acquire();
    }

private Q_SLOTS:
    void init() { shown_.clear(); }

    void theOrderDecidesWhatIsShown() {
        for (const auto& [order, expected] :
             {std::pair(Order::Replace, QList{3}), std::pair(Order::Follow, QList{0, 3}),
              std::pair(Order::Queue, QList{0, 1, 2, 3})}) {
            shown_.clear();
            Worker worker(Worker::Priority::Foreground);
            occupy(worker);
            for (const int number : {1, 2, 3})
                worker.submit(showing(number), order);
            proceed_.release();
            QTRY_VERIFY(!worker.isBusy());
            QCOMPARE(shown_, expected);
        }
    }

    void aJobEndsAsDoneStoppedOrFailed() {
        Worker worker(Worker::Priority::Foreground);
        QSignalSpy ended(&worker, &Worker::ended);
        worker.submit([](const JobContext&) { throw std::runtime_error("why"); });
        QVERIFY(ended.wait());
        worker.submit([](const JobContext& job) {
            for (;;)
                job.control.checkpoint();
        });
        worker.stop();
        QVERIFY(ended.wait());
        worker.submit(showing(1));
        QVERIFY(ended.wait());
        QCOMPARE(ended[0], (QVariantList{QVariant::fromValue(Outcome::Failed), "why"}));
        QCOMPARE(ended[1][0].value<Outcome>(), Outcome::Stopped);
        QCOMPARE(ended[2][0].value<Outcome>(), Outcome::Done);
    }

    void backgroundWorkWaitsForTheForeground() {
        Worker foreground(Worker::Priority::Foreground);
        Worker background(Worker::Priority::Background);
        occupy(foreground);
        background.submit(showing(1));
        QTest::qWait(50);
        const bool waited = shown_.isEmpty();
        proceed_.release();
        QVERIFY(waited);
        QTRY_COMPARE(shown_, (QList{0, 1}));
    }

    void queuedJobsOutliveAClose() {
        std::atomic<int> ran = 0;
        {
            Worker worker(Worker::Priority::Foreground);
            for (int i = 0; i < 20; ++i)
                worker.submit([&](const JobContext&) { ++ran; }, Order::Queue);
        }
        QCOMPARE(ran.load(), 20);
    }
};

JOSTLE_SUITE(worker, WorkerTest)
#include "worker_test.moc"
