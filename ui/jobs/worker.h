#pragma once

#include "core/control.h"

#include <QObject>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace jostle {

/// What a job can do while it runs.
struct JobContext {
    Control control;

    /// Runs a function on the window's thread, unless the job has been replaced by then.
    std::function<void(std::function<void()>)> deliver;
};

/// A thread that runs jobs for the window, which itself never computes.
class Worker : public QObject {
    Q_OBJECT

public:
    /// Background jobs pause while any foreground job runs.
    enum class Priority { Foreground, Background };

    enum class Order {
        Replace, ///< Earlier jobs are stopped, and their results dropped.
        Follow, ///< Earlier jobs are stopped, but one that finishes anyway is shown: a drag needs its frames.
        Queue   ///< Runs after the earlier jobs, and is never dropped.
    };

    enum class Outcome { Done, Stopped, Failed };

    using Job = std::function<void(const JobContext&)>;

    explicit Worker(Priority priority);
    ~Worker() override;

    void submit(Job job, Order order = Order::Replace);

    /// The job ends as stopped, and what it has delivered stands.
    void stop();

    /// Stops the job, and drops whatever it has yet to deliver.
    void discard();

    /// Holds the running job at its next checkpoint, until it is resumed, stopped or replaced.
    void setPaused(bool paused);
    /// Is like a pause, but applies to later jobs too.
    void setHeld(bool held) { held_ = held; }

    bool isBusy() const { return ended_ < submitted_; }

Q_SIGNALS:
    /// For the newest job, and for every queued one. `message` says why it failed.
    void ended(jostle::Worker::Outcome outcome, const QString& message);

protected:
    void customEvent(QEvent* event) override;

private:
    struct Ticket {
        uint64_t serial;
        Job job;
        bool queued;
    };

    struct Delivery {
        uint64_t serial;
        std::function<void()> show;
    };

    void loop();
    void deliver(Delivery delivery);
    void run(const Ticket& ticket);
    bool shouldStop(uint64_t serial) const;

    const Priority priority_;
    uint64_t submitted_ = 0;
    uint64_t ended_ = 0;
    std::atomic<uint64_t> oldestRunning_ = 0;
    std::atomic<uint64_t> oldestShown_ = 0;
    std::atomic<bool> paused_ = false;
    std::atomic<bool> held_ = false;

    std::mutex mutex_;
    std::condition_variable wake_;
    std::deque<Ticket> waiting_;
    std::deque<Delivery> delivered_;
    bool closing_ = false;
    std::thread thread_;
};

} // namespace jostle
