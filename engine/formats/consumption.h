#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// A reader uses all that a file says, or refuses the part that it would pass over.
namespace jostle::formats {

/// Whether one of the patterns in `list`, which has spaces between them, matches `name`.
bool isListed(std::string_view name, std::string_view list);

inline constexpr size_t anyNumber = static_cast<size_t>(-1);

/// What a reader takes of a family of ops. Each list is one for `isListed`.
struct Signature {
    std::string_view ops;
    size_t mostInputs = 1;
    /// The attributes that the translation honours, or whose value it checks.
    std::string_view consumed;
    /// The attributes that can't change the result.
    std::string_view harmless;
};

/// Refuses an input or an attribute that the op's signature has no place for. An op that no signature lists
/// takes one input and no attributes.
void requireConsumed(const std::vector<Signature>& signatures, std::string_view op, size_t inputs,
                     const std::vector<std::string>& attributes);

} // namespace jostle::formats
