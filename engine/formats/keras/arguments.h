#pragma once

#include "formats/emitter.h"
#include "formats/keras/model.h"

#include <optional>
#include <string>
#include <variant>
#include <vector>

/// The arguments that a functional model calls its layers with.
namespace jostle::keras {

/// One output of one call of a layer.
struct Reference {
    std::string layer;
    size_t call;
    size_t output;
};

using Argument = std::variant<Reference, formats::Constant>;

/// The tensors and the plain numbers in `value`, in their order.
std::vector<Argument> argumentsOf(const Json& value);
std::vector<Reference> referencesOf(const Json& value);

/// The keyword arguments of one call, which is an entry of "inbound_nodes".
Json keywordsOf(const Json& call);

/// Checks the keyword arguments of one call, and refuses any that Jostle would pass over. Returns the
/// argument "training", if the call has it.
std::optional<bool> consumeKeywords(const Json& call, const std::string& layer);

} // namespace jostle::keras
