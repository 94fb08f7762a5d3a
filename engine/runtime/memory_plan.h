#pragma once

#include "runtime/program.h"

namespace jostle {

/// Where in one arena each buffer that isn't constant lives.
struct MemoryPlan {
    std::vector<size_t> offsets;
    size_t bytes = 0;
    /// For each buffer, these hold the first and the last step that touch it.
    std::vector<size_t> firstUse;
    std::vector<size_t> lastUse;
};

/// Reuses memory after its last reader, so that the working set stays in cache. What the backward pass
/// takes from the forward pass is kept to the end: several gradients can follow one forward pass.
MemoryPlan planMemory(const Program& program);

/// The block is aligned for any vector instruction, and is not initialised.
std::shared_ptr<std::byte> allocateBlock(size_t bytes);

} // namespace jostle
