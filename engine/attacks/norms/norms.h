#pragma once

#include "attacks/norms/norm.h"

#include <vector>

namespace jostle {

const Norm* linfNorm();
const Norm* l2Norm();
const Norm* l1Norm();
const Norm* l0Norm();

inline std::vector<const Norm*> allNorms() {
    return {linfNorm(), l2Norm(), l1Norm(), l0Norm()};
}

std::vector<std::string> namesOf(const std::vector<const Norm*>& norms);
const Norm* normNamed(std::string_view name);

/// Returns every norm, for an attack that works in all of them but has a usual one.
std::vector<const Norm*> allNormsFrom(const Norm* usual);

} // namespace jostle
