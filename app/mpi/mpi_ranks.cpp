#include "mpi/mpi_ranks.h"

#include "core/stopwatch.h"
#include "core/threads.h"
#include "work/packing.h"

#include <atomic>
#include <future>
#include <utility>

namespace jostle {

using enum Letter::Kind;

int MpiRanks::cores() const {
    return std::max(1, Ranks::cores() / office_.ranksOnTheseCores());
}

void MpiRanks::broadcast(std::string& bytes) {
    // Down a binary tree, so that no rank sends more than two copies.
    if (!leads())
        bytes = office_.receive(Broadcast).bytes;
    for (const size_t child : {2 * rank() + 1, 2 * rank() + 2})
        if (child < count())
            office_.send({Broadcast, child, bytes});
}

void MpiRanks::handOut(const Units& units, const Control& control) {
    if (count() == 1) {
        Ranks::handOut(units, control);
    } else if (leads()) {
        lead(units, control);
    } else {
        forEachUnit(static_cast<size_t>(units.threads), units.threads, [&](size_t, size_t worker) {
            try {
                askAndWork(units, worker);
            } catch (...) {
                // At once: the other workers would first work through all that is left.
                office_.reportEnd(endingOf(std::current_exception()));
                throw;
            }
        });
        office_.send({Finished, 0, {}});
    }
}

/// Each letter brings the last results, and asks for more. Quick units go many to a letter.
void MpiRanks::askAndWork(const Units& units, size_t worker) {
    constexpr double secondsForALetter = 0.1;
    std::vector<std::pair<size_t, std::string>> results;
    double seconds = 0;
    for (size_t done = 0;;) {
        const auto affordable =
            static_cast<size_t>(secondsForALetter * static_cast<double>(done) / (seconds + 1e-9));
        Packer ask;
        ask.add(std::max<size_t>(std::min(affordable, done), 1));
        for (const auto& [unit, result] : std::exchange(results, {}))
            ask.add(unit).add(result);
        office_.send({Ask, 0, ask.release()});
        const auto granted = Unpacker(office_.receive(Grant).bytes).takeList<size_t>();
        if (granted.empty())
            return;
        const Stopwatch watch;
        for (const size_t unit : granted)
            results.emplace_back(unit, units.compute(unit, worker));
        done += granted.size();
        seconds += watch.seconds();
    }
}

void MpiRanks::lead(const Units& units, const Control& control) {
    std::mutex handing;
    std::mutex taking;
    std::span<const size_t> left = units.list;
    const auto next = [&](size_t wanted) {
        const std::scoped_lock lock(handing);
        const size_t fair =
            std::max<size_t>(left.size() / (2 * count() * static_cast<size_t>(units.threads)), 1);
        const auto granted = left.first(std::min({wanted, fair, left.size()}));
        left = left.subspan(granted.size());
        return granted;
    };
    const auto take = [&](size_t unit, std::string result) {
        const std::scoped_lock lock(taking);
        units.take(unit, std::move(result));
    };
    const auto abandon = [&] {
        const std::scoped_lock lock(handing);
        left = {};
    };
    // This thread stays free to answer, since a unit can take minutes.
    std::future<void> own = std::async(std::launch::async, [&] {
        forEachUnit(units.list.size(), units.threads, [&](size_t, size_t worker) {
            for (const size_t unit : next(1))
                take(unit, units.compute(unit, worker));
        });
    });
    try {
        for (size_t working = count() - 1; working > 0;) {
            control.checkpoint();
            if (own.valid() && own.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
                own.get();
            const std::optional<Letter> letter =
                office_.receive(Ask, Finished, std::chrono::milliseconds(50));
            if (!letter || letter->kind == Finished) {
                working -= letter ? 1 : 0;
                continue;
            }
            Unpacker ask(letter->bytes);
            office_.send({Grant, letter->rank, Packer().add(next(ask.take<size_t>())).release()});
            while (!ask.atEnd()) {
                const auto unit = ask.take<size_t>();
                take(unit, std::string(ask.takeText()));
            }
        }
    } catch (...) {
        abandon();
        throw;
    }
    if (own.valid())
        own.get();
}

} // namespace jostle
