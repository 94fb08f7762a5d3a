#include "experiments/attack/attack_kind.h"

#include "experiments/common/result_json.h"
#include "experiments/common/validation.h"
#include "study/features.h"

namespace jostle {
namespace {

Json rowsOf(const Tensor& map) {
    Json rows = Json::array();
    for (auto row = map.values.begin(); row != map.values.end(); row += map.shape[1])
        rows.push_back(std::vector(row, row + map.shape[1]));
    return rows;
}

} // namespace

AttackResult AttackResult::of(const Comparison& comparison) {
    return {attackedImageOf(comparison), std::make_shared<const Comparison>(comparison), comparison.warnings};
}

std::vector<std::string> stageRow(const Study& study, const std::string& stage, const Prediction& prediction,
                                  const Distance& distance, const Norm* norm) {
    const std::vector<float>& logits = prediction[study.headIndex];
    const int index = study.head().predictedClass(logits);
    const double probability = index < 0 ? 0 : study.head().probabilities(logits)[static_cast<size_t>(index)];
    const bool isOtherSet = study.head().labelSets && index == LabelSets::anyOther;
    std::vector<std::string> row{stage,
                                 isOtherSet ? study.head().answerName(logits) : className(study, index),
                                 fmt::format("{:.4f}", probability), fmt::format("{:.6f}", distance.linf),
                                 fmt::format("{:.4f}", distance.l2)};
    if (norm->isSparse())
        row.insert(row.end(), {fmt::format("{:.4f}", distance.l1), std::to_string(distance.l0)});
    return row;
}

Json explanationJson(const Explanation& explanation) {
    return {{"method", nameOf(explanation.method)},
            {"class", explanation.classIndex},
            {"layer", explanation.layer},
            {"original", rowsOf(explanation.original)},
            {"adversarial", rowsOf(explanation.adversarial)}};
}

void AttackKind::validate(const Study& study, const Request& request) {
    if (request.corruption.isOn())
        requireCorruptible(study);
    request.corruption.validate();
    validateAttack(study, request.attack, {request.eps});
    validateSubject(study, request.sample, request.label, request.target, request.mask.get());
    if (request.level != 0)
        validateNoise(study, request.noise, {request.level});
}

void AttackKind::validateResult(const Study& study, const Request& /*request*/, const Result& result) {
    requireFit(hasInputSize(study, *result.attacked.image, study.classifier.input().channels),
               "adversarial image");
}

AttackResult AttackKind::compute(const Study& study, const Request& request, const RunContext& context,
                                 const Observer<Result>& /*observer*/) {
    return AttackResult::of(Explorer(study).compare(request, [&](double) { context.control.checkpoint(); }));
}

void AttackKind::restore(const Study& study, const Request& request, Result& result) {
    if (result.comparison)
        return;
    Explorer explorer(study);
    explorer.remember(request, result.attacked);
    result = AttackResult::of(explorer.compare(request));
}

Table AttackKind::table(const Study& study, const Request& request, const Result& result) {
    const Comparison& comparison = *result.comparison;
    const Norm* norm = request.attack.norm;
    std::vector<std::string> header{"image", "prediction", "probability", "linf", "l2"};
    if (norm->isSparse())
        header.insert(header.end(), {"l1", "l0"});
    return {header, stageRow(study, "original", comparison.clean, {}, norm),
            stageRow(study, "adversarial", comparison.attacked, comparison.distance, norm)};
}

Json AttackKind::json(const Study& study, const Request& request, const Result& result) {
    const Comparison& comparison = *result.comparison;
    Json json = {{"success", comparison.success},
                 {"verdict", nameOf(comparison.verdict)},
                 {"linf", comparison.distance.linf},
                 {"l2", comparison.distance.l2},
                 {"l1", comparison.distance.l1},
                 {"l0", comparison.distance.l0},
                 {"psnr", comparison.distance.psnr},
                 {"clean", {{"heads", headsJson(study, comparison.clean)}}},
                 {"adversarial", {{"heads", headsJson(study, comparison.attacked)}}}};
    if (request.level != 0)
        json.update(changeJson(comparison.change));
    if (study.samples.areFeatures)
        for (size_t i = 0; i < comparison.original->pixels.size(); ++i)
            json["features"].push_back({{"name", featureName(study, i)},
                                        {"original", comparison.original->pixels[i]},
                                        {"adversarial", comparison.adversarial->pixels[i]}});
    return json;
}

ComparedNumbers AttackKind::numbers(const Result& result) {
    const std::vector<float>& pixels = result.attacked.image->pixels;
    return {.values = {pixels.begin(), pixels.end()}};
}

} // namespace jostle
