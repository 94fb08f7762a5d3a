#include "bounds/smoothing.h"

#include "kernels/kernels.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace jostle {
namespace {

/// Returns a point just below the one at which a rising function reaches the level.
template <class Rising>
double lastPointBelow(const Rising& function, double level, double low, double high) {
    for (int step = 0; step < 60; ++step) {
        const double middle = (low + high) / 2;
        if (function(middle) < level)
            low = middle;
        else
            high = middle;
    }
    return low;
}

} // namespace

double probabilityAtLeast(size_t hits, size_t draws, double risk) {
    if (hits == 0)
        return 0;
    const auto misses = static_cast<double>(draws - hits);
    double logWays = 0;
    for (size_t miss = 1; miss <= draws - hits; ++miss)
        logWays += std::log(static_cast<double>(hits + miss) / static_cast<double>(miss));
    // Below the share that was seen, the terms of the binomial tail fall from the first on.
    const auto tail = [&](double probability) {
        double term = std::exp(logWays + static_cast<double>(hits) * std::log(probability) +
                               (misses > 0 ? misses * std::log1p(-probability) : 0));
        double sum = term;
        for (size_t count = hits; count < draws && term > 1e-18 * sum; ++count) {
            term *= static_cast<double>(draws - count) / static_cast<double>(count + 1) * probability /
                    (1 - probability);
            sum += term;
        }
        return sum;
    };
    return lastPointBelow(tail, risk, 0, static_cast<double>(hits) / static_cast<double>(draws));
}

double normalQuantile(double probability) {
    return lastPointBelow([](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }, probability, -10,
                          10);
}

SmoothedAnswer smoothedAnswer(Session& session, const Classifier& classifier, size_t head,
                              std::span<const float> sample, double sigma, size_t draws, const RandomKey& key,
                              const Control& control) {
    std::vector<float> noisy(sample.size());
    const auto vote = [&](const RandomKey& round, size_t count) {
        std::map<int, size_t> votes;
        for (size_t begin = 0; begin < count; begin += session.batch()) {
            control.checkpoint();
            const size_t rows = std::min(session.batch(), count - begin);
            for (size_t row = 0; row < rows; ++row) {
                round.with(begin + row).fillNormal(noisy);
                kernels::addScaled(sample, static_cast<float>(sigma), noisy, noisy);
                session.setInput(row, noisy);
            }
            session.forward();
            for (size_t row = 0; row < rows; ++row)
                ++votes[classifier.heads[head].predictedClass(session.logits(head, row))];
        }
        return votes;
    };
    // The class is picked by draws of its own, or the count would be biased in its favour.
    constexpr size_t drawsToPick = 100;
    const std::map<int, size_t> first = vote(key.with("pick"), drawsToPick);
    const int picked =
        std::ranges::max_element(first, {}, [](const auto& each) { return each.second; })->first;
    const double probability =
        probabilityAtLeast(vote(key.with("count"), draws)[picked], draws, smoothingRisk);
    if (picked < 0 || probability <= 0.5)
        return {};
    return {picked, sigma * normalQuantile(probability)};
}

} // namespace jostle
