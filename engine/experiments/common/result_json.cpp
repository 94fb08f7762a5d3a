#include "experiments/common/result_json.h"

#include "experiments/common/attacker.h"
#include "noise/tensor_statistics.h"

namespace jostle {

std::string measureName(const Study& study) {
    return study.isLabelled() ? "accuracy" : "agreement";
}

std::string className(const Study& study, int index) {
    return index < 0 ? "(not finite)" : study.head().classes[static_cast<size_t>(index)];
}

std::string describeTarget(const Study& study, std::optional<int> target) {
    if (!target)
        return {};
    return " towards " + (target == leastLikelyClass ? "the least likely class" : className(study, *target));
}

Json headsJson(const Study& study, const Prediction& prediction) {
    constexpr size_t listedClasses = 5;
    Json heads = Json::array();
    for (size_t index = 0; index < prediction.size(); ++index) {
        const Head head = study.classifier.heads[index].byLabel();
        const std::vector<double> probabilities = head.probabilities(prediction[index]);
        Json top = Json::array();
        for (const int place : head.ranking(prediction[index], listedClasses))
            top.push_back({{"index", place},
                           {"label", head.classes[static_cast<size_t>(place)]},
                           {"probability", probabilities[static_cast<size_t>(place)]}});
        heads.push_back({{"name", head.name}, {"top", top}, {"output", head.output(prediction[index])}});
    }
    return heads;
}

Json changeJson(const WeightChange& change) {
    return {
        {"weights_changed", change.weights}, {"relative_change", change.relative}, {"snr_db", change.snr()}};
}

Json statisticsJson(const Tensor& tensor) {
    const TensorStatistics statistics = statisticsOf(tensor);
    return {{"count", tensor.values.size()}, {"mean", statistics.mean}, {"std", statistics.deviation},
            {"min", statistics.least},       {"max", statistics.most},  {"zeros", statistics.zeros}};
}

} // namespace jostle
