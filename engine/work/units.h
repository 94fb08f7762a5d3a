#pragma once

#include "core/control.h"

#include <vector>

namespace jostle {

/// Pieces of work that don't depend on each other. Their results are bytes, so that a thread, another rank
/// and the journal of an earlier run can all supply them.
struct Units {
    using Compute = std::function<std::string(size_t unit, size_t worker)>;
    using Take = std::function<void(size_t unit, std::string result)>;

    /// Unique within the experiment. Journals outlive releases, so it changes when a result's layout does.
    /// Without one, the units stay in this process and are not journalled.
    std::string name;
    std::vector<size_t> list; ///< In the order of handing out.
    int threads = 1;
    Compute compute;
    Take take;                     ///< Gets each result once, one at a time, in any order.
    std::function<void()> prepare; ///< Called before any is computed, unless the journal has them all.
    bool bulky = false;            ///< The results are journalled only until the next bulky ones are.
    bool leaderOnly = false;       ///< The other ranks need no results.
};

/// 0 to `count` − 1.
std::vector<size_t> firstUnits(size_t count);

/// Hands the units out as workers come free, and returns when all are taken. Every rank calls it together.
void share(const Units& units, const Control& control);

/// How many workers to cut the work for. A resumed job keeps its first run's number, and so its units.
size_t plannedWorkers(int threads, const Control& control);

/// The same for any other size that shapes the units: the leader's `value`, or that of its first run.
size_t plannedSize(const std::string& name, size_t value, const Control& control);

} // namespace jostle
