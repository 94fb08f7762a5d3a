#pragma once

#include "cli/program.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace jostle {

struct Letter {
    enum class Kind { Broadcast, Ask, Grant, Finished, Ended, Dismissal };

    Kind kind;
    size_t rank; ///< That it goes to, or came from.
    std::string bytes;
};

/// Carries letters between ranks. It is the only user of MPI, on the main thread, and never blocks in it. So
/// it hears of an error on any rank whatever the program is doing, and no rank waits for ever.
class PostOffice {
public:
    PostOffice(int& count, char**& arguments);

    size_t rank() const { return rank_; }
    size_t count() const { return count_; }
    /// Those on this machine that may use the very same cores, this one among them.
    int ranksOnTheseCores() const { return neighbours_; }

    // For the program's threads.
    void send(Letter letter);
    /// The oldest of either kind; none if `patience` runs out.
    std::optional<Letter> receive(Letter::Kind kind, Letter::Kind other, std::chrono::milliseconds patience);
    Letter receive(Letter::Kind kind);
    void reportEnd(const Ending& ending);

    /// Until the job is over on all ranks, and MPI with it. The leader gets how it ended, and the others
    /// `Done`.
    Ending serve();

private:
    class Transport;

    bool exchange(Transport& transport);
    void noteEnding(const Letter& letter);
    bool isOver() const;

    size_t rank_ = 0;
    size_t count_ = 1;
    int neighbours_ = 1;

    std::mutex mutex_;
    std::condition_variable posted_;
    std::condition_variable arrived_;
    std::deque<Letter> outgoing_;
    std::deque<Letter> incoming_;

    bool dismissed_ = false;
    Ending ending_;
    std::optional<std::chrono::steady_clock::time_point> deadline_;
};

} // namespace jostle
