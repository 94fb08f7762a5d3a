#include "cli/commands.h"

#include "experiments/benchmark/benchmark.h"
#include "experiments/common/result_json.h"
#include "experiments/evaluation/evaluation.h"
#include "figures/bars.h"
#include "io/text.h"
#include "runtime/primitive_steps.h"
#include "study/labelling.h"

#include <fmt/ranges.h>

// These commands neither attack nor perturb.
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

class InspectCommand final : public StudyCommand {
public:
    InspectCommand() : StudyCommand("inspect", "List a model's input, heads and tensors") {}

    bool hasFigure() const override { return false; }

private:
    Report runOn(const Study& study, Invocation& call) override {

        const InputSpec& input = study.classifier.input();
        Report report = startReport(study, call);
        report.json["input"] = {{"shape", input.shape}, {"kind", input.isImage ? "image" : "features"}};
        report.summary = {fmt::format("Model  {}, {}", modelTitle(study.request),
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
            const Tensor& values = *study.network().weights()[index];
            ++index;
            if (weight.isConstant)
                continue;
            report.json["tensors"].push_back(
                {{"name", weight.name}, {"shape", weight.shape}, {"role", nameOf(weight.role)}});
            report.table.push_back({weight.name, describe(weight.shape), std::string(nameOf(weight.role)),
                                    std::to_string(elementCount(weight.shape))});
            const Json statistics = statisticsJson(values);
            report.json["tensors"].back().update(statistics);
            for (const char* key : {"mean", "std", "min", "max"})
                report.table.back().push_back(fmt::format("{:.4g}", statistics[key].get<double>()));
        }
        return report;
    }
};

class PredictCommand final : public StudyCommand {
public:
    PredictCommand() : StudyCommand("predict", "Classify one image or row") {}

private:
    StudyRequest studyRequest(const Arguments&) override { return options_.request(false); }

    Report runOn(const Study& study, Invocation& call) override {

        study.requireSamples();
        Session session(study.classifier, {.threads = study.network().threadsForOneSample(study.threads)});
        const Prediction prediction = session.predict(study.samples.image(0).pixels);

        Report report = startReport(study, call);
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
                report.table.push_back({head.name, top["index"].dump(), top["label"].get<std::string>(),
                                        top["probability"].dump()});
                report.shownTable.push_back(report.table.back());
                report.shownTable.back().back() = percent(top["probability"].get<double>());
            }
        }
        report.figure = figureOf(qt(study.samples.name(0)),
                                 topBars(study.head(), prediction[study.headIndex], std::nullopt));
        return report;
    }
};

class EvaluateCommand final : public StudyCommand {
public:
    EvaluateCommand() : StudyCommand("evaluate", "Measure accuracy and loss on a set") {}

private:
    Fields ownFields() override {
        return {field(topK_, {.flag = "top-k",
                              .help = "Also count a sample as right if its class is among the first N.",
                              .minimum = 1,
                              .heading = "Scoring"})};
    }

    Report runOn(const Study& study, Invocation& call) override {
        if (topK_ && (study.head().classCount() == 0 || study.head().labelSets))
            refuse("--top-k is for a head that ranks its classes, and \"{}\" is {}.", study.head().name,
                   nameOf(study.head().kind));
        const Evaluation evaluation =
            evaluate(study, call.control, topK_ ? std::vector{*topK_} : std::vector<size_t>());
        Report report = startReport(study, call);
        report.warnings.insert(report.warnings.end(), evaluation.warnings.begin(), evaluation.warnings.end());
        report.json = {
            {"samples", evaluation.samples}, {"measure", measureName(study)}, {"accuracy", nullptr}};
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
        // Scripts may find the other rows by their places, so these come last.
        std::ranges::stable_partition(report.table,
                                      [](const auto& row) { return row[2] != "balanced_accuracy"; });
        report.figure = figureOf(
            qt(modelTitle(study.request) + " on " + counted(evaluation.samples, study.samples.noun())), bars);
        return report;
    }

    std::optional<size_t> topK_;
};

class BenchCommand final : public StudyCommand {
public:
    BenchCommand() : StudyCommand("bench", "Time the forward pass and the input gradient") {}

    bool hasFigure() const override { return false; }

private:
    Fields ownFields() override {
        return underHeading(
            "Timing",
            {field(seconds_,
                   {.flag = "seconds", .help = "How long to measure each figure.", .maximum = 3600}),
             field(profiles_, {.flag = "profile", .help = "Time each step of one gradient, on one core."})});
    }

    Report runOn(const Study& study, Invocation& call) override {
        Report report = startReport(study, call);
        std::erase_if(report.warnings,
                      [](const Warning& warning) { return warning.code == "preprocessing-guessed"; });
        const Precision precision = options_.precision;
        const Timings timings = measureSpeed(study, precision, seconds_, call.control);
        report.settings["onednn"] = steps::oneDnnVersion();
        report.summary = {fmt::format("{}, {}, oneDNN {}", modelTitle(study.request),
                                      counted(static_cast<size_t>(study.threads), "thread"),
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
        for (const StepTime& step : profiles_ ? profileGradient(study, precision) : std::vector<StepTime>()) {
            report.json["steps"].push_back({{"name", step.name}, {"ms", step.milliseconds}});
            report.table.push_back({fmt::format("{:.4f}", step.milliseconds), step.name});
        }
        return report;
    }

    double seconds_ = 1;
    bool profiles_ = false;
};

} // namespace

std::unique_ptr<Command> inspectCommand() {
    return std::make_unique<InspectCommand>();
}

std::unique_ptr<Command> predictCommand() {
    return std::make_unique<PredictCommand>();
}

std::unique_ptr<Command> evaluateCommand() {
    return std::make_unique<EvaluateCommand>();
}

std::unique_ptr<Command> benchCommand() {
    return std::make_unique<BenchCommand>();
}

} // namespace jostle
