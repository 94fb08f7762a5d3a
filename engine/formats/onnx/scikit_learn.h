#pragma once

#include "formats/onnx/source.h"

/// The ops of the domain ai.onnx.ml that scikit-learn's linear models are converted to.
namespace jostle::onnxformat {

inline constexpr std::string_view linearClassifierOp = "ai.onnx.ml.LinearClassifier";

/// The labels of a LinearClassifier's classes, in the order of its scores.
std::vector<std::string> classLabelsOf(const SourceNode& node);

} // namespace jostle::onnxformat
