#pragma once

#include "formats/keras/model.h"
#include "formats/stated_training.h"

namespace jostle::keras {

/// The regulariser and the constraint that a layer's config gives one of its weights, such as "kernel".
StatedTraining::TensorTerms termsOfWeight(const std::string& type, const Json& config,
                                          const std::string& part);

/// Whether the layer adds a penalty on its output to the loss.
bool penalisesActivity(const std::string& type, const Json& config);

} // namespace jostle::keras
