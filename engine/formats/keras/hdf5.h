#pragma once

#include "core/tensor.h"

#include <map>

namespace jostle::keras {

/// What Keras keeps in an HDF5 file, by path without a leading slash. Links out of the file are not followed.
struct Hdf5Contents {
    std::map<std::string, TensorPtr> tensors;
    /// The text attributes, by group and then by name. A lone string is a list of one.
    std::map<std::string, std::map<std::string, std::vector<std::string>>> texts;

    /// Returns one text attribute. Keras cuts a long list into numbered pieces, which this joins again.
    std::vector<std::string> list(const std::string& group, const std::string& name) const;
};

/// Reads everything but the optimiser's state.
Hdf5Contents parseHdf5(const std::string& bytes);

} // namespace jostle::keras
