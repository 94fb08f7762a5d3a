#pragma once

#include "formats/keras/layers.h"

/// The layers that take a part of a tensor, or resize it.
namespace jostle::keras {

/// Emits what Keras makes of indexing a tensor, as in x[:, 0].
std::string indexingLayer(Call& call);

std::string resizingLayer(Call& call);
std::string upSamplingLayer(Call& call);

/// Emits a CenterCrop, or a RandomCrop as it is at inference.
std::string centreCropLayer(Call& call);

} // namespace jostle::keras
