#include "core/memory.h"

#include "core/error.h"

#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace jostle {
namespace {

/// Reads a size in bytes from the file's line that starts with `key`, such as "VmRSS: 120 kB".
double statedBytes(const char* path, std::string_view key, double otherwise) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);)
        if (line.starts_with(key))
            return 1024 * std::strtod(&line[key.size()], nullptr);
    return otherwise;
}

/// The lowest cap of this process's control group and those above it.
double containerCap() {
    double lowest = physicalMemory();
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        if (!line.starts_with("0::/"))
            continue;
        for (std::filesystem::path group = line.substr(3);; group = group.parent_path()) {
            std::ifstream capFile("/sys/fs/cgroup" + group.string() + "/memory.max");
            double cap = 0;
            if (capFile >> cap)
                lowest = std::min(lowest, cap);
            if (!group.has_relative_path())
                break;
        }
    }
    return lowest;
}

double memoryLeft() {
    double left = std::min(statedBytes("/proc/meminfo", "MemAvailable:", physicalMemory()) +
                               statedBytes("/proc/meminfo", "SwapFree:", 0),
                           containerCap() - statedBytes("/proc/self/status", "VmRSS:", 0));
    if (rlimit cap{}; ::getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY)
        left = std::min(left,
                        static_cast<double>(cap.rlim_cur) - statedBytes("/proc/self/status", "VmSize:", 0));
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    left = 256e6; // The fuzzer plays a small machine, and reports any larger allocation as unguarded.
#endif
    return std::max(left, 0.0);
}

} // namespace

void requireMemory(double bytes, std::string_view what) {
    constexpr double worthAsking = 64e6;
    if (bytes < worthAsking)
        return;
    const double left = memoryLeft();
    if (bytes > left)
        refuse("{} needs {:.2f} GB of memory, and {:.2f} GB is free.", what, bytes / 1e9, left / 1e9);
}

double physicalMemory() {
    return static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

void keepFreedMemory() {
#ifdef __GLIBC__
    // NOLINTBEGIN(concurrency-mt-unsafe): a program calls this before it starts its threads.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
    mallopt(M_TOP_PAD, 64 << 20);
// NOLINTEND(concurrency-mt-unsafe)
#endif
}

} // namespace jostle
