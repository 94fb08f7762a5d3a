#include "core/parallel.h"

#include "core/threads.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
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

} // namespace jostle
