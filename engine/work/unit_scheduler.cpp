#include "work/unit_scheduler.h"

#include "io/digest.h"
#include "io/files.h"
#include "work/packing.h"

#include <filesystem>
#include <set>
#include <utility>

namespace jostle {
namespace {

/// A job that resumes prunes nothing, since its later parts' journals may be old.
std::string cachedJournal(const std::string& scope, bool prunes) {
    namespace fs = std::filesystem;
    constexpr std::chrono::days keptFor(30);
    const fs::path folder = fs::path(cacheFolder()) / "jostle" / "journals";
    std::error_code ignored;
    fs::create_directories(folder, ignored);
    for (const auto& entry : fs::directory_iterator(folder, ignored))
        if (prunes && !entry.path().filename().string().starts_with(scope) &&
            entry.last_write_time(ignored) < fs::file_time_type::clock::now() - keptFor)
            fs::remove(entry, ignored);
    return (folder / (scope + ".journal")).string();
}

} // namespace

UnitScheduler::UnitScheduler(Ranks& ranks, int threads, const Identity& identity, Journalling options)
    : ranks_(ranks), options_(std::move(options)) {
    Digest scope;
    for (const auto& [noun, digest] : identity) {
        ranks_.agree(digest, noun);
        scope.add(digest);
    }
    scope_ = scope.hex();
    planned_ = workers_ = ranks_.count() * static_cast<size_t>(threads);
    if (ranks_.leads())
        openJournal();
    std::string counts = Packer().add(workers_).add(planned_).release();
    ranks_.broadcast(counts);
    Unpacker leaders(counts);
    workers_ = leaders.take<size_t>();
    planned_ = leaders.take<size_t>();
}

void UnitScheduler::openJournal() {
    try {
        journal_.emplace(options_.path.empty() ? cachedJournal(scope_, !options_.resume) : options_.path);
        size_t most = 0;
        // Earlier runs may have cut the work for different numbers of workers. This resumes the one that
        // finished the most units.
        if (const auto cuts = journal_->earlier().find(scope_);
            options_.resume && cuts != journal_->earlier().end()) {
            for (const auto& [workers, nothing] : cuts->second) {
                size_t units = 0;
                for (const auto& [name, results] : journal_->earlier())
                    units += name.starts_with(prefixFor(workers)) ? results.size() : 0;
                if (workers > 0 && units >= most) {
                    most = units;
                    planned_ = workers;
                }
            }
        }
        journal_->add(scope_, planned_, {});
        if (std::error_code ignored; std::filesystem::exists(bulkPath(), ignored))
            bulk_.emplace(bulkPath());
    } catch (const InputError& error) {
        if (!options_.path.empty())
            throw;
        giveUpJournal(error);
    }
}

void UnitScheduler::giveUpJournal(const InputError& cause) {
    journal_.reset();
    bulk_.reset();
    warnings_.push_back({"journal-failed", fmt::format("This run can't be resumed. {}", cause.what())});
}

std::string UnitScheduler::recalled(const Units& units) {
    const std::optional<Journal>& journal = units.bulky ? bulk_ : journal_;
    Packer known;
    if (!options_.resume || !journal)
        return known.release();
    if (const auto results = journal->earlier().find(prefixFor(planned_) + section_ + units.name);
        results != journal->earlier().end())
        for (const size_t unit : units.list)
            if (const auto result = results->second.find(unit); result != results->second.end())
                known.add(unit).add(result->second);
    return known.release();
}

void UnitScheduler::record(const Units& units, size_t unit, std::string_view result, double seconds) {
    // Bulky results that come this quickly are cheaper to compute again than to write.
    constexpr double worthKeeping = 1;
    if (!journal_ || (units.bulky && seconds < worthKeeping))
        return;
    const std::string name = prefixFor(planned_) + section_ + units.name;
    try {
        if (!units.bulky) {
            journal_->add(name, unit, result);
            return;
        }
        if (!bulk_)
            bulk_.emplace(bulkPath());
        // The bulk file holds the results of one name at a time.
        if (bulkName_ != name) {
            bulkName_ = name;
            if (!bulk_->earlier().contains(name))
                bulk_->clear();
        }
        bulk_->add(name, unit, result);
    } catch (const InputError& error) {
        giveUpJournal(error);
    }
}

size_t UnitScheduler::planned(const std::string& name, size_t value) {
    const Units plan{name, {0}};
    std::string bytes = recalled(plan);
    ranks_.broadcast(bytes);
    if (Unpacker earlier(bytes); !earlier.atEnd()) {
        earlier.take<size_t>(); // This skips the unit's number.
        return std::max<size_t>(Unpacker(earlier.takeText()).take<size_t>(), 1);
    }
    bytes = Packer().add(value).release();
    record(plan, 0, bytes, 0);
    ranks_.broadcast(bytes);
    return Unpacker(bytes).take<size_t>();
}

void UnitScheduler::share(const Units& units, const Control& control) {
    ranks_.agree(fmt::format("{} {}", units.name, units.list.size()), "units of work");
    const bool takes = ranks_.leads() || !units.leaderOnly;
    std::set<size_t> finished;
    const auto spread = [&](std::string results, bool taken) {
        ranks_.broadcast(results);
        for (Unpacker each(results); !each.atEnd();) {
            const auto unit = each.take<size_t>();
            const std::string_view result = each.takeText();
            if (finished.insert(unit).second && taken)
                units.take(unit, std::string(result));
        }
    };
    spread(recalled(units), takes);
    resumed_ += finished.size();

    Units open = units;
    std::erase_if(open.list, [&](size_t unit) { return finished.contains(unit); });
    if (open.list.empty())
        return;
    if (units.prepare)
        units.prepare();
    const bool passesOn = ranks_.count() > 1 && !units.leaderOnly;
    const Stopwatch watch;
    Packer fresh;
    open.take = [&](size_t unit, std::string result) {
        record(units, unit, result, watch.seconds());
        if (passesOn)
            fresh.add(unit).add(result);
        units.take(unit, std::move(result));
    };
    ranks_.handOut(open, control);
    if (passesOn)
        spread(fresh.release(), !ranks_.leads());
}

std::string UnitScheduler::finish() {
    std::error_code ignored;
    if (bulk_)
        std::filesystem::remove(bulk_->path(), ignored);
    return journal_ && options_.path.empty() && journal_->earlier().empty() ? journal_->path() : "";
}

} // namespace jostle
