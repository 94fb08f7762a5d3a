#pragma once

#include "formats/json.h"
#include "formats/model_file.h"

#include <functional>

/// Keras's description of a model, which .keras, .h5 and TensorFlow.js's layers models share.
namespace jostle::keras {

using formats::Json;

/// Where a layer stands: an entry for each model around it but the outermost, then its own.
struct LayerPath {
    std::vector<std::string> names;
    /// A .keras file stores weights under these: each is the class in snake case, with a number.
    std::vector<std::string> keys;
};

/// One of a layer's weights. `part` is a name such as "kernel", or is empty if the file has only the weights'
/// order.
struct Variable {
    std::string part;
    TensorPtr tensor;
};

using WeightFinder = std::function<std::vector<Variable>(const LayerPath&)>;

struct Description {
    Json model;    ///< It has the keys "class_name" and "config".
    Json training; ///< It has the keys "loss" and "loss_weights" if the model was compiled.
    bool versionThree = false;
    WeightFinder weights;
};

ModelFile lower(const Description& description, const ReadOptions& options);

/// Returns the variables in `named` that are called "…/LAYER/PART" or "…/LAYER/PART:0", in their order.
std::vector<Variable> variablesNamedAfter(const LayerPath& path, const std::vector<Variable>& named);

} // namespace jostle::keras
