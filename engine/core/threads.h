#pragma once

#include <cstddef>
#include <functional>

namespace jostle {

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

/// Hands out items to the calling thread's team: the threads that its primitives run on, which are awake
/// already. An exception is thrown again when all are back.
void forEachOnTeam(size_t count, const std::function<void(size_t)>& work);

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
