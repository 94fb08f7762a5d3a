#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace jostle {

/// Lets the plans of one network keep a single copy of the weights that they pack alike. It is safe to use
/// from any thread.
class BlockPool {
public:
    /// Returns a block in use that has the same bytes, or else `block`. Nothing may change either afterwards.
    std::shared_ptr<std::byte> share(std::shared_ptr<std::byte> block, size_t bytes);

private:
    std::mutex mutex_;
    std::multimap<size_t, std::weak_ptr<std::byte>> bySize_;
};

} // namespace jostle
