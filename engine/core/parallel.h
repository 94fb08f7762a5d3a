#pragma once

#include <cstddef>
#include <functional>

namespace jostle {

/// The cores that this process may use.
int availableCores();

/// Hands out units 0 to count − 1, in order, to workers 0 to `workers` − 1 as they come free. The caller
/// is worker 0. The first exception ends the hand-out, and is thrown again when all workers are back.
void forEachUnit(size_t count, int workers, const std::function<void(size_t unit, size_t worker)>& work);

} // namespace jostle
