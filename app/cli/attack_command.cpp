#include "cli/commands.h"

#include "experiments/saving.h"
#include "experiments/scales.h"
#include "figures/triptych.h"

namespace jostle {
namespace {

void addStage(Report& report, const Study& study, const char* stage, const Prediction& prediction,
              const Distance& distance) {
    const std::vector<float>& logits = prediction[study.headIndex];
    const int index = study.head().predictedClass(logits);
    const double probability = index < 0 ? 0 : study.head().probabilities(logits)[static_cast<size_t>(index)];
    report.table.push_back({stage,
                            index < 0 ? "(not finite)" : study.head().classes[static_cast<size_t>(index)],
                            fmt::format("{:.4f}", probability), fmt::format("{:.6f}", distance.linf),
                            fmt::format("{:.4f}", distance.l2)});
}

void save(Report& report, const Invocation& call, Explorer& explorer, const Comparison& comparison) {
    const SavedImage saved = saveAdversarial(explorer, comparison, call.options.out, call.control);
    report.json["saved"] = {{"path", call.options.out},
                            {"success", saved.success},
                            {"linf", saved.distance.linf},
                            {"l2", saved.distance.l2},
                            {"heads", headsJson(call.study, saved.prediction)}};
    if (saved.survivingEps)
        report.json["saved"]["surviving_eps"] = *saved.survivingEps;
    report.warnings.insert(report.warnings.end(), saved.warnings.begin(), saved.warnings.end());
    report.summary.push_back(fmt::format("Wrote {}; read back, it {} the model.", call.options.out,
                                         saved.success ? "fools" : "doesn't fool"));
    addStage(report, call.study, "saved", saved.prediction, saved.distance);
}

} // namespace

void noteSettings(Report& report, const Options& options, const AttackChoice& attack) {
    report.settings["attack"] = attack.name;
    report.settings["norm"] = nameOf(attack.norm);
    for (const auto& [name, value] : attack.allSettings())
        report.settings["attack." + name] = value;
    if (options.steps && !attack.settings.contains("steps"))
        report.warnings.push_back(
            {"unused-setting", attackNamed(attack.name).title + " takes one step, so --steps is not used."});
}

void noteSettings(Report& report, const NoiseChoice& noise) {
    report.settings["noise"] = noise.name;
    report.settings["tensors"] = noise.tensors;
    for (const auto& [name, value] : noise.allSettings())
        report.settings["noise." + name] = value;
}

Report attackCommand(const Invocation& call) {
    const auto& [options, study, control] = call;
    study.requireSamples();
    ComparisonRequest request{.label = classNamed(study, options.label),
                              .target = classNamed(study, options.target),
                              .attack = options.attackChoice(),
                              .noise = options.noiseChoice(),
                              .level = parseSingle(options.level, "--level").value_or(0),
                              .trial = options.trial,
                              .attackerSeesNoise = options.attacker == "noisy",
                              .seed = options.seed};
    const std::optional<double> eps = parseSingle(options.eps, "--eps");
    request.eps = eps ? *eps : suggestEpsScales(study, control).of(request.attack.norm).start;
    if (!options.out.empty())
        checkAdversarialPath(study, options.out);
    Explorer explorer(study);
    const Comparison comparison = explorer.compare(request, [&](double) { call.control.checkpoint(); });
    const Triptych triptych = makeTriptych(study, comparison);

    Report report = startReport(study, options);
    noteSettings(report, options, request.attack);
    noteSettings(report, request.noise);
    report.settings.update({{"eps", request.eps},
                            {"label", comparison.label},
                            {"target", request.target ? Json(*request.target) : Json()},
                            {"level", request.level},
                            {"trial", request.trial},
                            {"attacker", options.attacker}});
    report.warnings.insert(report.warnings.end(), comparison.warnings.begin(), comparison.warnings.end());
    report.json = {{"success", comparison.success},
                   {"verdict", nameOf(comparison.verdict)},
                   {"linf", comparison.distance.linf},
                   {"l2", comparison.distance.l2},
                   {"psnr", comparison.distance.psnr},
                   {"clean", {{"heads", headsJson(study, comparison.clean)}}},
                   {"adversarial", {{"heads", headsJson(study, comparison.attacked)}}}};
    report.summary = {triptych.caption.toStdString(),
                      (triptych.verdictWord + ": " + triptych.verdictSentence).toStdString()};
    report.table = {{"image", "prediction", "probability", "linf", "l2"}};
    addStage(report, study, "original", comparison.clean, {});
    addStage(report, study, "adversarial", comparison.attacked, comparison.distance);
    if (!options.out.empty())
        save(report, call, explorer, comparison);
    if (!options.perturbation.empty())
        savePerturbation(comparison, options.perturbation);
    report.figure = figureOf(triptych);
    return report;
}

} // namespace jostle
