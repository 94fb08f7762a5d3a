#pragma once

#include "presenters/presenters.h"

namespace jostle {

/// Returns the report's first screen: the verdict, each requirement, the weakest classes, some failing
/// samples, and what was assumed. It takes them from the experiments on `study`: from a check, or else from a
/// gallery.
std::string openingHtml(const Study& study, std::span<const Experiment> experiments,
                        const Warnings& warnings);

} // namespace jostle
