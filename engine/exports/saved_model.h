#pragma once

#include "experiments/training/training_job.h"

namespace jostle {

/// Refuses a path that a model can't or mustn't be written to.
void checkModelPath(const Study& study, const std::string& path);

/// Writes ONNX, with the study's preprocessing and class names in the metadata. A path that ends in
/// .safetensors gets only the tensors, under their own names and in their own layouts.
void saveModel(const Study& study, const WeightSet& weights, const std::string& path);

/// Does the same, with the preprocessing and the class names that the model was trained with.
void saveTrained(const TrainingJob& job, const WeightSet& weights, const std::string& path);

} // namespace jostle
