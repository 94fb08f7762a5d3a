#pragma once

#include "core/error.h"
#include "work/journal.h"
#include "work/ranks.h"

#include <optional>

namespace jostle {

/// What an experiment's results depend on. Each entry is a noun, such as "model", and that thing's digest.
using Identity = std::vector<std::pair<std::string, std::string>>;

struct Journalling {
    /// If the path is empty, the journal is a file in the user's cache that is named after the experiment.
    std::string path;
    bool resume = false;
};

/// Gets one experiment's units done: from its journal where it can, and else by the ranks.
class UnitScheduler {
public:
    /// Every rank makes one together. It refuses on a rank whose identity is not the leader's.
    UnitScheduler(Ranks& ranks, int threads, const Identity& identity, Journalling options);

    Ranks& ranks() const { return ranks_; }
    size_t workers() const { return workers_; }
    size_t plannedWorkers() const { return planned_; }
    size_t planned(const std::string& name, size_t value);
    void share(const Units& units, const Control& control);
    /// An experiment that is made of others gives each a section, which keeps their units' names apart.
    void enterSection(const std::string& name) { section_ = name + '/'; }

    /// Call this when the experiment is done. It returns the journal's path if it is in the cache and held
    /// nothing before.
    std::string finish();
    size_t resumedUnits() const { return resumed_; }
    /// A journal that can't be kept doesn't end the job, but leaves a warning here.
    const Warnings& warnings() const { return warnings_; }

private:
    void openJournal();
    std::string recalled(const Units& units);
    void record(const Units& units, size_t unit, std::string_view result, double seconds);
    void giveUpJournal(const InputError& cause);
    std::string prefixFor(size_t workers) const { return fmt::format("{}/{}/", scope_, workers); }
    std::string bulkPath() const { return fmt::format("{}.{}.bulk", journal_->path(), scope_); }

    Ranks& ranks_;
    Journalling options_;
    std::string scope_;
    std::string section_;
    size_t workers_ = 1;
    size_t planned_ = 1;
    size_t resumed_ = 0;
    std::optional<Journal> journal_;
    std::optional<Journal> bulk_;
    std::string bulkName_;
    Warnings warnings_;
};

} // namespace jostle
