#pragma once

#include <cstddef>
#include <cstdint>

/// These limits lie far above real use. A file that is past one is refused before anything is allocated for
/// it.
namespace jostle::limits {

constexpr uint64_t fileBytes = uint64_t{16} << 30;
constexpr int64_t imagePixels = 250'000'000;
/// A TIFF's tile may have this many pixels, however small the image is.
constexpr int64_t spareTilePixels = int64_t{4096} * 4096;
constexpr int64_t tensorValues = int64_t{1} << 31;
constexpr size_t graphNodes = 200'000;
constexpr int jsonNesting = 100;

} // namespace jostle::limits
