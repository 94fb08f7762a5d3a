#include "cli/commands.h"
#include "cli/experiment_command.h"
#include "io/text.h"
#include "presenters/curves.h"
#include "settings/setting_fields.h"

#include <algorithm>

namespace jostle {
namespace {

/// Returns the first attack's usual norm, or that of a later attack which can't work in it.
const Norm* sharedNorm(const std::vector<const Attack*>& attacks) {
    const Norm* shared = attacks.front()->norms.front();
    for (const Attack* attack : attacks)
        if (!attack->takes(shared))
            shared = attack->norms.front();
    return shared;
}

/// Returns the line as it would be typed for one attack of the list. A setting goes to the attacks that have
/// it.
Arguments argumentsFor(const Attack& attack, const std::vector<const Attack*>& attacks, Arguments arguments) {
    arguments.set("attack", {attack.name});
    if (!arguments.has("norm"))
        arguments.set("norm", {sharedNorm(attacks)->name()});
    Words assignments = arguments.words("set");
    std::erase_if(assignments, [&](const std::string& word) {
        const Assignment assignment = Assignment::parse(word);
        const auto has = [&](const Attack* each) { return each->hasSetting(assignment.name); };
        return assignment.group == "attack" && !has(&attack) && std::ranges::any_of(attacks, has);
    });
    arguments.set("set", assignments);
    return arguments;
}

/// The worst case stands where a single attack's curve would.
void describeAttacks(Report& report, const Study& study, const std::vector<Run<CurveKind>>& runs) {
    const Plot plot = attacksPlot(study, runs);
    const Summary summary = curveSummary(plot, CurveAxis::Eps);
    describe(report, summary);
    report.json = curveJson(plot.series.front().curve, CurveAxis::Eps);
    report.table = summary.tableWithPins;
    report.figure = plot;

    Table& shown = report.shownTable;
    shown[0][1] = "worst case";
    for (const Run<CurveKind>& run : runs) {
        const AttackChoice& attack = run.request.attack;
        Json entry = {{"name", attack.name}, {"settings", attack.allSettings()}};
        entry.update(CurveKind::json(study, run.request, *run.result));
        report.json["attacks"].push_back(entry);
        shown[0].push_back(attack.name);
        for (size_t row = 1; row < shown.size(); ++row)
            shown[row].push_back(percent(run.result->points[row - 1].value));
        for (const QString& line : describeMedian(run))
            report.summary.push_back(line.toStdString());
        append(report.warnings, run.result->warnings);
    }
}

/// It also takes a list of attacks, each of which is an experiment of its own.
class CurveCommand final : public ExperimentCommand {
public:
    CurveCommand() : ExperimentCommand(CurveKind::name, CurveKind::help, Run<CurveKind>()) {}

private:
    Fields ownFields() override {
        Fields fields = ExperimentCommand::ownFields();
        std::ranges::find(fields, "attack", &Field::flag)->placeholder = "LIST";
        return fields;
    }

    void readOwnFlags(const Arguments& arguments, const Study* study) override {
        std::vector<const Attack*> attacks;
        for (const std::string& word :
             split(arguments.has("attack") ? arguments.text("attack") : AttackChoice().name, ','))
            attacks.push_back(&attackNamed(trim(word)));
        ExperimentCommand::readOwnFlags(argumentsFor(*attacks.front(), attacks, arguments), study);
        attacks_.clear();
        for (const Attack* attack : attacks) {
            AttackChoice& choice = attacks_.emplace_back();
            parseFields(fieldsOf(choice), argumentsFor(*attack, attacks, arguments), study);
            choice.validate();
        }
        if (attacks_.size() > 1 && request<CurveKind>().subject)
            refuse("A list of attacks is compared on a set, given with --data.");
    }

    Report runExperiment(const Study& study, Invocation& call) override {
        if (attacks_.size() == 1)
            return ExperimentCommand::runExperiment(study, call);
        completeRequest(study, call);
        Report report = reportSettings(study, call);
        report.settings["attack"] = call.arguments().text("attack");

        std::vector<Run<CurveKind>> runs;
        try {
            for (size_t index = 0; index < attacks_.size() && !report.interrupted; ++index) {
                request<CurveKind>().attack = attacks_[index];
                const Experiment result = compute(experiment_, study, call, report);
                runs.push_back(*result.as<CurveKind>());
            }
        } catch (const Stopped&) {
            if (runs.empty())
                throw;
            report.interrupted = true;
            report.warnings.push_back(
                {"interrupted", "Interrupted; these are the attacks that were finished."});
        }
        if (call.leads())
            describeAttacks(report, study, runs);
        return report;
    }

    std::vector<AttackChoice> attacks_;
};

} // namespace

void addCommandsOf(CurveKind /*kind*/, Commands& commands) {
    commands.push_back(std::make_unique<CurveCommand>());
}

} // namespace jostle
