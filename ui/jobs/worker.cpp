#include "jobs/worker.h"

#include "core/threads.h"

#include <QCoreApplication>

#include <unistd.h>

namespace jostle {
namespace {

std::atomic<int> foregroundJobs = 0;

} // namespace

Worker::Worker(Priority priority) : priority_(priority), thread_([this] { loop(); }) {}

Worker::~Worker() {
    discard();
    {
        const std::scoped_lock lock(mutex_);
        closing_ = true;
    }
    wake_.notify_one();
    thread_.join();
}

void Worker::submit(Job job, Order order) {
    const uint64_t serial = ++submitted_;
    if (order != Order::Queue)
        oldestRunning_ = serial;
    if (order == Order::Replace)
        oldestShown_ = serial;
    setPaused(false);
    {
        const std::scoped_lock lock(mutex_);
        if (order != Order::Queue)
            std::erase_if(waiting_, [](const Ticket& ticket) { return !ticket.queued; });
        waiting_.push_back({serial, std::move(job), order == Order::Queue});
    }
    wake_.notify_one();
}

void Worker::stop() {
    oldestRunning_ = submitted_ + 1;
    setPaused(false);
}

void Worker::setPaused(bool paused) {
    paused_ = paused;
    paused_.notify_all();
}

void Worker::discard() {
    stop();
    oldestShown_ = submitted_ + 1;
    ended_ = submitted_;
}

bool Worker::shouldStop(uint64_t serial) const {
    using namespace std::chrono_literals;
    if (serial >= oldestRunning_)
        paused_.wait(true);
    const auto mustWait = [this] {
        return held_ || (priority_ == Priority::Background && foregroundJobs > 0);
    };
    while (mustWait() && serial >= oldestRunning_)
        std::this_thread::sleep_for(2ms);
    return serial < oldestRunning_;
}

void Worker::loop() {
    // The curves can't pause between checkpoints, so they yield to the window and the sliders' jobs. Any
    // nicer, and other programs would starve them. On Linux this holds for one thread and its children.
    [[maybe_unused]] const int niceness = ::nice(priority_ == Priority::Foreground ? 0 : 8);
    for (;;) {
        std::unique_lock lock(mutex_);
        const auto called = [this] { return closing_ || !waiting_.empty(); };
        if (!wake_.wait_for(lock, std::chrono::milliseconds(200), called)) {
            lock.unlock();
            dismissTeam();
            lock.lock();
            wake_.wait(lock, called);
        }
        if (waiting_.empty())
            return;
        const Ticket ticket = std::move(waiting_.front());
        waiting_.pop_front();
        lock.unlock();
        run(ticket);
    }
}

/// Qt carries only the call to look. A result passes under a lock of our own, which TSan can see.
void Worker::deliver(Delivery delivery) {
    const std::scoped_lock lock(mutex_);
    delivered_.push_back(std::move(delivery));
    QCoreApplication::postEvent(this, new QEvent(QEvent::User));
}

void Worker::customEvent(QEvent* /*event*/) {
    std::unique_lock lock(mutex_);
    if (delivered_.empty())
        return;
    const Delivery delivery = std::move(delivered_.front());
    delivered_.pop_front();
    lock.unlock();
    if (delivery.serial >= oldestShown_)
        delivery.show();
}

void Worker::run(const Ticket& ticket) {
    const uint64_t serial = ticket.serial;
    const JobContext context{
        Control([this, serial] { return shouldStop(serial); }),
        [this, serial](std::function<void()> show) { deliver({serial, std::move(show)}); }};
    Outcome outcome = Outcome::Failed;
    QString message;
    foregroundJobs += priority_ == Priority::Foreground ? 1 : 0;
    try {
        if (!ticket.queued)
            context.control.checkpoint();
        ticket.job(context);
        outcome = Outcome::Done;
    } catch (const Stopped&) {
        outcome = Outcome::Stopped;
    } catch (const std::bad_alloc&) {
        message = "There is not enough memory for this job.";
    } catch (const std::exception& error) {
        message = QString::fromUtf8(error.what());
    }
    foregroundJobs -= priority_ == Priority::Foreground ? 1 : 0;

    context.deliver([this, serial, outcome, message, queued = ticket.queued] {
        ended_ = serial;
        if (queued || serial == submitted_)
            Q_EMIT ended(outcome, message);
    });
}

} // namespace jostle
