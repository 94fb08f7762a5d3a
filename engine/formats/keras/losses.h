#pragma once

#include "formats/keras/model.h"

namespace jostle::keras {

/// This advice ends the refusal of a model that only Keras itself can run.
inline constexpr std::string_view convertingLine =
    "In Keras, model.export(\"FOLDER\") writes it as a SavedModel, which Jostle opens if it knows all of its "
    "ops.";

/// Puts each output's compiled loss and weight into the model's metadata, and the loss's settings into its
/// terms of training.
void noteLosses(const Json& training, ModelFile& model);

} // namespace jostle::keras
