#pragma once

#include "formats/json.h"
#include "formats/model_file.h"

#include <optional>

/// How timm and Transformers prepare an image for a model. Each function puts that into the model's metadata,
/// and returns the input size, if one is stated.
namespace jostle::formats {

/// `config` is the whole of timm's config.json.
std::optional<ImageSize> noteTimmProcessing(const Json& config, ModelFile& model);

/// `processor` is preprocessor_config.json, or null if there is none. `config` is config.json.
std::optional<ImageSize> noteTransformersProcessing(const Json& processor, const Json& config,
                                                    ModelFile& model);

/// The number of channels that a model of either library takes.
int64_t channelsIn(const Json& config);

} // namespace jostle::formats
