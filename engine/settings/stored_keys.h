#pragma once

#include "core/error.h"

#include <string_view>
#include <vector>

/// A result says how it is stored in a function `storedKeys(io, value)`, which calls `io(key, member)` for
/// each member. The one list serves both writing and reading. The keys are released, so a new one raises the
/// version of the experiment file.
namespace jostle {

/// A member that is stored as base64.
template <class List>
struct Packed {
    List& list;
};

/// An enumeration that is stored by name.
template <class Enum>
struct Named {
    Enum& value;
    std::vector<std::string_view> names;
};

template <class Io>
void storedKeys(Io& io, Warning& warning) {
    io("code", warning.code);
    io("message", warning.message);
}

/// Stores the two members that the result of every long experiment has.
template <class Io, class Result>
void storeProgress(Io& io, Result& result) {
    io("done", result.done);
    io("warnings", result.warnings);
    if constexpr (Io::reads)
        io.require(result.done >= 0 && result.done < 1.001, "done by a share from 0 to 1");
}

} // namespace jostle
