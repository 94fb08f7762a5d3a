#pragma once

#include "data/preprocessing.h"
#include "model/network.h"

namespace jostle {

/// The preprocessing that the model's file states, if it states one.
std::optional<Preprocessing> statedPreprocessing(const Network& network);

/// The class names that the file gives for a head; empty if it gives none.
std::vector<std::string> statedClasses(const Network& network, size_t head);

} // namespace jostle
