#pragma once

#include "core/error.h"
#include "federated/accountant.h"
#include "federated/federation.h"
#include "federated/strategy.h"
#include "training/parameters.h"

namespace jostle {

/// What a run has spent of its clients' privacy.
struct PrivacySpent {
    double noise = 0;
    double delta = 0;
    std::vector<double> epsilons; ///< This has the ε after each round, and starts with the 0 of round 0.
};

/// Client-level differential privacy, by DP-FedAvg (McMahan and others, 2018).
class Privacy {
public:
    /// Returns nothing if the federation asks for none. Refuses settings under which it wouldn't hold.
    static std::optional<Privacy> of(const Federation& federation, const Strategy& strategy);

    double noise() const { return noise_; }
    /// Brings `spent` up to this many rounds.
    void account(size_t rounds, std::optional<PrivacySpent>& spent) const;

    /// Warns if δ is too large for this many clients.
    Warnings warningsFor(size_t clients) const;

private:
    Privacy(double share, double noise, double delta);

    double noise_;
    double delta_;
    Accountant accountant_;
};

/// Returns the patterns of the frozen tensors, with batch norm's statistics added if they would be trained.
/// Noise could make a variance negative, so under privacy they never leave a client.
std::vector<std::string> withStatisticsWithheld(const std::shared_ptr<const Network>& network,
                                                std::vector<std::string> frozen);

/// The mean of one round's clipped updates, with the server's noise.
class PrivateMean {
public:
    /// `global` must outlive this. `clients` counts all of them, whether or not they take part.
    PrivateMean(const Federation& federation, const Privacy& privacy, size_t clients,
                std::span<const float> global);

    void add(std::span<const float> values);
    /// Returns the values that the mean leads to. `draws` has a standard normal number for each.
    std::vector<float> release(std::span<const float> draws) const;

private:
    std::span<const float> global_;
    double clip_;
    double deviation_;
    double expectedClients_;
    std::vector<double> sums_;
};

} // namespace jostle
