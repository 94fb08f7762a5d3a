#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace jostle {

/// Composes the Poisson-subsampled Gaussian mechanism by Rényi differential privacy (Mironov, Talwar and
/// Zhang, 2019), and converts that to ε as Balle and others do (2020).
class Accountant {
public:
    /// Each client joins a round with the probability `share`. The noise's deviation is `noise` times the
    /// largest norm of an update.
    Accountant(double share, double noise);

    double epsilonAfter(size_t rounds, double delta) const;

private:
    std::vector<double> divergences_; ///< This has one round's Rényi divergence at each order.
};

/// Returns the least noise, to three digits, at which these rounds stay within `epsilon`. Returns nothing if
/// no noise is enough.
std::optional<double> noiseFor(double epsilon, double share, size_t rounds, double delta);

} // namespace jostle
