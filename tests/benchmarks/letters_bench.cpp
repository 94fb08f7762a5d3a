#include "mpi/post_office.h"
#include "work/journal.h"

#include <algorithm>
#include <cstdio>
#include <thread>

// What coordination costs, on two ranks: mpirun -n 2 letters_bench JOURNAL. It prints JSON.
namespace {

using namespace jostle;
using enum Letter::Kind;

constexpr size_t resultBytes = 200;

/// Answers and journals, as the leader of a job does.
void lead(PostOffice& office, const std::string& path) {
    Journal journal(path);
    for (size_t unit = 0;; ++unit) {
        const Letter letter = office.receive(Ask);
        if (letter.bytes.empty())
            return;
        office.send({Grant, letter.rank, "a unit"});
        journal.add("units", unit, std::string_view(letter.bytes).substr(0, resultBytes));
    }
}

/// The median time until `count` letters have their answers, from a leader that has gone quiet.
double secondsFor(PostOffice& office, int rounds, size_t count, size_t bytes) {
    std::vector<double> times;
    for (int round = 0; round < rounds; ++round) {
        std::vector<std::string> letters(count, std::string(bytes, 'x'));
        std::this_thread::sleep_for(std::chrono::microseconds(5000 + 37 * round));
        const Stopwatch watch;
        for (std::string& letter : letters)
            office.send({Ask, 0, std::move(letter)});
        for (size_t answered = 0; answered < count; ++answered)
            office.receive(Grant);
        times.push_back(watch.seconds());
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

void ask(PostOffice& office) {
    constexpr size_t crowd = 1000;
    constexpr size_t modelBytes = 50'000'000;
    const double wait = secondsFor(office, 101, 1, resultBytes);
    const double each = secondsFor(office, 21, crowd, resultBytes) / crowd;
    const double rate = modelBytes / secondsFor(office, 11, 1, modelBytes);
    std::printf("{\"wait\": %g, \"each\": %g, \"bytes_per_second\": %g}\n", wait, each, rate);
    office.send({Ask, 0, {}});
}

} // namespace

int main(int count, char** arguments) {
    if (count != 2)
        return BadInput;
    PostOffice office(count, arguments);
    const std::jthread program([&] {
        if (office.rank() == 0)
            lead(office, arguments[1]);
        else
            ask(office);
        office.reportEnd({Done});
    });
    return office.serve().status;
}
