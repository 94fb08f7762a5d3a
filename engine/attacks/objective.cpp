#include "attacks/objective.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

int likeliestBut(std::span<const float> logits, int skipped) {
    int best = skipped == 0 ? 1 : 0;
    for (int i = best + 1; i < std::ssize(logits); ++i)
        if (i != skipped && logits[i] > logits[best])
            best = i;
    return best;
}

double margin(const Aim& aim, std::optional<int> rival, std::span<const float> logits,
              std::span<float> slopes) {
    if (logits.size() == 1) {
        slopes[0] = aim.target.value_or(1 - aim.label) == 1 ? 1 : -1;
        return slopes[0] * logits[0];
    }
    const std::optional<int> named = aim.target ? aim.target : rival;
    const int rising = named ? *named : likeliestBut(logits, aim.label);
    const int falling = aim.target ? likeliestBut(logits, rising) : aim.label;
    slopes[rising] = 1;
    slopes[falling] = -1;
    return static_cast<double>(logits[rising]) - logits[falling];
}

/// A multi-label head misses its set once any label is wrong, and hits a target once all are right. A rival
/// is one label.
double marginOfSet(const LabelSets& sets, const Aim& aim, std::optional<int> rival,
                   std::span<const float> logits, std::span<float> slopes) {
    const int wanted = aim.target.value_or(aim.label);
    const std::vector<double> errors = sets.errors(logits, wanted);
    const auto worst = static_cast<size_t>(std::ranges::max_element(errors) - errors.begin());
    const size_t label = rival && !aim.target ? static_cast<size_t>(*rival) : worst;
    const float towardsError = sets.has(wanted, label) ? -1 : 1;
    slopes[label] = aim.target ? -towardsError : towardsError;
    return slopes[label] * logits[label];
}

double overSpread(const Head& head, double gap, std::span<const float> logits, std::span<float> slopes) {
    const std::vector<int> top = head.ranking(logits, fewestClassesForDlr);
    if (top.size() < fewestClassesForDlr)
        return gap;
    const double spread = logits[top[0]] - (static_cast<double>(logits[top[2]]) + logits[top[3]]) / 2 + 1e-12;
    const double ratio = gap / spread;
    slopes[top[0]] -= static_cast<float>(ratio);
    slopes[top[2]] += static_cast<float>(ratio / 2);
    slopes[top[3]] += static_cast<float>(ratio / 2);
    for (float& slope : slopes)
        slope = static_cast<float>(slope / spread);
    return ratio;
}

double measureAim(const Head& head, const Aim& aim, const Objective& objective, std::span<const float> logits,
                  std::span<float> slopes) {
    if (aim.logitScale != 1) {
        std::vector<float> scaled(logits.begin(), logits.end());
        for (float& logit : scaled)
            logit /= aim.logitScale;
        const double value = measureAim(head, {aim.head, aim.label, aim.target}, objective, scaled, slopes);
        for (float& slope : slopes)
            slope /= aim.logitScale;
        return value;
    }
    if (objective.loss != Objective::Loss::CrossEntropy && head.labelSets)
        return marginOfSet(*head.labelSets, aim, objective.rival, logits, slopes);
    if (objective.loss != Objective::Loss::CrossEntropy) {
        const double gap = margin(aim, objective.rival, logits, slopes);
        return objective.loss == Objective::Loss::Dlr ? overSpread(head, gap, logits, slopes) : gap;
    }
    const double odds = head.oddsAgainst(logits, aim.target.value_or(aim.label), slopes);
    if (!aim.target)
        return odds;
    for (float& slope : slopes)
        slope = -slope;
    return -odds;
}

} // namespace

float scaleOfLogits(std::span<const float> logits) {
    const auto [least, most] = std::ranges::minmax(logits);
    const float size = std::max(-least, most);
    const bool isUsual = size >= 0.02F && size <= 300;
    const bool canBeScaled = size > 1e-20F && size < 1e20F;
    if (isUsual || !canBeScaled)
        return 1;
    // The largest logit then lies between 3 and 30.
    return std::pow(10.0F, std::floor(std::log10(size / 3)));
}

bool Goal::isMetBy(const std::vector<Head>& heads, const Prediction& prediction) const {
    return std::ranges::all_of(aims, [&](const Aim& aim) {
        return aim.isMetBy(heads[aim.head].predictedClass(prediction[aim.head]));
    });
}

double measureObjective(const std::vector<Head>& heads, const Goal& goal, const Objective& objective,
                        const Prediction& logits, Prediction& slopes) {
    slopes.resize(heads.size());
    std::vector<double> values;
    for (const Aim& aim : goal.aims) {
        slopes[aim.head].assign(logits[aim.head].size(), 0);
        const Objective forHead{objective.loss, values.empty() ? objective.rival : std::nullopt};
        const double value = measureAim(heads[aim.head], aim, forHead, logits[aim.head], slopes[aim.head]);
        if (goal.aims.size() == 1)
            return value;
        values.push_back(value);
    }

    // Either way, a head that has fallen leaves the budget to the rest.
    double total = 0;
    std::vector<double> shares;
    if (objective.loss == Objective::Loss::CrossEntropy) {
        // The log-probability that every aim is met.
        for (const double odds : values) {
            total += std::min(odds, 0.0) - std::log1p(std::exp(-std::abs(odds)));
            shares.push_back(1 / (1 + std::exp(std::min(odds, 30.0))));
        }
    } else {
        // A soft minimum: on the hard one, a search goes back and forth between the heads' boundaries.
        constexpr double softness = 0.25;
        const double least = std::ranges::min(values);
        for (const double value : values)
            total += shares.emplace_back(std::exp(std::max((least - value) / softness, -30.0)));
        for (double& share : shares)
            share /= total;
        total = least - softness * std::log(total);
    }
    for (size_t i = 0; i < shares.size(); ++i)
        for (float& slope : slopes[goal.aims[i].head])
            slope *= static_cast<float>(shares[i]);
    return total;
}

} // namespace jostle
