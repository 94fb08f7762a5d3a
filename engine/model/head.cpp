#include "model/head.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jostle {
namespace {

double sigmoid(double logit) {
    return 1 / (1 + std::exp(-logit));
}

double softplus(double value) {
    return std::max(value, 0.0) + std::log1p(std::exp(-std::abs(value)));
}

double logSumExp(std::span<const float> logits, int skipped = -1) {
    double most = -INFINITY;
    for (int i = 0; i < std::ssize(logits); ++i)
        if (i != skipped)
            most = std::max<double>(most, logits[i]);
    double sum = 0;
    for (int i = 0; i < std::ssize(logits); ++i)
        if (i != skipped)
            sum += std::exp(logits[i] - most);
    return most + std::log(sum);
}

bool allFinite(std::span<const float> logits) {
    return std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); });
}

} // namespace

int Head::predictedClass(std::span<const float> logits) const {
    if (!allFinite(logits))
        return -1;
    if (width == 1)
        return logits[0] > 0 ? 1 : 0;
    return static_cast<int>(std::ranges::max_element(logits) - logits.begin());
}

std::vector<double> Head::probabilities(std::span<const float> logits) const {
    std::vector<double> result(classCount(), 0.0);
    if (result.empty() || !allFinite(logits))
        return result;
    if (width == 1)
        return {sigmoid(-logits[0]), sigmoid(logits[0])};
    const double total = logSumExp(logits);
    std::ranges::transform(logits, result.begin(), [&](float logit) {
        return kind == Kind::Sigmoid ? sigmoid(logit) : std::exp(logit - total);
    });
    return result;
}

std::vector<int> Head::ranking(std::span<const float> logits, size_t most) const {
    std::vector<int> order(allFinite(logits) ? classCount() : 0);
    std::iota(order.begin(), order.end(), 0);
    const auto score = [&](int index) {
        if (width > 1)
            return logits[index];
        // A lone logit is the score of class 1, against a score of 0 for class 0.
        return index == 1 ? logits[0] : 0.0F;
    };
    most = std::min(most, order.size());
    std::ranges::partial_sort(order, order.begin() + static_cast<ptrdiff_t>(most), {},
                              [&](int index) { return std::pair(-score(index), index); });
    order.resize(most);
    return order;
}

std::vector<double> Head::output(std::span<const float> logits) const {
    const double total = logSumExp(logits);
    std::vector<double> result(logits.begin(), logits.end());
    for (double& value : result) {
        if (ending == Ending::Sigmoid)
            value = sigmoid(value);
        else if (ending != Ending::None)
            value = ending == Ending::Softmax ? std::exp(value - total) : value - total;
    }
    return result;
}

double Head::loss(std::span<const float> logits, float label) const {
    if (kind == Kind::Regression)
        return std::pow(static_cast<double>(logits[0]) - label, 2);
    if (kind == Kind::Softmax || width == 1)
        return softplus(oddsAgainst(logits, static_cast<int>(label)));
    double sum = 0;
    for (size_t i = 0; i < width; ++i)
        sum += softplus(i == static_cast<size_t>(label) ? -logits[i] : logits[i]);
    return sum / static_cast<double>(width);
}

double Head::oddsAgainst(std::span<const float> logits, int label, std::span<float> gradient) const {
    if (width == 1) {
        const float sign = label == 1 ? -1.0F : 1.0F;
        std::ranges::fill(gradient, sign);
        return sign * logits[0];
    }
    const double others = logSumExp(logits, label);
    for (int i = 0; i < std::ssize(gradient); ++i) {
        // Shares this small change nothing, and would slow the backward pass as denormals.
        constexpr double negligible = -40;
        if (i == label)
            gradient[i] = -1;
        else if (logits[i] - others < negligible)
            gradient[i] = 0;
        else
            gradient[i] = static_cast<float>(std::exp(logits[i] - others));
    }
    return others - logits[label];
}

std::string_view nameOf(Head::Kind kind) {
    constexpr std::string_view names[] = {"softmax", "sigmoid", "regression"};
    return names[static_cast<size_t>(kind)];
}

} // namespace jostle
