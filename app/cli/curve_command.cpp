#include "cli/commands.h"
#include "cli/experiment_command.h"

#include "cli/choice_lists.h"
#include "presenters/curves.h"

#include <algorithm>

namespace jostle {
namespace {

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
        const std::vector<Arguments> lines = linesByAttack(arguments);
        ExperimentCommand::readOwnFlags(lines.front(), study);
        attacks_.clear();
        for (const Arguments& line : lines) {
            AttackChoice& choice = attacks_.emplace_back();
            parseFields(fieldsOf(choice), line, study);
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
