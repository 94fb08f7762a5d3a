#include "cli/commands.h"

#include "experiments/benchmark.h"
#include "experiments/evaluation.h"
#include "experiments/labelling.h"
#include "figures/bars.h"
#include "io/text.h"
#include "runtime/primitive_steps.h"

#include <fmt/ranges.h>

// The commands that neither attack nor perturb.
namespace jostle {

namespace {

void addLabelMatches(Report& report, const Study& study) {
    std::vector<std::string> pairs;
    for (const LabelMatch& match : labelMatches(study)) {
        const std::string name = match.index ? study.head().classes[static_cast<size_t>(*match.index)] : "";
        report.json["labels"].push_back({{"label", match.spelling},
                                         {"samples", match.samples},
                                         {"index", match.index ? Json(*match.index) : Json()},
                                         {"class", match.index ? Json(name) : Json()}});
        pairs.push_back(fmt::format("{} → {}", match.spelling, match.index ? name : "left out"));
    }
    if (!pairs.empty())
        report.summary.push_back("Labels " + joinSome(pairs, 30));
}

} // namespace

Report inspectCommand(const Invocation& call) {
    const Study& study = call.study;
    const InputSpec& input = study.classifier.input();
    Report report = startReport(study, call.options);
    report.json["input"] = {{"shape", input.shape}, {"kind", input.isImage ? "image" : "features"}};
    report.summary = {fmt::format("Model  {}, {}", modelTitle(study.request.model),
                                  counted(study.network().parameterCount(), "weight")),
                      fmt::format("Input  {}, preprocessing {}", describe(input.shape),
                                  study.classifier.preprocessing.name)};
    for (const Head& head : study.classifier.heads) {
        report.json["heads"].push_back(
            {{"name", head.name}, {"kind", nameOf(head.kind)}, {"classes", head.classCount()}});
        report.summary.push_back(
            fmt::format("Head   {}: {}{}", head.name, nameOf(head.kind),
                        head.classCount() > 0 ? ", " + counted(head.classCount(), "class") : ""));
    }
    const ModelFile& file = study.network().file();
    report.json["steps"] = file.steps;
    report.json["ignored"] = file.ignored;
    if (!file.steps.empty())
        report.summary.push_back(fmt::format("Step   {}, of {}",
                                             file.step < 0 ? "unnumbered" : std::to_string(file.step),
                                             fmt::join(file.steps, ", ")));
    if (!file.ignored.empty())
        report.summary.push_back("Ignored, as the scores don't depend on them: " + join(file.ignored));
    addLabelMatches(report, study);
    report.json["parameters"] = study.network().parameterCount();
    report.json["tensors"] = Json::array();
    report.table = {{"name", "shape", "role", "count", "mean", "std", "min", "max"}};
    for (size_t index = 0; const WeightInfo& weight : study.network().graph().weights) {
        report.json["tensors"].push_back(
            {{"name", weight.name}, {"shape", weight.shape}, {"role", nameOf(weight.role)}});
        report.table.push_back({weight.name, describe(weight.shape), std::string(nameOf(weight.role)),
                                std::to_string(elementCount(weight.shape))});
        const Json statistics = statisticsJson(*study.network().weights()[index++]);
        report.json["tensors"].back().update(statistics);
        for (const char* key : {"mean", "std", "min", "max"})
            report.table.back().push_back(fmt::format("{:.4g}", statistics[key].get<double>()));
    }
    return report;
}

Report predictCommand(const Invocation& call) {
    const Study& study = call.study;
    study.requireSamples();
    Session session(study.classifier, {.threads = study.network().threadsForOneSample(study.threads)});
    const Prediction prediction = session.predict(study.samples.image(0).pixels);

    Report report = startReport(study, call.options);
    report.json["heads"] = headsJson(study, prediction);
    report.table = report.shownTable = {{"head", "index", "label", "probability"}};
    for (size_t index = 0; index < prediction.size(); ++index) {
        const Head& head = study.classifier.heads[index];
        if (head.kind == Head::Kind::Regression)
            report.summary.push_back(fmt::format("{} = {:g}", head.name, prediction[index][0]));
        if (head.predictedClass(prediction[index]) < 0)
            report.warnings.push_back(
                {"non-finite-output", fmt::format("The output \"{}\" is not finite.", head.name)});
        for (const Json& top : report.json["heads"][index]["top"]) {
            report.table.push_back(
                {head.name, top["index"].dump(), top["label"].get<std::string>(), top["probability"].dump()});
            report.shownTable.emplace_back(report.table.back()).back() =
                percent(top["probability"].get<double>());
        }
    }
    report.figure =
        figureOf(qt(study.samples.name(0)), topBars(study.head(), prediction[study.headIndex], std::nullopt));
    return report;
}

Report evaluateCommand(const Invocation& call) {
    const Study& study = call.study;
    const Evaluation evaluation = evaluate(study, call.control);
    Report report = startReport(study, call.options);
    report.warnings.insert(report.warnings.end(), evaluation.warnings.begin(), evaluation.warnings.end());
    report.json = {{"samples", evaluation.samples},
                   {"measure", study.isLabelled() ? "accuracy" : "agreement"},
                   {"accuracy", nullptr}};
    report.table = {{"head", "samples", "metric", "value"}};
    std::vector<Bar> bars;
    for (size_t index = 0; index < evaluation.heads.size(); ++index) {
        const HeadScore& score = evaluation.heads[index];
        const std::string& name = study.classifier.heads[index].name;
        if (score.samples == 0)
            continue;
        const Json accuracy =
            score.metrics.contains("accuracy") ? Json(score.metrics.at("accuracy")) : Json();
        report.json["heads"][name] = {{"accuracy", accuracy},
                                      {"loss", score.loss},
                                      {"metrics", score.metrics},
                                      {"samples", score.samples}};
        if (index == study.headIndex)
            report.json["accuracy"] = accuracy;
        for (const auto& [metric, value] : score.metrics) {
            const std::string shown =
                metric == "accuracy" && !study.samples.isLabelled(index) ? "agreement" : metric;
            report.table.push_back(
                {name, std::to_string(score.samples), shown, fmt::format("{:.4f}", value)});
            if (!accuracy.is_null())
                bars.push_back({qt(fmt::format("{}: {}", name, shown)), value});
        }
        report.table.push_back(
            {name, std::to_string(score.samples), "loss", fmt::format("{:.4f}", score.loss)});
    }
    report.figure = figureOf(
        qt(modelTitle(study.request.model) + " on " + counted(evaluation.samples, study.samples.noun())),
        bars);
    return report;
}

Report benchCommand(const Invocation& call) {
    Report report = startReport(call.study, call.options);
    std::erase_if(report.warnings,
                  [](const Warning& warning) { return warning.code == "preprocessing-guessed"; });
    const Precision precision = call.options.attackChoice().precision;
    const Timings timings = measureSpeed(call.study, precision, call.options.benchSeconds, call.control);
    report.settings["onednn"] = steps::oneDnnVersion();
    report.summary = {fmt::format("{}, {}, oneDNN {}", modelTitle(call.study.request.model),
                                  counted(static_cast<size_t>(call.study.threads), "thread"),
                                  steps::oneDnnVersion())};
    report.table = {{"ms", "work"}};
    const auto add = [&](const char* key, double milliseconds, const char* work) {
        report.json[key] = milliseconds;
        report.table.push_back({fmt::format("{:.4f}", milliseconds), work});
    };
    add("forward_ms", timings.forward, "forward pass, one image");
    add("gradient_ms", timings.gradient, "input gradient, one image");
    add("forward_ms_per_image", timings.forwardPerImage, "forward pass, each image of a stream");
    add("gradient_ms_per_image", timings.gradientPerImage, "input gradient, each image of a stream");
    for (const StepTime& step :
         call.options.profile ? profileGradient(call.study, precision) : std::vector<StepTime>()) {
        report.json["steps"].push_back({{"name", step.name}, {"ms", step.milliseconds}});
        report.table.push_back({fmt::format("{:.4f}", step.milliseconds), step.name});
    }
    return report;
}

} // namespace jostle
