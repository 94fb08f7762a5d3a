#pragma once

#include "bounds/layered_model.h"
#include "model/classifier.h"

namespace jostle {

/// What a rule needs to express one node in the layers of a `LayeredModel`.
struct RuleContext {
    LayeredModel& model;
    const Node& node;
    Shape shape; ///< This is the shape of the node's output.
    /// For each input, one of these two is null: it is either constant, or depends on the sample.
    std::vector<const Tensor*> constants;
    std::vector<const AffineForm*> forms;

    /// Returns an input as a form, even if it is constant.
    AffineForm form(size_t input) const;
    /// Returns an input with one term at most for each element. Sums of sums would multiply the terms.
    AffineForm simpleForm(size_t input) const;
    /// Refuses the node if that input depends on the sample.
    const Tensor& constant(size_t input) const;
};

using BoundRule = AffineForm (*)(const RuleContext&);
using BoundRules = std::map<std::string, BoundRule, std::less<>>;

void addElementRules(BoundRules& rules);
void addLayerRules(BoundRules& rules);

/// Runs one node on constant inputs.
Tensor evaluateNode(const Node& node, const std::vector<Tensor>& inputs);

/// Expresses one head, with the preprocessing ahead of it. Refuses an op without a rule by its name, and a
/// model that is too large.
std::shared_ptr<const LayeredModel> layerModel(const Classifier& classifier, size_t head);

/// Refuses what `layerModel` would.
inline void validateBounds(const Classifier& classifier, size_t head) {
    layerModel(classifier, head);
}

} // namespace jostle
