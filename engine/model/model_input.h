#pragma once

#include "data/images/fit.h"
#include "formats/model_file.h"

namespace jostle {

/// What the user says about the image that a model's input stands for.
struct InputChoice {
    /// This is needed for a flat input that isn't a square.
    std::optional<ImageSize> flatSize;
    std::string layout; ///< "chw", "hwc", or empty.
};

/// Reads the model's input as an image where it can be one. What had to be guessed is noted in `file`.
InputSpec inputOf(ModelFile& file, const InputChoice& choice);

/// Puts views ahead of the model, so that it takes height × width × channels whatever its own layout.
void takePixels(Graph& graph, const InputSpec& input);

/// If the model begins by normalising its input, returns the preset of the range that it expects: "unit" or
/// "bytes". Otherwise it returns an empty text.
std::string rangeNormalisedInside(const ModelFile& file);

} // namespace jostle
