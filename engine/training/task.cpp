#include "training/task.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace jostle {
namespace {

constexpr size_t mostConfusedClasses = 100;

/// Jostle's name for a loss or a metric. It takes Keras's spellings too, since many heads come from there.
std::string plainName(const std::string& given) {
    static const std::map<std::string, std::string> aliases = {
        {"bce", "binary"},
        {"binary_crossentropy", "binary"},
        {"ce", "categorical"},
        {"cross_entropy", "categorical"},
        {"crossentropy", "categorical"},
        {"categorical_crossentropy", "categorical"},
        {"sparse_categorical_crossentropy", "categorical"},
        {"mse", "squared"},
        {"squared_error", "squared"},
        {"mean_squared_error", "squared"},
        {"acc", "accuracy"},
        {"binary_accuracy", "accuracy"},
        {"categorical_accuracy", "accuracy"},
        {"sparse_categorical_accuracy", "accuracy"},
        {"f1_score", "f1"},
        {"mean_absolute_error", "mae"},
        {"confusion_matrix", "confusion"}};
    std::string name = lowerCase(trim(given));
    std::ranges::replace(name, '-', '_');
    const auto alias = aliases.find(name);
    return alias == aliases.end() ? name : alias->second;
}

std::string describeHead(const Head& head) {
    if (head.kind == Head::Kind::Regression)
        return "one raw number";
    return head.width == 1 ? "a lone sigmoid"
                           : fmt::format("a {} over {}", nameOf(head.kind), counted(head.width, "class"));
}

template <class Choice>
Choice chooseAmong(const std::vector<Choice>& fitting, const std::string& given, const Head& head,
                   std::string_view what) {
    std::vector<std::string> names;
    for (const Choice choice : fitting) {
        if (nameOf(choice) == plainName(given))
            return choice;
        names.emplace_back(nameOf(choice));
    }
    refuse("The {} \"{}\" doesn't fit the head \"{}\", which is {}. Choose {}{}.{}", what, given, head.name,
           describeHead(head), names.size() > 1 ? "from: " : "", join(names),
           head.kind == Head::Kind::Regression ? " If it is a yes-or-no logit, read it as one (--lone-logit)."
                                               : "");
}

} // namespace

std::string_view nameOf(Loss loss) {
    constexpr std::string_view names[] = {"binary", "categorical", "squared"};
    return names[static_cast<size_t>(loss)];
}

std::string_view nameOf(Metric metric) {
    constexpr std::string_view names[] = {"accuracy",      "precision",     "recall",    "f1",
                                          "auc",           "mae",           "confusion", "balanced_accuracy",
                                          "top5_accuracy", "label_accuracy"};
    return names[static_cast<size_t>(metric)];
}

std::string_view titleOf(Metric metric) {
    constexpr std::string_view titles[] = {
        "Accuracy",          "Precision",      "Recall",        "F1", "AUC", "MAE", "Confusion",
        "Balanced accuracy", "Top-5 accuracy", "Label accuracy"};
    return titles[static_cast<size_t>(metric)];
}

std::vector<Loss> lossesFor(const Head& head) {
    if (head.labelSets)
        return {Loss::Binary};
    if (head.kind != Head::Kind::Sigmoid)
        return {head.kind == Head::Kind::Softmax ? Loss::Categorical : Loss::Squared};
    if (head.width > 1)
        return {Loss::Binary};
    return head.prefersSquaredLoss ? std::vector{Loss::Squared, Loss::Binary}
                                   : std::vector{Loss::Binary, Loss::Squared};
}

std::vector<Metric> metricsFor(const Head& head) {
    using enum Metric;
    if (head.kind == Head::Kind::Regression)
        return {Mae};
    if (head.labelSets)
        return {Accuracy, LabelAccuracy, Precision, Recall, F1, Auc};
    std::vector metrics{Accuracy, Precision, Recall, F1, Auc};
    if (head.width == 1)
        metrics.push_back(Mae);
    if (head.classCount() <= mostConfusedClasses)
        metrics.push_back(Confusion);
    metrics.push_back(BalancedAccuracy);
    if (head.classCount() > 5)
        metrics.push_back(TopFive);
    return metrics;
}

HeadTask::HeadTask(Head trained, const HeadChoice& choice)
    : head(std::move(trained)),
      loss(choice.loss.empty() ? lossesFor(head).front()
                               : chooseAmong(lossesFor(head), choice.loss, head, "loss")),
      weight(choice.weight.value_or(head.lossWeight)) {
    if (std::isnan(weight) || weight < 0 || weight > 1e6)
        refuse("The loss weight of the head \"{}\" runs from 0 to 1e6; {:g} is outside.", head.name, weight);
    for (const std::string& name : choice.metrics)
        if (const Metric metric = chooseAmong(metricsFor(head), name, head, "metric"); !has(metric))
            metrics.push_back(metric);
    if (metrics.empty()) {
        metrics = metricsFor(head);
        // By default a classifier reports its accuracies, precision, recall and F1, and a lone sigmoid the
        // AUC too.
        if (head.kind != Head::Kind::Regression)
            metrics.resize(head.width == 1 || head.labelSets ? 5 : 4);
    }
}

bool HeadTask::has(Metric metric) const {
    return std::ranges::count(metrics, metric) > 0;
}

double HeadTask::lossOf(std::span<const float> logits, float label, std::span<float> gradient,
                        double scale) const {
    if (head.kind == Head::Kind::Regression) {
        std::ranges::fill(gradient, static_cast<float>(2 * scale * (logits[0] - label)));
        return head.loss(logits, label);
    }
    const auto sigmoid = [](double logit) { return 1 / (1 + std::exp(-logit)); };
    if (loss == Loss::Squared) {
        const double share = sigmoid(logits[0]);
        std::ranges::fill(gradient, static_cast<float>(2 * scale * (share - label) * share * (1 - share)));
        return std::pow(share - label, 2);
    }
    const auto wanted = static_cast<size_t>(label);
    if (loss == Loss::Binary) {
        for (size_t i = 0; i < gradient.size(); ++i) {
            // A lone logit stands for class 1.
            const size_t ownClass = head.width == 1 ? 1 : i;
            const bool applies =
                head.labelSets ? head.labelSets->has(static_cast<int>(label), i) : wanted == ownClass;
            const double target = applies ? 1 : 0;
            gradient[i] =
                static_cast<float>(scale / static_cast<double>(head.width) * (sigmoid(logits[i]) - target));
        }
        return head.loss(logits, label);
    }
    if (gradient.empty())
        return head.loss(logits, label);
    const float most = std::ranges::max(logits);
    double total = 0;
    for (size_t i = 0; i < logits.size(); ++i) {
        gradient[i] = std::exp(logits[i] - most);
        total += gradient[i];
    }
    for (size_t i = 0; i < logits.size(); ++i)
        gradient[i] = static_cast<float>(scale * (gradient[i] / total - (i == wanted ? 1 : 0)));
    return std::log(total) + most - logits[wanted];
}

} // namespace jostle
