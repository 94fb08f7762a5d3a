#include "cli/commands.h"
#include "cli/experiment_command.h"
#include "cli/outputs.h"
#include "cli/storing_options.h"
#include "experiments/attack/smallest_eps.h"
#include "experiments/common/result_json.h"
#include "figures/triptych.h"

#include <cstdio>

namespace jostle {
namespace {

/// Besides the attack, it can look for the smallest ε, explain the result and save the image. All of these go
/// on from one explorer's gradient.
class AttackCommand final : public ExperimentCommand {
public:
    AttackCommand() : ExperimentCommand(AttackKind::name, AttackKind::help, Run<AttackKind>()) {}

private:
    Fields ownFields() override {
        const Fields saving = joined(
            {{field(out_, {.flag = "out",
                           .help = "Write the adversarial image as .png or .jpg, or unrounded as .npy.",
                           .placeholder = "FILE",
                           .namesOutput = true})},
             storingFields(storing_),
             {field(perturbation_, {.flag = "perturbation",
                                    .help = "Write the magnified perturbation as .png.",
                                    .placeholder = "FILE",
                                    .namesOutput = true})}});
        return joined({experiment_.fields(),
                       {field(findsEps_, {.flag = "find-eps",
                                          .help = "Use the smallest ε at which the attack succeeds.",
                                          .heading = attackHeading})},
                       fieldsOf(explained_),
                       underHeading("Saving", saving)});
    }

    StudyRequest studyRequest(const Arguments&) override { return options_.request(false); }

    Report runExperiment(const Study& study, Invocation& call) override {
        if (findsEps_ && call.arguments().has("eps"))
            refuse("--find-eps chooses ε, so it takes no --eps.");
        checkExplainable(study, explained_);
        ComparisonRequest& asked = request<AttackKind>();
        if (findsEps_ && asked.corruption.isOn())
            refuse("A corruption takes the place of the attack, so it takes no --find-eps.");
        const Arguments& typed = call.arguments();
        if (asked.corruption.isOn() && asked.corruption.corruption().isGeometric() && typed.has("level") &&
            !typed.has("amount"))
            refuse("Here --level is that of the weight noise, and {} takes --amount.", asked.corruption.name);
        checkCorruptedSize(asked.corruption, storing_);
        checkTargets(study, asked.sample);

        Explorer explorer(study);
        const StepHook checkpoint = [&](double) { call.control.checkpoint(); };
        std::optional<double> smallest;
        if (findsEps_) {
            experiment_.validate(study);
            const Scale scale = suggestEpsScales(study, call.control).of(asked.attack.norm);
            smallest = findSmallestEps(explorer, asked, scale.grid, checkpoint);
            asked.eps = smallest.value_or(scale.largest());
        } else {
            completeRequest(study, call);
        }
        const Comparison comparison = explorer.compare(asked, checkpoint);
        experiment_.as<AttackKind>()->result = AttackResult::of(comparison);

        Report report = reportSettings(study, call);
        report.settings["label"] = comparison.label();
        report.settings["target"] = comparison.target() ? Json(*comparison.target()) : Json();
        describe(report, study, experiment_);
        if (explained_.method != ExplanationRequest::Method::None) {
            const Explanation explanation = Explainer(explorer).explain(comparison, explained_);
            report.json["explanation"] = explanationJson(explanation);
            report.figure = figureOf(makeTriptych(study, comparison, explanation));
        }
        if (findsEps_) {
            report.json["smallest_eps"] = smallest ? Json(*smallest) : Json();
            report.summary.emplace_back(smallest
                                            ? "This is the smallest ε found at which the attack succeeds."
                                            : "No ε was found at which the attack succeeds.");
        }
        try {
            if (!out_.empty())
                tryOutput(call, [&] { save(report, call, explorer, comparison); });
        } catch (const Stopped&) {
            report.interrupted = true;
            report.warnings.push_back(
                {"interrupted", fmt::format("Interrupted before {} was written.", out_)});
        }
        if (!perturbation_.empty())
            tryOutput(call, [&] { savePerturbation(comparison, perturbation_); });
        return report;
    }

    void checkTargets(const Study& study, size_t sample) const {
        if (!perturbation_.empty())
            checkPerturbationFormat(perturbation_);
        if (out_.empty())
            return;
        checkAdversarialFormat(study, out_, storing_);
        // A sample that the set lacks is refused with the rest of the request.
        if (storing_.sourceSize && sample < study.samples.size())
            checkRoomForSources(study, {sample});
    }

    void save(Report& report, const Invocation& call, Explorer& explorer, const Comparison& comparison) {
        const Study& study = explorer.study();
        storing_.onSuggesting = [watch = Stopwatch()] {
            if (watch.seconds() > 1)
                std::fputs("The saved image doesn't hold. Looking for an ε that does; Ctrl-C skips that.\n",
                           stderr);
        };
        const SavedImage saved = saveAdversarial(explorer, comparison, out_, storing_, call.control);
        report.settings["size"] = storing_.sourceSize ? "source" : "model";
        Json json = {{"path", out_},
                     {"success", saved.success},
                     {"linf", saved.distance.linf},
                     {"l2", saved.distance.l2},
                     {"l1", saved.distance.l1},
                     {"l0", saved.distance.l0},
                     {"heads", headsJson(study, saved.prediction)}};
        if (saved.encoderDistance) {
            json.update({{"encoder_linf", saved.encoderDistance->linf},
                         {"encoder_l2", saved.encoderDistance->l2},
                         {"encoder_l1", saved.encoderDistance->l1},
                         {"encoder_l0", saved.encoderDistance->l0}});
            report.settings["quality"] = storing_.jpegQuality;
        }
        if (saved.survivingEps)
            json["surviving_eps"] = *saved.survivingEps;
        report.json["saved"] = json;
        append(report.warnings, saved.warnings);
        report.summary.push_back(fmt::format("Wrote {}; read back, it {}.", out_,
                                             describeOutcome(comparison.goal, saved.success)));
        report.table.push_back(
            stageRow(study, "saved", saved.prediction, saved.distance, comparison.request.attack.norm));
    }

    bool findsEps_ = false;
    ExplanationRequest explained_;
    std::string out_;
    ExportOptions storing_;
    std::string perturbation_;
};

} // namespace

void addCommandsOf(AttackKind /*kind*/, Commands& commands) {
    commands.push_back(std::make_unique<AttackCommand>());
}

} // namespace jostle
