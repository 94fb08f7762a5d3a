#pragma once

#include "core/error.h"

#include <optional>
#include <string>

namespace jostle::tensorflow {

/// Sets a graph's boolean placeholders, most of which choose between training and inference.
class Switches {
public:
    /// What becomes of a switch that defaults to true, and whose name doesn't say what it means.
    enum class Unclear { KeepsItsDefault, MeansTraining };

    explicit Switches(Unclear unclear) : unclear_(unclear) {}

    /// Returns the value to feed. `stored` is the placeholder's default, if it has one.
    bool valueOf(const std::string& placeholder, std::optional<bool> stored);

    /// Whether the graph would be read otherwise with `Unclear::MeansTraining`.
    bool keptAnUnclearDefault() const { return keptAnUnclearDefault_; }
    const Warnings& warnings() const { return warnings_; }

private:
    Unclear unclear_;
    bool keptAnUnclearDefault_ = false;
    Warnings warnings_;
};

} // namespace jostle::tensorflow
