#pragma once

#include "data/labels/class_names.h"
#include "data/sets/dataset.h"

namespace jostle {

/// What a table has to fit.
struct TableNeeds {
    InputSpec input;
    ClassNames classes;                    ///< These are the classes of the chosen head.
    std::vector<std::string> labelColumns; ///< The label columns that the user named.
    std::vector<std::string> heads;
    std::string clientColumn; ///< A column of this name is not taken as a feature.
    DataReading reading;
};

/// Samples as rows of numbers, in the model's own order.
struct FeatureSet {
    Tensor rows; ///< Samples × values.
    bool storedAsBytes = false;
    bool fromText = false;
    SetTable table = SetTable::None;       ///< An array that holds only the samples is no table.
    std::vector<std::string> featureNames; ///< It is empty if the table has no header.
    std::vector<LabelColumn> labels;
    std::vector<std::string> columnNames; ///< The names of the columns that could hold labels.
    Warnings warnings;
    Assumptions assumptions;
};

/// Whether `path` holds samples as numbers, and is not a table that names images.
bool isFeatureFile(const std::string& path, const InputSpec& input);

/// Reads a CSV, .xlsx, .npy or .npz file. An id column is left out, and a label column is found.
FeatureSet readFeatureSet(const std::string& path, const TableNeeds& needs);

/// Whether an archive, or a folder of CIFAR's batches, has a part for training and another for testing.
bool holdsTrainingAndTest(const std::string& path);

/// With `eightBit`, the rows are levels from 0 to 255. If there is only one row, its sample has the path
/// `path`.
std::shared_ptr<const SampleSource> rowsAsSamples(Tensor rows, const InputSpec& input, bool eightBit,
                                                  const std::string& path);

} // namespace jostle
