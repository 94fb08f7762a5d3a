#pragma once

#include "core/error.h"
#include "formats/stated_training.h"
#include "training/task.h"

#include <span>

/// Applies what a model's file says about training it.
namespace jostle {

/// Refuses to train a model whose file asks for something that Jostle can't do.
void refuseObstacles(const StatedTraining& stated, const std::vector<std::string>& learnedTensors);

/// Names the layers that the file has for training, and that Jostle leaves out.
Warnings warningsAbout(const StatedTraining& stated);

/// Adds the gradient of a tensor's regulariser at `weights`.
void addPenaltyGradient(const StatedTraining::TensorTerms& terms, std::span<const float> weights,
                        std::span<float> gradient);

/// Turns `gradient`, which `task.lossOf` gave for this label and scale, into that of the smoothed label.
void smoothLabel(const StatedTraining& stated, const HeadTask& task, float label, double scale,
                 std::span<float> gradient);

} // namespace jostle
