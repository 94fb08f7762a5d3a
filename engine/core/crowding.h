#pragma once

namespace jostle {

/// Lets OpenMP's threads spin between layers while they have their cores to themselves, and has them sleep
/// while other programs want those cores. Spinning halves the time of a small model on a quiet machine. On a
/// busy one, it takes the core from the very thread that is waited for.
///
/// A thread calls this between its parallel regions, as often as it likes. It changes no result, and does
/// nothing if the user has set OMP_WAIT_POLICY or OMP_PROC_BIND.
void adaptToCrowding();

} // namespace jostle
