#pragma once

namespace jostle {

/// Has the allocator reuse freed blocks of a tensor's size. Otherwise each new weight set is mapped afresh,
/// and its page faults cost more than computing it. A program calls this once, at its start.
void keepFreedMemory();

/// Of this machine, in bytes.
double physicalMemory();

} // namespace jostle
