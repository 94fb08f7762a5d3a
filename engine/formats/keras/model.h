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
    std::vector<std::string> keys; ///< As a .keras file has them: the class in snake case, numbered.
};

/// One of a layer's weights. Its part is such as "kernel"; empty where the file has only their order.
struct Variable {
    std::string part;
    TensorPtr tensor;
};

using WeightFinder = std::function<std::vector<Variable>(const LayerPath&)>;

struct Description {
    Json model;    ///< With "class_name" and "config".
    Json training; ///< With "loss" and "loss_weights", if it was compiled.
    bool versionThree = false;
    WeightFinder weights;
};

ModelFile lower(const Description& description, const ReadOptions& options);

/// Those of `named` that are called "…/LAYER/PART" or "…/LAYER/PART:0", in their order.
std::vector<Variable> variablesNamedAfter(const LayerPath& path, const std::vector<Variable>& named);

} // namespace jostle::keras
