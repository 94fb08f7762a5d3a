#pragma once

#include "formats/keras/model.h"

#include <optional>

namespace jostle::keras {

/// Checks the keyword arguments of one call, which is an entry of "inbound_nodes", and refuses any that
/// Jostle would pass over. Returns the argument "training", if the call has it.
std::optional<bool> consumeKeywords(const Json& call, const std::string& layer);

} // namespace jostle::keras
