#include "training/stated_terms.h"

#include "io/text.h"

#include <cmath>

namespace jostle {

void refuseObstacles(const StatedTraining& stated, const std::vector<std::string>& learnedTensors) {
    if (!stated.obstacles.empty())
        refuse("Jostle can't train the model as its file asks, because of {}. Save the model without that.",
               joinSome(stated.obstacles));
    for (const std::string& name : learnedTensors) {
        const auto terms = stated.tensors.find(name);
        if (terms != stated.tensors.end() && !terms->second.obstacle.empty())
            refuse("The tensor \"{}\" has {}, which Jostle can't apply in training. Freeze the tensor "
                   "(--freeze), or save the model without that.",
                   name, terms->second.obstacle);
    }
}

Warnings warningsAbout(const StatedTraining& stated) {
    if (stated.skippedLayers.empty())
        return {};
    return {{"training-layers-skipped",
             fmt::format("Jostle trains without the model's own noise and augmentation: {}.",
                         joinSome(stated.skippedLayers, 6))}};
}

void addPenaltyGradient(const StatedTraining::TensorTerms& terms, std::span<const float> weights,
                        std::span<float> gradient) {
    if (terms.l1 == 0 && terms.l2 == 0)
        return;
    const auto l1 = static_cast<float>(terms.l1);
    const auto l2 = static_cast<float>(terms.l2);
    for (size_t i = 0; i < weights.size(); ++i) {
        const float sign = weights[i] == 0 ? 0 : std::copysign(1.0F, weights[i]);
        gradient[i] += l1 * sign + 2 * l2 * weights[i];
    }
}

void smoothLabel(const StatedTraining& stated, const HeadTask& task, float label, double scale,
                 std::span<float> gradient) {
    const auto share = stated.labelSmoothing.find(task.head.name);
    if (share == stated.labelSmoothing.end() || task.loss == Loss::Squared)
        return;
    // A cross-entropy's gradient is the prediction minus the target. Logits of zero predict all classes
    // evenly, so their gradient is the direction in which smoothing moves the target.
    const std::vector<float> zeros(gradient.size(), 0);
    std::vector<float> shift(gradient.size());
    task.lossOf(zeros, label, shift, scale * share->second);
    for (size_t i = 0; i < gradient.size(); ++i)
        gradient[i] -= shift[i];
}

} // namespace jostle
