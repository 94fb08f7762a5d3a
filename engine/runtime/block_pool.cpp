#include "runtime/block_pool.h"

#include <cstring>

namespace jostle {

std::shared_ptr<std::byte> BlockPool::share(std::shared_ptr<std::byte> block, size_t bytes) {
    constexpr size_t worthSharing = 64 << 10;
    if (bytes < worthSharing)
        return block;
    const std::scoped_lock lock(mutex_);
    const auto [begin, end] = bySize_.equal_range(bytes);
    for (auto entry = begin; entry != end; ++entry)
        if (auto known = entry->second.lock(); known && std::memcmp(known.get(), block.get(), bytes) == 0)
            return known;
    bySize_.emplace(bytes, block);
    return block;
}

} // namespace jostle
