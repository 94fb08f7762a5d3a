#pragma once

#include "settings/field.h"

namespace jostle {

inline const std::string proofHeading = "Certificates";

/// How certificates are sought.
struct ProofChoice {
    enum class Method {
        /// Each sample gets the cheapest of the attacks, the bounds and branch and bound that settles it.
        Complete,
        Ibp,
        Crown,
        Alpha,
        Smoothing
    };

    Method method = Method::Complete;
    double timeout = 5; ///< Branch and bound gets this many seconds of processor time for each sample.
    double sigma = 0.25;
    size_t draws = 100'000;

    bool smooths() const { return method == Method::Smoothing; }
    /// Returns a text such as "α-CROWN" or "branch and bound, 5 s each".
    std::string description() const;
    /// Returns it with the defaults for whatever its method doesn't use, so that equal work has equal
    /// requests.
    ProofChoice essence() const;
    bool operator==(const ProofChoice&) const = default;
};

Fields fieldsOf(ProofChoice& choice);

/// Stores the choice under the key "proof", unless it is the default.
Fields proofFields(ProofChoice& choice);

} // namespace jostle
