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

/// Minus the logarithm of the probability that no label is wrong.
double surpriseOf(const std::vector<double>& errors) {
    double sum = 0;
    for (const double error : errors)
        sum += softplus(error);
    return sum;
}

double oddsAgainstSet(const LabelSets& sets, std::span<const float> logits, int label,
                      std::span<float> gradient) {
    std::vector<double> errors = sets.errors(logits, label);
    // Where every label is very sure, the odds are a sum of exponentials, which can be shifted to keep it
    // finite.
    constexpr double verySure = -30;
    const double shift = std::max(verySure - std::ranges::max(errors), 0.0);
    for (double& error : errors)
        error += shift;
    const double surprise = surpriseOf(errors);
    const double chanceOfError = -std::expm1(-surprise);
    for (size_t i = 0; i < gradient.size(); ++i) {
        const double share = sigmoid(errors[i]) / chanceOfError;
        gradient[i] = share < 1e-17 ? 0 : static_cast<float>(sets.has(label, i) ? -share : share);
    }
    return std::log(chanceOfError) + surprise - shift;
}

void applyEnding(Head::Ending ending, std::vector<double>& values) {
    const double most = std::ranges::max(values);
    double sum = 0;
    for (const double value : values)
        sum += std::exp(value - most);
    const double total = most + std::log(sum);
    for (double& value : values) {
        if (ending == Head::Ending::Sigmoid)
            value = sigmoid(value);
        else if (ending == Head::Ending::Softmax)
            value = std::exp(value - total);
        else if (ending == Head::Ending::LogSoftmax)
            value -= total;
    }
}

} // namespace

size_t Head::classCount() const {
    if (labelSets)
        return labelSets->size();
    return kind == Kind::Regression ? 0 : std::max<size_t>(width, 2);
}

void Head::makeMultiLabel(LabelSets sets) {
    kind = Kind::MultiLabel;
    classes = sets.classNames();
    labelSets = std::make_shared<const LabelSets>(std::move(sets));
}

Head Head::byLabel() const {
    if (!labelSets)
        return *this;
    return {.name = name,
            .kind = Kind::Sigmoid,
            .ending = ending,
            .width = width,
            .classes = labelSets->labels()};
}

std::string Head::answerName(std::span<const float> logits) const {
    const int index = predictedClass(logits);
    if (index < 0)
        return "not finite";
    return labelSets ? labelSets->nameOf(LabelSets::predicted(logits)) : classes[static_cast<size_t>(index)];
}

double Head::probabilityOf(std::span<const float> logits, int classIndex) const {
    if (labelSets && classIndex != LabelSets::anyOther && allFinite(logits))
        return std::exp(-surpriseOf(labelSets->errors(logits, classIndex)));
    return probabilities(logits)[static_cast<size_t>(classIndex)];
}

int Head::predictedClass(std::span<const float> logits) const {
    if (!allFinite(logits))
        return -1;
    if (labelSets)
        return labelSets->classOf(LabelSets::predicted(logits));
    if (width == 1)
        return logits[0] > 0 ? 1 : 0;
    return static_cast<int>(std::ranges::max_element(logits) - logits.begin());
}

std::vector<double> Head::probabilities(std::span<const float> logits) const {
    std::vector<double> result(classCount(), 0.0);
    if (result.empty() || !allFinite(logits))
        return result;
    if (labelSets) {
        for (int index = 1; index < std::ssize(result); ++index)
            result[static_cast<size_t>(index)] = probabilityOf(logits, index);
        result[LabelSets::anyOther] = std::max(1 - std::accumulate(result.begin(), result.end(), 0.0), 0.0);
        return result;
    }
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
    const std::vector<double> ofSets = labelSets ? probabilities(logits) : std::vector<double>();
    const auto score = [&](int index) {
        if (labelSets)
            return static_cast<float>(ofSets[static_cast<size_t>(index)]);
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
    std::vector<double> result(logits.begin(), logits.end());
    applyEnding(ending, result);
    for (const Ending later : laterEndings)
        applyEnding(later, result);
    for (double& value : result)
        value *= outputScale;
    return result;
}

double Head::loss(std::span<const float> logits, float label) const {
    if (kind == Kind::Regression)
        return std::pow(static_cast<double>(logits[0]) - label, 2);
    if (labelSets)
        return surpriseOf(labelSets->errors(logits, static_cast<int>(label))) / static_cast<double>(width);
    if (kind == Kind::Softmax || width == 1)
        return softplus(oddsAgainst(logits, static_cast<int>(label)));
    double sum = 0;
    for (size_t i = 0; i < width; ++i)
        sum += softplus(i == static_cast<size_t>(label) ? -logits[i] : logits[i]);
    return sum / static_cast<double>(width);
}

double Head::oddsAgainst(std::span<const float> logits, int label, std::span<float> gradient) const {
    if (labelSets)
        return oddsAgainstSet(*labelSets, logits, label, gradient);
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
    constexpr std::string_view names[] = {"softmax", "sigmoid", "regression", "multi-label"};
    return names[static_cast<size_t>(kind)];
}

} // namespace jostle
