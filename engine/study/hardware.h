#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jostle {

struct Field;

/// What the hardware does to a model. It is part of the study, so it stays fixed under whatever an experiment
/// sweeps, and no experiment can pass over it. `fieldsOf` says what each member means.
struct Hardware {
    std::vector<std::string> rules;
    std::vector<std::string> edits;
    std::optional<int> activationBits;
    std::optional<double> activationNoise;
    std::optional<uint64_t> seed;

    bool changesActivations() const { return activationBits || activationNoise; }
    bool isOn() const { return !rules.empty() || !edits.empty() || changesActivations(); }
    /// Whether the seed makes a difference.
    bool isRandom() const;
    /// Returns a text such as "2 rules, 4-bit activations", which is empty while nothing is on.
    std::string summary() const;
    /// Returns the same with the rules and the edits spelled out.
    std::string details() const;

    bool operator==(const Hardware&) const = default;
};

std::vector<Field> fieldsOf(Hardware& hardware);

} // namespace jostle
