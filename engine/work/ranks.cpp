#include "work/ranks.h"

#include "core/threads.h"
#include "work/unit_scheduler.h"

#include <mutex>

namespace jostle {

int Ranks::cores() const {
    return availableCores();
}

void Ranks::agree(const std::string& value, const std::string& what) {
    std::string leaders = value;
    broadcast(leaders);
    if (leaders != value)
        refuse("It differs from rank 0 in its {}. Give every rank the same files, flags and program.", what);
}

void Ranks::handOut(const Units& units, const Control&) {
    std::mutex taking;
    forEachUnit(units.list.size(), units.threads, [&](size_t place, size_t worker) {
        std::string result = units.compute(units.list[place], worker);
        const std::scoped_lock lock(taking);
        units.take(units.list[place], std::move(result));
    });
}

Ranks& ranksOf(const Control& control) {
    static Ranks alone;
    return control.scheduler() != nullptr ? control.scheduler()->ranks() : alone;
}

} // namespace jostle
