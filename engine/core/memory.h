#pragma once

#include <string_view>

namespace jostle {

/// Has the allocator reuse freed blocks of a tensor's size. Otherwise each new weight set is mapped afresh,
/// and its page faults cost more than computing it. A program calls this once, at its start.
void keepFreedMemory();

/// The size of this machine's memory, in bytes.
double physicalMemory();

/// Refuses an allocation that is larger than the memory left within the process's and its container's caps.
/// The system would grant it, and kill the program once it is used. `what` is the subject of the refusal's
/// sentence.
void requireMemory(double bytes, std::string_view what);

} // namespace jostle
