#include "mpi/post_office.h"

#include "io/digest.h"
#include "work/packing.h"

#include <mpi.h>
#include <sched.h>

#include <list>
#include <map>
#include <utility>

namespace jostle {
namespace {

using namespace std::chrono_literals;

int ranksSharingMyCores() {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);
    const uint64_t digest = Digest().add({reinterpret_cast<const char*>(&cores), sizeof cores}).value();
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm same = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_split(machine, static_cast<int>(digest % INT32_MAX), 0, &same);
    int count = 1;
    MPI_Comm_size(same, &count);
    MPI_Comm_free(&same);
    MPI_Comm_free(&machine);
    return count;
}

} // namespace

/// Letters of any length, in order between two ranks.
class PostOffice::Transport {
public:
    void send(Letter letter) {
        // MPI counts in ints, so a long letter goes in pieces. All but the last have a tag of their own.
        constexpr size_t piece = size_t{1} << 30;
        const auto bytes = std::make_shared<const std::string>(std::move(letter.bytes));
        for (size_t at = 0; at <= bytes->size(); at += piece) {
            const size_t length = std::min(piece, bytes->size() - at);
            sending_.push_back({bytes, MPI_REQUEST_NULL});
            // Synchronous, so that a send that is complete has been received.
            MPI_Issend(bytes->data() + at, static_cast<int>(length), MPI_BYTE, static_cast<int>(letter.rank),
                       length == piece ? continuedTag : static_cast<int>(letter.kind), MPI_COMM_WORLD,
                       &sending_.back().request);
        }
    }

    std::optional<Letter> receive() {
        sending_.remove_if([](Sending& each) {
            int done = 0;
            MPI_Test(&each.request, &done, MPI_STATUS_IGNORE);
            return done != 0;
        });
        // A probe that finds nothing may only just have fetched what the next will find.
        for (int misses = 0; misses < 2;) {
            int found = 0;
            MPI_Status status;
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
            if (found == 0) {
                ++misses;
                continue;
            }
            int length = 0;
            MPI_Get_count(&status, MPI_BYTE, &length);
            std::string& bytes = begun_[status.MPI_SOURCE];
            bytes.resize(bytes.size() + static_cast<size_t>(length));
            MPI_Recv(bytes.data() + bytes.size() - length, length, MPI_BYTE, status.MPI_SOURCE,
                     status.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (status.MPI_TAG != continuedTag)
                return Letter{static_cast<Letter::Kind>(status.MPI_TAG),
                              static_cast<size_t>(status.MPI_SOURCE), std::exchange(bytes, {})};
        }
        return std::nullopt;
    }

    bool isSending() const { return !sending_.empty(); }

    /// Drops what still comes, until no rank has anything on its way.
    void close() {
        while (isSending())
            receive();
        MPI_Request everyone = MPI_REQUEST_NULL;
        MPI_Ibarrier(MPI_COMM_WORLD, &everyone);
        for (int done = 0; done == 0; MPI_Test(&everyone, &done, MPI_STATUS_IGNORE))
            receive();
    }

private:
    static constexpr int continuedTag = 100;

    struct Sending {
        std::shared_ptr<const std::string> bytes;
        MPI_Request request;
    };

    std::list<Sending> sending_;
    std::map<int, std::string> begun_;
};

PostOffice::PostOffice(int& count, char**& arguments) {
    int provided = 0;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    int number = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &number);
    rank_ = static_cast<size_t>(number);
    MPI_Comm_size(MPI_COMM_WORLD, &number);
    count_ = static_cast<size_t>(number);
    neighbours_ = ranksSharingMyCores();
}

void PostOffice::send(Letter letter) {
    {
        const std::scoped_lock lock(mutex_);
        outgoing_.push_back(std::move(letter));
    }
    posted_.notify_one();
}

std::optional<Letter> PostOffice::receive(Letter::Kind kind, Letter::Kind other,
                                          std::chrono::milliseconds patience) {
    const auto oldest = [&] {
        return std::ranges::find_if(
            incoming_, [&](const Letter& each) { return each.kind == kind || each.kind == other; });
    };
    std::unique_lock lock(mutex_);
    if (!arrived_.wait_for(lock, patience, [&] { return oldest() != incoming_.end(); }))
        return std::nullopt;
    const auto found = oldest();
    Letter letter = std::move(*found);
    incoming_.erase(found);
    return letter;
}

Letter PostOffice::receive(Letter::Kind kind) {
    for (;;)
        if (std::optional<Letter> letter = receive(kind, kind, 1h))
            return std::move(*letter);
}

void PostOffice::reportEnd(const Ending& ending) {
    send({Letter::Kind::Ended, 0, Packer().add(ending.status).add(ending.message).release()});
}

void PostOffice::noteEnding(const Letter& letter) {
    Unpacker parts(letter.bytes);
    const auto status = parts.take<ExitStatus>();
    const std::string message(parts.takeText());
    const auto now = std::chrono::steady_clock::now();
    if (status == Done) {
        if (letter.rank == 0)
            deadline_ = now;
    } else if (letter.rank == 0) {
        ending_ = {status, message};
        deadline_ = now;
    } else if (!deadline_) {
        // A fault that all ranks share is better told by the leader, which may be about to find it.
        ending_ = {status, fmt::format("Rank {} failed. {}", letter.rank, message)};
        deadline_ = now + 1s;
    }
}

bool PostOffice::isOver() const {
    return dismissed_ || (deadline_ && std::chrono::steady_clock::now() >= *deadline_);
}

/// Whether anything went or came.
bool PostOffice::exchange(Transport& transport) {
    std::deque<Letter> letters;
    {
        const std::scoped_lock lock(mutex_);
        letters.swap(outgoing_);
    }
    bool busy = !letters.empty();
    for (Letter& letter : letters)
        transport.send(std::move(letter));
    while (std::optional<Letter> letter = transport.receive()) {
        busy = true;
        if (letter->kind == Letter::Kind::Ended) {
            noteEnding(*letter);
        } else if (letter->kind == Letter::Kind::Dismissal) {
            dismissed_ = true;
        } else {
            const std::scoped_lock lock(mutex_);
            incoming_.push_back(std::move(*letter));
            arrived_.notify_all();
        }
    }
    return busy;
}

Ending PostOffice::serve() {
    // MPI's own waits spin, which would take a core from the work. This naps, for longer the quieter it is.
    constexpr std::chrono::microseconds shortest = 50us;
    constexpr std::chrono::microseconds longest = 1ms;
    Transport transport;
    for (auto nap = shortest; !isOver();) {
        nap =
            exchange(transport) ? shortest : std::min(2 * nap, transport.isSending() ? longest / 5 : longest);
        std::unique_lock lock(mutex_);
        posted_.wait_for(lock, nap, [this] { return !outgoing_.empty(); });
    }
    for (size_t other = 1; rank_ == 0 && other < count_; ++other)
        transport.send({Letter::Kind::Dismissal, other, {}});
    transport.close();
    MPI_Finalize();
    return ending_;
}

} // namespace jostle
