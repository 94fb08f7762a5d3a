#pragma once

#include "core/control.h"

#include <vector>

namespace jostle {

/// Pieces of work that don't depend on each other. Their results are bytes, so that a thread, another rank
/// and the journal of an earlier run can all supply them.
struct Units {
    using Compute = std::function<std::string(size_t unit, size_t worker)>;
    using Take = std::function<void(size_t unit, std::string result)>;

    /// The name is unique within the experiment. Journals outlive releases, so the name must change when a
    /// result's layout does. Without a name, the units stay in this process and are not journalled.
    std::string name;
    std::vector<size_t> list; ///< The units' numbers, in the order in which they are handed out.
    int threads = 1;
    Compute compute;
    /// This gets each result once, one at a time, in any order.
    Take take;
    /// This is called before any unit is computed, and not at all if the journal has every result.
    std::function<void()> prepare;
    /// Bulky results stay in the journal only until the next bulky ones are written.
    bool bulky = false;
    /// Whether only the leading rank needs the results.
    bool leaderOnly = false;
};

/// The list of units from 0 to `count` − 1.
std::vector<size_t> firstUnits(size_t count);

/// Hands the units out as workers come free, and returns when all are taken. Every rank calls it together.
void share(const Units& units, const Control& control);

/// How many workers to cut the work for. A resumed job keeps its first run's number, and so its units.
size_t plannedWorkers(int threads, const Control& control);

/// Settles any other size that shapes the units. Every rank gets the leader's `value`, or in a resumed job
/// the value of the first run.
size_t plannedSize(const std::string& name, size_t value, const Control& control);

} // namespace jostle
