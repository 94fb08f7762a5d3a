#pragma once

#include "data/labels/labels.h"

#include <map>
#include <span>

namespace jostle {

/// The answers of a multi-label head. Each set of labels that the data has counts as one class, so a sample
/// is right only if all of its labels are. Class 0 stands for every other set.
class LabelSets {
public:
    static constexpr int anyOther = 0;

    explicit LabelSets(ClassNames labels) : labels_(std::move(labels)), sets_(1) {}

    const ClassNames& labels() const { return labels_; }
    size_t size() const { return sets_.size(); }

    /// Returns the set's class, which is new if the set is.
    int add(const LabelSet& set);
    int classOf(const LabelSet& set) const;
    bool has(int classIndex, size_t label) const;

    /// Returns a name such as "cat + dog".
    std::string nameOf(const LabelSet& set) const;
    ClassNames classNames() const;

    /// The labels whose logits are above 0.
    static LabelSet predicted(std::span<const float> logits);

    /// For each label, returns the logit's distance from 0 towards the wrong answer for this class.
    std::vector<double> errors(std::span<const float> logits, int classIndex) const;

    /// A logit that isn't finite counts as wrong.
    size_t countWrong(std::span<const float> logits, int classIndex) const;

private:
    ClassNames labels_;
    std::vector<LabelSet> sets_;
    std::map<LabelSet, int> classes_;
};

} // namespace jostle
