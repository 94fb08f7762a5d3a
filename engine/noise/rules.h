#pragma once

#include "noise/noise.h"

namespace jostle {

/// One noise model at one level on the tensors of one pattern.
struct NoiseRule {
    NoiseChoice noise;
    double level = 0;

    /// Reads TENSORS=NOISE:LEVEL, which ",SETTING=VALUE" may follow for each setting. A refusal quotes the
    /// text.
    static NoiseRule parse(const std::string& text);
    /// Returns the text that `parse` takes.
    std::string text() const;
    /// Describes it without its tensors, as in "Quantise 4 bits".
    std::string title() const;
};

/// Applies the rules in their order. Refuses one that matches no tensor, and names it.
WeightSet applyRules(const Graph& graph, WeightSet weights, const std::vector<std::string>& rules,
                     uint64_t seed);

/// Reads the parts that follow the first as SETTING=VALUE, and leaves out those at their defaults.
SettingValues parseTrailingSettings(const std::vector<std::string>& parts, const std::vector<Setting>& known,
                                    const std::string& owner);

} // namespace jostle
