#pragma once

namespace jostle {

/// Ends the threads that the calling thread's primitives ran on. Once all teams together have more threads
/// than there are cores, OpenMP makes each of them sleep between layers, which doubles a small model's time.
void dismissTeam();

} // namespace jostle
