#pragma once

#include "formats/model_file.h"

#include <QString>

/// Checks that hold for any graph. Each returns what is wrong, or nothing.
namespace jostle::testing {

/// Every output, for an input of any whole number of batches.
std::vector<std::vector<float>> runGraph(const ModelFile& model, const std::vector<float>& input,
                                         int threads = 1);

/// The input gradient must lie between the one-sided finite differences, which also allows for kinks.
QString checkGradient(const ModelFile& model, const std::vector<float>& input, int threads = 1,
                      float step = 2e-3F);

/// The same for the gradient of every weight, and that of a batch must be the sum of its samples'.
QString checkWeightGradients(const ModelFile& model, const std::vector<float>& input, int threads = 1);

/// Written as ONNX and read again, it must have the same weights by name and give the same outputs.
QString checkRoundTrip(const ModelFile& model, const std::vector<float>& input);

/// Where the graph claims to keep samples apart, two stacked inputs must give their own outputs.
QString checkStacking(const ModelFile& model, const std::vector<float>& input);

} // namespace jostle::testing
