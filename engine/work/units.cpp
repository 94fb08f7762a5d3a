#include "work/units.h"

#include "work/unit_scheduler.h"

#include <numeric>

namespace jostle {

std::vector<size_t> firstUnits(size_t count) {
    std::vector<size_t> list(count);
    std::iota(list.begin(), list.end(), 0);
    return list;
}

void share(const Units& units, const Control& control) {
    if (control.scheduler() != nullptr && !units.name.empty()) {
        control.scheduler()->share(units, control);
    } else if (!units.list.empty()) {
        if (units.prepare)
            units.prepare();
        Ranks().handOut(units, control);
    }
}

size_t plannedWorkers(int threads, const Control& control) {
    return control.scheduler() != nullptr ? control.scheduler()->plannedWorkers()
                                          : static_cast<size_t>(threads);
}

size_t plannedSize(const std::string& name, size_t value, const Control& control) {
    return control.scheduler() != nullptr ? control.scheduler()->planned(name, value) : value;
}

} // namespace jostle
