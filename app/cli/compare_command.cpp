#include "cli/choice_lists.h"
#include "cli/commands.h"
#include "cli/compared_runs.h"
#include "results/run_names.h"
#include "study/assumptions.h"

#include <algorithm>

namespace jostle {
namespace {

/// These belong to a curve of one image.
const Words oneImageFlags{"input", "index", "label", "mask"};

template <class Kind>
AnyRun runFrom(const Arguments& line, const Study* study) {
    Run<Kind> run;
    parseFields(fieldsOf(run.request), line, study);
    if constexpr (requires { run.request.attack; })
        run.request.attack.validate();
    return run;
}

/// Several models, each under several attacks, noises or corruptions.
class CompareCommand final : public Command {
public:
    CompareCommand() : Command("compare", TransferKind::help) {}

    Fields fields() override {
        const Fields own{
            field(modelName_, {.flag = "name",
                               .help = "What the legend calls the model.",
                               .placeholder = "TEXT",
                               .heading = "Model"}),
            field(transfers_, {.flag = "transfer",
                               .help = "Also score the images that are made on each model on every other.",
                               .heading = "Attack"})};
        const Field certifies =
            field(certifies_, {.flag = "certify",
                               .help = "Also seek each model's certificates, in the attacks' norm.",
                               .heading = proofHeading});
        Fields all = joined({fieldsOf(attackFlags_),
                             {certifies},
                             fieldsOf(proofFlags_),
                             fieldsOf(noiseFlags_),
                             fieldsOf(corruptionFlags_),
                             own,
                             {figureField()},
                             journalFields(resuming_),
                             fieldsOf(options_)});
        std::erase_if(all,
                      [](const Field& each) { return std::ranges::count(oneImageFlags, each.flag) > 0; });
        for (Field& each : all) {
            if (each.flag == "attack" || each.flag == "noise")
                each.placeholder = "LIST";
            if (each.flag == "level")
                each.help = "The levels of the noise, or else those of rotate, shift and scale.";
            if (each.flag == "corruption")
                each.help = "Each is a run, and all is one run with the mean of ImageNet-C's fifteen.";
            if (each.flag == "model")
                each.help +=
                    "\nGive it once for each model. The flags under Model that follow it belong to that "
                    "model,\n"
                    "and so do --resize, --crop-fraction, --interpolation, --label-offset and --map-label.\n"
                    "Those ahead of the first apply to all.";
        }
        return all;
    }

    Syntax syntax() override {
        Syntax syntax = Command::syntax();

        for (const Field& each : syntax.fields)
            if (isOfAModel(each))
                syntax.flagsOfAModel.push_back(each.flag);
        return syntax;
    }

    void readFlags(const Arguments& arguments) override {
        parseFields(journalFields(resuming_), arguments, nullptr);
        transfers_ = arguments.has("transfer");
        parseFields({figureField()}, arguments, nullptr);
        runsOf(arguments, nullptr);
    }

    bool isShared() const override { return true; }

    Report run(Invocation& call) override {
        const Arguments& arguments = call.arguments();
        checkFigureChoice(call);
        Report report;
        RunPlan plan{.models = modelsOf(call.line, report.warnings),
                     .runsFor = [&](const Study& study) { return runsOf(arguments, &study); },
                     .transfers = transfers_};
        nameModels(plan.models);
        for (const NamedModel& model : plan.models)
            if (std::ranges::count(plan.models, model.name, &NamedModel::name) > 1)
                refuse("Two models are called \"{}\". Give each its own --name.", model.name);
        Json models = Json::array();
        std::vector<StudyRequest> noted;
        StudyCache studies([&](const StudyRequest& request, const Control&) {
            Study study = openTogether(request, call);
            for (const NamedModel& model : plan.models)
                if (model.study == request && std::ranges::count(noted, request) == 0)
                    noteModel(model, study, report, models);
            noted.push_back(request);
            return study;
        });
        compareRuns(plan, studies, call, resuming_, report, figure_);

        report.json["models"] = models;
        report.settings = {{"command", name}, {"seed", options_.seed}, {"transfer", transfers_}};
        append(report.warnings, unusedFlags(arguments));
        noteResumption(report, call, resuming_);
        return report;
    }

private:
    Field figureField() {
        return wordField(figure_, {.flag = "figure",
                                   .help = "The one figure that --plot writes. Without it, all are stacked.",
                                   .choices = {"compare", "compare-noise", "compare-corruption",
                                               "compare-certify", "compare-transfer", "compare-transfer-map"},
                                   .heading = "Output"});
    }

    void checkFigureChoice(const Invocation& call) const {
        const Arguments& arguments = call.arguments();
        const std::array families{hasAttacks(arguments), hasNoise(arguments), arguments.has("corruption")};
        const bool hasSeveral =
            transfers_ || arguments.has("certify") || std::ranges::count(families, true) > 1;
        if (figure_.empty() && hasSeveral && !call.output.plot.empty() && call.output.figure.number("height"))
            refuse(
                "These runs have several figures, which one height would crush. Choose one with --figure.");
        const bool isMissing = (figure_ == "compare" && !hasAttacks(arguments)) ||
                               (figure_ == "compare-noise" && !hasNoise(arguments)) ||
                               (figure_ == "compare-certify" && !arguments.has("certify")) ||
                               (figure_ == "compare-corruption" && !arguments.has("corruption")) ||
                               (figure_.starts_with("compare-transfer") && !transfers_);
        if (isMissing)
            refuse("These runs have no figure \"{}\".", figure_);
    }

