#pragma once

#include "formats/model_file.h"
#include "model/head.h"

namespace jostle {

/// Makes a head of each output that has one score for each class, and leaves the graph with those heads'
/// logits as its outputs. Other outputs are set aside, with a warning in `file`.
std::vector<Head> takeHeads(ModelFile& file);

/// Finds heads that give probabilities without ending in a softmax, as an ensemble's mean does. Their
/// logarithm becomes the logits; otherwise a softmax would be applied twice.
void takeLogOfProbabilities(ModelFile& file, std::vector<Head>& heads);

} // namespace jostle
