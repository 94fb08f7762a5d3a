#include "core/crowding.h"

#include "core/environment.h"
#include "core/threads.h"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <ctime>
#include <fstream>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>
#include <utility>

namespace jostle {
namespace {

using Clock = std::chrono::steady_clock;

/// The kernel counts idle time in hundredths of a second, so a shorter look would be mostly rounding.
constexpr std::chrono::milliseconds timeBetweenLooks{120};

/// Returns the seconds of this process's cores that no other program on this system has used so far, or
/// nothing where the system doesn't say.
std::optional<double> secondsLeftByOthers() {
    cpu_set_t allowed;
    if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return std::nullopt;
    std::ifstream statistics("/proc/stat");
    double ticks = 0;
    for (std::string line; std::getline(statistics, line) && line.starts_with("cpu");) {
        // The first line has no number, and sums all cores.
        if (line.starts_with("cpu "))
            continue;
        std::istringstream fields(line.substr(3));
        size_t core = 0;
        double other = 0;
        double idle = 0;
        double awaitingDisk = 0;
        double stolenByHost = 0;
        fields >> core >> other >> other >> other >> idle >> awaitingDisk >> other >> other >> stolenByHost;
        if (CPU_ISSET(core, &allowed))
            ticks += idle + awaitingDisk + stolenByHost;
    }
    if (ticks == 0)
        return std::nullopt;
    return ticks / static_cast<double>(::sysconf(_SC_CLK_TCK)) +
           static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

std::atomic<bool> isCrowded = false;

/// GCC's OpenMP can't be told to stop spinning once it has started. It does stop while it has more threads
/// than there are cores, so this keeps a spare team asleep for as long as the crowding lasts.
void keepSpareTeam() {
#pragma omp parallel num_threads(availableCores())
    {
#pragma omp barrier
    }
    isCrowded.wait(true);
}

void setCrowded(bool crowded) {
    if (isCrowded.exchange(crowded) == crowded)
        return;
    if (crowded)
        std::thread(keepSpareTeam).detach();
    else
        isCrowded.notify_all();
}

/// Whether other programs leave this one no more than about one core in all.
std::atomic<bool> hasOneCore = false;

/// Binds the other threads of the caller's team to `core`, or with none frees them again.
void gatherTeamOn(std::optional<int> core) {
    cpu_set_t cores;
    if (::sched_getaffinity(0, sizeof cores, &cores) != 0)
        return;
    if (core) {
        CPU_ZERO(&cores);
        CPU_SET(*core, &cores);
    }
#pragma omp parallel
    if (omp_get_thread_num() > 0)
        ::sched_setaffinity(0, sizeof cores, &cores);
}

void lookAtTheCores(int team) {
    static std::atomic<Clock::time_point> lastLook;
    static std::mutex mutex;
    static std::optional<double> leftBefore;
    if (Clock::now() - lastLook.load() < timeBetweenLooks)
        return;
    const std::unique_lock lock(mutex, std::try_to_lock);
    if (!lock.owns_lock())
        return;
    const Clock::time_point now = Clock::now();
    const std::chrono::duration<double> elapsed = now - lastLook.exchange(now);
    const std::optional<double> left = secondsLeftByOthers();
    if (left && leftBefore) {
        // One busy program takes half of a core from the thread that it shares that core with.
        constexpr double bearableLoss = 0.35;
        constexpr double aboutOne = 1.15;
        const double cores = (*left - *leftBefore) / elapsed.count();
        setCrowded(cores < team - bearableLoss);
        hasOneCore = cores < aboutOne;
    }
    leftBefore = left;
}

} // namespace

void adaptToCrowding() {
    static const bool isChosen =
        !environmentVariable("OMP_WAIT_POLICY").empty() || omp_get_proc_bind() != omp_proc_bind_false;
    const int team = omp_get_max_threads();
    if (team == 1 || isChosen || omp_in_parallel() != 0)
        return;
    lookAtTheCores(team);

    // Waking a thread on another core costs more than it gains then, so the team takes turns on one. Fewer
    // threads would do as well, but would round differently whenever the machine happened to be busy.
    thread_local std::optional<int> gatheredOn;
    const int here = ::sched_getcpu();
    const std::optional<int> wanted = hasOneCore && here >= 0 ? std::optional(here) : std::nullopt;
    if (std::exchange(gatheredOn, wanted) != wanted)
        gatherTeamOn(wanted);
}

} // namespace jostle