    static bool hasNoise(const Arguments& arguments) {
        return arguments.has("noise") || (arguments.has("level") && !arguments.has("corruption"));
    }
    static bool hasAttacks(const Arguments& arguments) {
        return !(hasNoise(arguments) || arguments.has("corruption")) || arguments.has("attack") ||
               arguments.has("eps") || arguments.has("transfer") || arguments.has("certify");
    }

    static std::vector<AnyRun> runsOf(const Arguments& arguments, const Study* study) {
        std::vector<AnyRun> runs;
        if (hasAttacks(arguments))
            for (const Arguments& line : linesByAttack(arguments))
                runs.push_back(runFrom<CurveKind>(line, study));
        if (arguments.has("certify"))
            runs.push_back(runFrom<CertifyKind>(linesByAttack(arguments).front(), study));
        if (hasNoise(arguments))
            for (const Arguments& line : linesByNoise(arguments))
                runs.push_back(runFrom<NoiseKind>(line, study));
        if (arguments.has("corruption"))
            for (const Arguments& line : linesByCorruption(withoutNoiseLevels(arguments)))
                runs.push_back(runFrom<CorruptionKind>(line, study));
        return runs;
    }

    /// Beside --noise, --level belongs to the noise, and geometric corruptions have their standard levels.
    static Arguments withoutNoiseLevels(Arguments arguments) {
        if (arguments.has("noise"))
            arguments.set("level", {});
        return arguments;
    }

    Warnings unusedFlags(const Arguments& arguments) const {
        Words groups;
        Words unused;
        if (hasAttacks(arguments))
            groups.emplace_back("attack");
        else
            unused = {"norm", "steps", "target", "all-heads"};
        if (hasNoise(arguments))
            groups.emplace_back("noise");
        else
            unused.insert(unused.end(), {"trials", "tensors"});
        if (!arguments.has("corruption"))
            unused.insert(unused.end(), {"severity", "worst"});
        if (!arguments.has("certify"))
            unused.insert(unused.end(), {"method", "timeout", "sigma", "draws"});
        Warnings warnings = unusedAssignments(name, arguments.words("set"), groups);
        for (const std::string& flag : unused)
            if (arguments.has(flag))
                warnings.push_back({"unused-setting", fmt::format("None of these runs uses --{}.", flag)});
        return warnings;
    }

    /// Returns the line as it would be typed for each model alone.
    std::vector<Arguments> linesByModel(const TypedLine& line, Warnings& warnings) {
        const Fields all = fields();
        Arguments shared = line.arguments;
        for (const auto& [flag, word] : line.flagsOfModels)
            shared.set(flag, {});
        std::vector<Arguments> lines;
        Words seen;
        for (const auto& [flag, word] : line.flagsOfModels) {
            if (flag == "model") {
                lines.push_back(shared);
                seen.clear();
            }
            Arguments& own = lines.empty() ? shared : lines.back();
            const bool adds = std::ranges::find(all, flag, &Field::flag)->form == Field::Form::Repeated;
            if (!adds && std::ranges::count(seen, flag) > 0)
                warnings.push_back(
                    {"repeated-flag",
                     fmt::format("--{} is given twice for one model. Only {} is used.", flag, word)});
            seen.push_back(flag);
            Words words = adds ? own.words(flag) : Words();
            words.push_back(word);
            own.set(flag, words);
        }
        return lines.empty() ? std::vector{shared} : lines;
    }

    std::vector<NamedModel> modelsOf(const TypedLine& line, Warnings& warnings) {
        std::vector<NamedModel> models;
        for (const Arguments& own : linesByModel(line, warnings)) {
            options_ = {};
            parseFields(fieldsOf(options_), own, nullptr);
            const StudyRequest request = options_.request(true);
            if (std::ranges::count(models, request, &NamedModel::study) > 0)
                refuse("{} is given twice, with the same flags.", modelTitle(request));
            models.push_back({own.text("name"), request});
        }
        return models;
    }

    static void noteModel(const NamedModel& model, const Study& study, Report& report, Json& models) {
        Report own = reportOn(study, "compare");
        own.settings.erase("command");
        models.push_back({{"name", model.name},
                          {"settings", own.settings},
                          {"assumptions", assumptionsJson(own.assumptions)}});
        for (const Warning& warning : own.warnings)
            report.warnings.push_back({warning.code, model.name + ": " + warning.message});

        if (const std::string guesses = listGuesses(own.assumptions); !guesses.empty())
            report.guesses = fmt::format("{}for {}, {}", report.guesses ? *report.guesses + ". And " : "",
                                         model.name, guesses);
        for (const Assumption& each : own.assumptions)
            if (std::ranges::count(report.assumptions, each) == 0)
                report.assumptions.push_back(each);
    }

    // These only lend their fields to the help. Each run reads the flags for itself.
    AttackCurveRequest attackFlags_;
    NoiseCurveRequest noiseFlags_;
    CorruptionRequest corruptionFlags_;
    ProofChoice proofFlags_;
    bool certifies_ = false;
    StudyOptions options_;
    ResumeOptions resuming_;
    std::string modelName_;
    std::string figure_;
    bool transfers_ = false;
};

} // namespace

void addCommandsOf(TransferKind /*kind*/, Commands& commands) {
    commands.push_back(std::make_unique<CompareCommand>());
}

} // namespace jostle
