#pragma once

#include "data/dataset.h"

namespace jostle {

/// What a table has to fit.
struct TableNeeds {
    InputSpec input;
    size_t classes = 0;                    ///< Of the chosen head.
    std::vector<std::string> labelColumns; ///< Those that the user named.
    std::vector<std::string> heads;
    std::string clientColumn; ///< Is no feature, if the table has it.
};

/// Samples as rows of numbers, in the model's own order.
struct FeatureSet {
    Tensor rows; ///< Samples × values.
    bool storedAsBytes = false;
    bool fromText = false;
    std::vector<std::string> featureNames; ///< Empty without a header.
    std::vector<LabelColumn> labels;
    std::vector<std::string> columnNames; ///< That could hold labels.
    Warnings warnings;
};

/// Whether `path` holds samples as numbers, and is not a table that names images.
bool isFeatureFile(const std::string& path, const InputSpec& input);

/// From CSV, .npy or .npz. An id column is left out, and a label column is found.
FeatureSet readFeatureSet(const std::string& path, const TableNeeds& needs);

/// With `eightBit`, the rows are levels from 0 to 255. `path` is given to a lone sample.
std::shared_ptr<const SampleSource> rowsAsSamples(Tensor rows, const InputSpec& input, bool eightBit,
                                                  const std::string& path);

} // namespace jostle
