#include "model/label_sets.h"

#include "io/text.h"

#include <algorithm>
#include <cmath>

namespace jostle {

int LabelSets::add(const LabelSet& set) {
    const auto [entry, isNew] = classes_.emplace(set, static_cast<int>(sets_.size()));
    if (isNew)
        sets_.push_back(set);
    return entry->second;
}

int LabelSets::classOf(const LabelSet& set) const {
    const auto found = classes_.find(set);
    return found == classes_.end() ? anyOther : found->second;
}

bool LabelSets::has(int classIndex, size_t label) const {
    return std::ranges::binary_search(sets_[static_cast<size_t>(classIndex)], static_cast<int>(label));
}

std::string LabelSets::nameOf(const LabelSet& set) const {
    std::vector<std::string> names;
    for (const int label : set)
        names.push_back(labels_[static_cast<size_t>(label)]);
    return names.empty() ? "no label" : join(names, " + ");
}

ClassNames LabelSets::classNames() const {
    std::vector<std::string> names{"other labels"};
    for (size_t index = 1; index < sets_.size(); ++index)
        names.push_back(nameOf(sets_[index]));
    return ClassNames(names);
}

LabelSet LabelSets::predicted(std::span<const float> logits) {
    LabelSet set;
    for (size_t label = 0; label < logits.size(); ++label)
        if (logits[label] > 0)
            set.push_back(static_cast<int>(label));
    return set;
}

size_t LabelSets::countWrong(std::span<const float> logits, int classIndex) const {
    size_t wrong = 0;
    for (size_t label = 0; label < logits.size(); ++label)
        if (!std::isfinite(logits[label]) || (logits[label] > 0) != has(classIndex, label))
            ++wrong;
    return wrong;
}

std::vector<double> LabelSets::errors(std::span<const float> logits, int classIndex) const {
    std::vector<double> errors(logits.begin(), logits.end());
    for (const int label : sets_[static_cast<size_t>(classIndex)])
        errors[static_cast<size_t>(label)] *= -1;
    return errors;
}

} // namespace jostle
