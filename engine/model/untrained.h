#pragma once

#include "model/network.h"

namespace jostle {

/// Whether the weights are as the usual libraries draw them before training: every bias is zero, as in Keras,
/// or every sizeable kernel is uniform, as in PyTorch. It is a guess, and so may shape advice but no result.
bool looksUntrained(const Network& network);

} // namespace jostle
