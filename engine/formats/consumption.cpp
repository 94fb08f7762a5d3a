#include "formats/consumption.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>

namespace jostle::formats {

bool isListed(std::string_view name, std::string_view list) {
    while (!list.empty()) {
        const std::string_view pattern = list.substr(0, list.find(' '));
        if (matchesGlob(pattern, name))
            return true;
        list.remove_prefix(std::min(pattern.size() + 1, list.size()));
    }
    return false;
}

void requireConsumed(const std::vector<Signature>& signatures, std::string_view op, size_t inputs,
                     const std::vector<std::string>& attributes) {
    const auto found =
        std::ranges::find_if(signatures, [&](const Signature& each) { return isListed(op, each.ops); });
    const Signature signature = found == signatures.end() ? Signature() : *found;
    if (inputs > signature.mostInputs)
        refuse("It has {}, and Jostle reads only {}.", counted(inputs, "input"), signature.mostInputs);
    for (const std::string& name : attributes)
        if (!isListed(name, signature.consumed) && !isListed(name, signature.harmless))
            refuse("Its attribute \"{}\" is not supported.", name);
}

} // namespace jostle::formats
