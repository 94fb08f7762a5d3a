#include "federated/privacy.h"

#include "io/text.h"

#include <algorithm>
#include <cmath>

namespace jostle {

Privacy::Privacy(double share, double noise, double delta)
    : noise_(noise), delta_(delta), accountant_(share, noise) {}

std::optional<Privacy> Privacy::of(const Federation& federation, const Strategy& strategy) {
    if (!federation.isPrivate())
        return std::nullopt;
    const SettingValues& values = federation.values;
    const double epsilon = values.at("dp-epsilon");
    if (epsilon > 0 && values.at("dp-noise") > 0)
        refuse("Give either the privacy noise (--dp-noise) or the ε to reach (--dp-epsilon), since each "
               "decides the other.");
    if (values.at("clip") == 0)
        refuse("Privacy needs a limit on each client's update. Give one (--clip).");
    if (strategy.keepsAllUpdates)
        refuse("Privacy holds for a noisy sum of updates, and {} looks at them one by one. Choose an "
               "averaging strategy, such as fedavg.",
               strategy.title);
    if (values.at("update-noise") > 0)
        refuse("Update noise (--update-noise) is added after the clipping, so the privacy guarantee wouldn't "
               "hold. Turn it off.");
    const double share = values.at("fraction");
    const double delta = values.at("dp-delta");
    if (epsilon == 0)
        return Privacy(share, values.at("dp-noise"), delta);
    const std::optional<double> noise =
        noiseFor(epsilon, share, std::max<size_t>(federation.rounds, 1), delta);
    if (!noise)
        refuse("No noise keeps {} within ε = {:g} at δ = {:g}. Allow a larger ε.",
               counted(federation.rounds, "round"), epsilon, delta);
    return Privacy(share, *noise, delta);
}

void Privacy::account(size_t rounds, std::optional<PrivacySpent>& spent) const {
    if (!spent)
        spent = {.noise = noise_, .delta = delta_};
    while (spent->epsilons.size() <= rounds)
        spent->epsilons.push_back(accountant_.epsilonAfter(spent->epsilons.size(), delta_));
}

Warnings Privacy::warningsFor(size_t clients) const {
    if (delta_ * static_cast<double>(clients) < 1)
        return {};
    return {
        {"weak-delta", fmt::format("With {}, δ = {:g} would allow giving one of them away whole. Choose a δ "
                                   "well below {:.2g}.",
                                   counted(clients, "client"), delta_, 1 / static_cast<double>(clients))}};
}

std::vector<std::string> withStatisticsWithheld(const std::shared_ptr<const Network>& network,
                                                std::vector<std::string> frozen) {
    if (!Parameters(network, frozen).norms().empty())
        frozen.emplace_back("role:statistic");
    return frozen;
}

PrivateMean::PrivateMean(const Federation& federation, const Privacy& privacy, size_t clients,
                         std::span<const float> global)
    : global_(global), clip_(federation.values.at("clip")), deviation_(privacy.noise() * clip_),
      expectedClients_(federation.values.at("fraction") * static_cast<double>(clients)),
      sums_(global.size()) {}

void PrivateMean::add(std::span<const float> values) {
    // Rounding to floats can lengthen an update that was clipped before, so the sum clips what it really
    // gets.
    double squares = 0;
    for (size_t i = 0; i < sums_.size(); ++i) {
        const double change = static_cast<double>(values[i]) - global_[i];
        squares += change * change;
    }
    const double factor = std::min(1.0, clip_ / std::sqrt(squares));
    for (size_t i = 0; i < sums_.size(); ++i)
        sums_[i] += factor * (static_cast<double>(values[i]) - global_[i]);
}

std::vector<float> PrivateMean::release(std::span<const float> draws) const {
    std::vector<float> values(sums_.size());
    for (size_t i = 0; i < values.size(); ++i)
        values[i] = static_cast<float>(global_[i] + (sums_[i] + deviation_ * draws[i]) / expectedClients_);
    return values;
}

} // namespace jostle
