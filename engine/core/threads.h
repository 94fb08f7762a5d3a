#pragma once

#include <cstddef>
#include <functional>

namespace jostle {

/// The cores that this process may use.
int availableCores();

/// Hands out units 0 to count − 1, in order, to workers 0 to `workers` − 1 as they come free. The caller
/// is worker 0. The first exception ends the hand-out, and is thrown again when all workers are back.
void forEachUnit(size_t count, int workers, const std::function<void(size_t unit, size_t worker)>& work);

/// Sets how many threads the calling thread's primitives and kernels use, until it goes out of scope.
class ThreadScope {
public:
    explicit ThreadScope(int threads);
    ~ThreadScope();
    ThreadScope(const ThreadScope&) = delete;
    ThreadScope& operator=(const ThreadScope&) = delete;

private:
    int before_;
};

/// Hands out items to the calling thread's OpenMP team: the threads that its primitives run on, which are
/// awake already. An exception is thrown again when all are back.
void forEachOnTeam(size_t count, const std::function<void(size_t)>& work);

/// Ends the calling thread's OpenMP team. Once all teams together have more threads than there are cores,
/// OpenMP makes each of them sleep between layers, which doubles a small model's time.
void dismissTeam();

namespace detail {
void splitRange(size_t count, size_t valuesEach, void (*call)(const void*, size_t, size_t), const void* body);
}

/// Calls `body(begin, end)` on shares of `count` items, one share a thread if that pays. Allocates nothing.
template <class Body>
void splitRange(size_t count, size_t valuesEach, const Body& body) {
    detail::splitRange(
        count, valuesEach,
        [](const void* erased, size_t begin, size_t end) { (*static_cast<const Body*>(erased))(begin, end); },
        &body);
}

} // namespace jostle
