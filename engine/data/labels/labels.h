#pragma once

#include "data/labels/class_names.h"
#include "data/sets/dataset.h"

namespace jostle {

/// A class or a target value for each sample; NaN where it is missing.
using Labels = std::vector<float>;

struct MappedLabels {
    Labels values;

    /// What may have to be added to every label, the likeliest first. Numbers can count from 1, or leave
    /// out a background class, and only the model's answers can always tell.
    std::vector<int> offsets{0};
    Warnings warnings;
    /// If the labels were numbered in sorted order, these are their spellings in that order.
    std::vector<std::string> sortedNames;
};

/// Matches labels to classes by name or number. Folders that match nothing are taken in sorted order.
MappedLabels mapClassLabels(const LabelColumn& column, const ClassNames& classes, bool areFolders,
                            std::optional<int> offset);

/// Numbers the labels in the order of their spellings, as "0", "1", "10", "2". Returns nothing unless there
/// is one spelling for each class.
std::optional<MappedLabels> mapInTextOrder(const LabelColumn& column, size_t classes);

/// The classes of one sample, in ascending order.
using LabelSet = std::vector<int>;

/// Whether some cell lists several of the classes, as in "cat|dog" or "cat dog".
bool listsClasses(const LabelColumn& column, const ClassNames& classes);

/// Reads each cell as any number of classes. A missing label gives nothing.
std::vector<std::optional<LabelSet>> mapLabelSets(const LabelColumn& column, const ClassNames& classes);

/// Matches labels to classes, where `chosen` holds the classes that the user has given some of the labels.
/// The other labels are matched by name, or by their number plus `offset`.
MappedLabels mapChosenLabels(const LabelColumn& column, const ClassNames& classes, bool areFolders,
                             int offset, const std::map<std::string, std::string>& chosen);

Labels parseTargetValues(const LabelColumn& column);

/// Finds the class that the user gave as a name or a number.
int findClass(const ClassNames& classes, std::string_view text);
/// The text by which `findClass` finds this class: its name, or its number if the name is ambiguous.
std::string spellingOfClass(const ClassNames& classes, int index);

} // namespace jostle
