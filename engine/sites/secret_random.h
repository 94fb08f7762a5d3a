#pragma once

#include <cstddef>
#include <vector>

/// Draws from the system's generator. Nobody can repeat them, which privacy needs and all else avoids.
namespace jostle {

std::vector<float> secretNormals(size_t count);

/// Returns true with this probability.
bool secretChance(double probability);

} // namespace jostle
