#pragma once

#include "formats/model_file.h"

/// Files that hold tensors under names, and no computation.
namespace jostle {

using StateDict = std::map<std::string, TensorPtr>;

/// The refusal of a file as a model, where it may still serve as the weights of another.
class WeightsOnly : public InputError {
public:
    using InputError::InputError;
};

/// Ends a refusal of a PyTorch model.
inline constexpr std::string_view exportAdvice =
    "In PyTorch, torch.export.save(torch.export.export(model.eval(), (example,)), \"model.pt2\") writes it "
    "with its forward pass, which Jostle opens if it knows all of its operators.";

/// Returns the parts that all the names start with, such as "module.model.".
std::string commonPrefix(const std::vector<std::string>& names);

std::vector<std::string> namesOf(const StateDict& state);

/// Reads the tensors of a file of weights, or those of a whole model. `key` chooses among the sets of weights
/// in a training checkpoint. That choice and the files that were read are noted in `model`.
StateDict readStateDict(const std::string& path, const std::string& key, ModelFile& model);

/// Writes safetensors in fp32.
std::string encodeSafetensors(const StateDict& state);

} // namespace jostle
