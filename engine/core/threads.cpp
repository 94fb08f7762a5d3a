#include "core/threads.h"

#include "core/crowding.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace jostle {

int availableCores() {
    return std::max(1, omp_get_num_procs());
}

void forEachUnit(size_t count, int workers, const std::function<void(size_t unit, size_t worker)>& work) {
    std::atomic<size_t> next = 0;
    std::exception_ptr failure;
    std::once_flag failed;
    const auto run = [&](size_t worker) {
        const ThreadScope alone(1);
        try {
            for (size_t unit = next++; unit < count; unit = next++)
                work(unit, worker);
        } catch (...) {
            next = count;
            std::call_once(failed, [&] { failure = std::current_exception(); });
        }
    };
    {
        std::vector<std::jthread> helpers;
        for (size_t worker = 1; worker < std::min(count, static_cast<size_t>(workers)); ++worker)
            helpers.emplace_back(run, worker);
        run(0);
    }
    if (failure)
        std::rethrow_exception(failure);
}

void dismissTeam() {
    omp_pause_resource_all(omp_pause_soft);
}

ThreadScope::ThreadScope(int threads) : before_(omp_get_max_threads()) {
    omp_set_num_threads(threads);
}

ThreadScope::~ThreadScope() {
    omp_set_num_threads(before_);
}

void forEachOnTeam(size_t count, const std::function<void(size_t)>& work) {
    adaptToCrowding();
    std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (size_t item = 0; item < count; ++item) {
        try {
            work(item);
        } catch (...) {
#pragma omp critical
            failure = std::current_exception();
        }
    }
    if (failure)
        std::rethrow_exception(failure);
}

void detail::splitRange(size_t count, size_t valuesEach, void (*call)(const void*, size_t, size_t),
                        const void* body) {
    constexpr size_t worthWakingThreads = 16384;
    if (omp_get_max_threads() == 1 || count < 2 || count * valuesEach < worthWakingThreads) {
        call(body, 0, count);
        return;
    }
#pragma omp parallel
    {
        const auto threads = static_cast<size_t>(omp_get_num_threads());
        const auto thread = static_cast<size_t>(omp_get_thread_num());
        const size_t begin = count * thread / threads;
        const size_t end = count * (thread + 1) / threads;
        if (begin < end)
            call(body, begin, end);
    }
}

} // namespace jostle
