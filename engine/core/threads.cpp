#include "core/threads.h"

#include <omp.h>

#include <exception>

namespace jostle {

ThreadScope::ThreadScope(int threads) : before_(omp_get_max_threads()) {
    omp_set_num_threads(threads);
}

ThreadScope::~ThreadScope() {
    omp_set_num_threads(before_);
}

void forEachOnTeam(size_t count, const std::function<void(size_t)>& work) {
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
