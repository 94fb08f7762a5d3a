#pragma once

#include "data/class_names.h"
#include "data/dataset.h"

namespace jostle {

/// A class or a target value for each sample; NaN where it is missing.
using Labels = std::vector<float>;

struct MappedLabels {
    Labels values;

    /// What may have to be added to every label, the likeliest first. Numbers can count from 1, or leave
    /// out a background class, and only the model's answers can always tell.
    std::vector<int> offsets{0};
    Warnings warnings;
    std::vector<std::string> sortedNames; ///< If the labels were taken in sorted order.
};

/// Matches labels to classes by name or number. Folders that match nothing are taken in sorted order.
MappedLabels mapClassLabels(const LabelColumn& column, const ClassNames& classes, bool areFolders,
                            std::optional<int> offset);

/// The same, with the classes that the user gives some labels. Those of the rest are taken as they match, or
/// as they are numbered after `offset`.
MappedLabels mapChosenLabels(const LabelColumn& column, const ClassNames& classes, bool areFolders,
                             int offset, const std::map<std::string, std::string>& chosen);

Labels parseTargetValues(const LabelColumn& column);

/// A class given by the user, as a name or a number.
int findClass(const ClassNames& classes, std::string_view text);
/// What `findClass` takes for it: its name, unless another class has that too.
std::string spellingOfClass(const ClassNames& classes, int index);

} // namespace jostle
