#pragma once

#include <string_view>

namespace jostle {

/// Has the allocator reuse freed blocks of a tensor's size. Otherwise each new weight set is mapped afresh,
/// and its page faults cost more than computing it. A program calls this once, at its start.
void keepFreedMemory();

/// Of this machine, in bytes.
double physicalMemory();

/// Refuses what is larger than the memory that is left, within the process's and its container's caps. The
/// system would grant it, and kill the program once it is used. `what` begins the sentence.
void requireMemory(double bytes, std::string_view what);

} // namespace jostle
