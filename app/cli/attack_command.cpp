#include "cli/commands.h"

#include "experiments/features.h"
#include "experiments/saving.h"
#include "experiments/scales.h"
#include "experiments/smallest_eps.h"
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

Json rowsOf(const Tensor& map) {
    Json rows = Json::array();
    for (auto row = map.values.begin(); row != map.values.end(); row += map.shape[1])
        rows.push_back(std::vector(row, row + map.shape[1]));
    return rows;
}

void addOtherHeads(Report& report, const Study& study, const Comparison& comparison) {
    for (size_t index = 0; index < study.classifier.heads.size(); ++index)
        if (const Head& head = study.classifier.heads[index]; index != study.headIndex)
            report.summary.push_back(fmt::format("{}: {} before, {} after", head.name,
                                                 answerOf(head, comparison.clean[index]),
                                                 answerOf(head, comparison.attacked[index])));
}

void save(Report& report, const Invocation& call, Explorer& explorer, const Comparison& comparison) {
    ExportOptions options = exportOptionsOf(call.options);
    options.onSuggesting = [watch = Stopwatch()] {
        if (watch.seconds() > 1)
            fmt::print(stderr,
                       "The saved image doesn't hold. Looking for an ε that does; Ctrl-C skips that.\n");
    };
    const SavedImage saved = saveAdversarial(explorer, comparison, call.options.out, options, call.control);
    report.settings["size"] = call.options.size;
    report.json["saved"] = {{"path", call.options.out},
                            {"success", saved.success},
                            {"linf", saved.distance.linf},
                            {"l2", saved.distance.l2},
                            {"heads", headsJson(call.study, saved.prediction)}};
    if (saved.encoderDistance) {
        report.json["saved"].update(
            {{"encoder_linf", saved.encoderDistance->linf}, {"encoder_l2", saved.encoderDistance->l2}});
        report.settings["quality"] = call.options.quality;
    }
    if (saved.survivingEps)
        report.json["saved"]["surviving_eps"] = *saved.survivingEps;
    report.warnings.insert(report.warnings.end(), saved.warnings.begin(), saved.warnings.end());
    report.summary.push_back(fmt::format("Wrote {}; read back, it {}.", call.options.out,
                                         describeOutcome(comparison.goal, saved.success)));
    addStage(report, call.study, "saved", saved.prediction, saved.distance);
}

} // namespace

ExportOptions exportOptionsOf(const Options& options) {
    return {options.size == "source", options.quality};
}

void noteSettings(Report& report, const Options& options, const AttackChoice& attack) {
    report.settings["attack"] = attack.name;
    report.settings["norm"] = nameOf(attack.norm);
    report.settings["all_heads"] = attack.allHeads;
    if (!options.mask.empty())
        report.settings["mask"] = options.mask;
    for (const auto& [name, value] : attack.allSettings())
        report.settings["attack." + name] = value;
    if (options.steps && !attack.settings.contains("steps"))
        report.warnings.push_back(
            {"unused-setting",
             attackNamed(attack.name).title + " has a fixed number of steps, so --steps is not used."});
}

void noteSettings(Report& report, const NoiseChoice& noise) {
    report.settings["noise"] = noise.name;
    report.settings["tensors"] = noise.tensors;
    for (const Setting& setting : noise.model().settings) {
        const double value = noise.allSettings().at(setting.name);
        report.settings["noise." + setting.name] =
            setting.choices.empty() ? Json(value) : Json(setting.describe(value));
    }
}

void describe(Report& report, const Study& study, const Comparison& comparison,
              const std::optional<Explanation>& explanation) {
    const Triptych triptych = makeTriptych(study, comparison, explanation);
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
    if (comparison.request.level != 0)
        report.json.update(changeJson(comparison.change));
    if (explanation)
        report.json["explanation"] = {{"method", nameOf(explanation->method)},
                                      {"class", explanation->classIndex},
                                      {"layer", explanation->layer},
                                      {"original", rowsOf(explanation->original)},
                                      {"adversarial", rowsOf(explanation->adversarial)}};
    addOtherHeads(report, study, comparison);
    report.table = {{"image", "prediction", "probability", "linf", "l2"}};
    addStage(report, study, "original", comparison.clean, {});
    addStage(report, study, "adversarial", comparison.attacked, comparison.distance);
    if (study.samples.areFeatures)
        for (size_t i = 0; i < comparison.original->pixels.size(); ++i)
            report.json["features"].push_back({{"name", featureName(study, i)},
                                               {"original", comparison.original->pixels[i]},
                                               {"adversarial", comparison.adversarial->pixels[i]}});
    report.figure = figureOf(triptych);
}

Report attackCommand(const Invocation& call) {
    const auto& [options, study, control] = std::tie(call.options, call.study, call.control);
    study.requireSamples();
    ComparisonRequest request{.label = classNamed(study, options.label),
                              .target = targetNamed(study, options.target),
                              .attack = options.attackChoice(),
                              .mask = options.mask.empty() ? nullptr : readMask(study, options.mask),
                              .noise = options.noiseChoice(),
                              .level = options.singleLevel(),
                              .trial = options.trial,
                              .attackerSeesNoise = options.attacker == "noisy",
                              .seed = options.seed};
    const ExplanationRequest asked{explanationNamed(options.explain),
                                   classNamed(study, options.explainClass)};
    checkExplainable(study, asked.method);
    if (!options.out.empty()) {
        checkAdversarialFormat(study, options.out, exportOptionsOf(options));
        protectSources(study, options.out);
    }
    const std::optional<double> eps = parseSingle(options.eps, "--eps");
    if (eps && options.findEps)
        refuse("--find-eps chooses ε, so it takes no --eps.");

    Explorer explorer(study);
    const StepHook checkpoint = [&](double) { call.control.checkpoint(); };
    const Scale scale = eps ? Scale() : suggestEpsScales(study, control).of(request.attack.norm);
    const auto smallest =
        options.findEps ? findSmallestEps(explorer, request, scale.grid, checkpoint) : std::nullopt;
    request.eps = eps ? *eps : options.findEps ? smallest.value_or(scale.largest()) : scale.start;
    const Comparison comparison = explorer.compare(request, checkpoint);
    std::optional<Explanation> explanation;
    if (asked.method != ExplanationRequest::Method::None)
        explanation = Explainer(explorer).explain(comparison, asked);

    Report report = startReport(study, options);
    noteSettings(report, options, request.attack);
    noteSettings(report, request.noise);
    report.settings.update({{"eps", request.eps},
                            {"label", comparison.label()},
                            {"target", comparison.target() ? Json(*comparison.target()) : Json()},
                            {"level", levelJson(request.level)},
                            {"trial", request.trial},
                            {"attacker", options.attacker}});
    describe(report, study, comparison, explanation);
    if (options.findEps) {
        report.json["smallest_eps"] = smallest ? Json(*smallest) : Json();
        report.summary.emplace_back(smallest ? "This is the smallest ε found at which the attack succeeds."
                                             : "No ε was found at which the attack succeeds.");
    }
    if (!options.out.empty())
        save(report, call, explorer, comparison);
    if (!options.perturbation.empty())
        savePerturbation(comparison, options.perturbation);
    return report;
}

} // namespace jostle
