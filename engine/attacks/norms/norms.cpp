#include "attacks/norms/norms.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>

namespace jostle {

std::vector<std::string> namesOf(const std::vector<const Norm*>& norms) {
    std::vector<std::string> names;
    names.reserve(norms.size());
    for (const Norm* norm : norms)
        names.push_back(norm->name());
    return names;
}

const Norm* normNamed(std::string_view name) {
    for (const Norm* norm : allNorms())
        if (norm->name() == name)
            return norm;
    refuse("There is no norm \"{}\". Choose from: {}.", name, join(namesOf(allNorms())));
}

std::vector<const Norm*> allNormsFrom(const Norm* usual) {
    std::vector<const Norm*> norms = allNorms();
    std::ranges::stable_partition(norms, [usual](const Norm* norm) { return norm == usual; });
    return norms;
}

} // namespace jostle
