#pragma once

#include <cstddef>
#include <cstdint>

/// Far above real use. Past them a file is refused before anything is allocated for it.
namespace jostle::limits {

constexpr uint64_t fileBytes = uint64_t{16} << 30;
constexpr int64_t imagePixels = 250'000'000;
constexpr int64_t spareTilePixels = int64_t{4096} * 4096; ///< However small the image.
constexpr int64_t tensorValues = int64_t{1} << 31;
constexpr size_t graphNodes = 200'000;
constexpr int jsonNesting = 100;

} // namespace jostle::limits
