#include "cli/commands.h"
#include "cli/experiment_command.h"

#include "cli/choice_lists.h"
#include "presenters/certificates.h"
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

/// Adds the proven share to the JSON, the tables and the figure of the attacks' curve.
void describeFloor(Report& report, const Study& study, const std::vector<Run<CurveKind>>& attacks,
                   const Run<CertifyKind>& proofs) {
    const std::vector<CurvePoint>& points = proofs.result->proven.points;
    for (size_t place = 0; place < report.json["points"].size(); ++place)
        report.json["points"][place]["certified"] = points.at(place).value;
    const bool smooths = proofs.request.proof.smooths();
    report.json["certifies"] = smooths ? "vote" : "model";
    report.shownTable[0].emplace_back(smooths ? "certified by vote" : "certified");
    for (size_t row = 1; row < report.shownTable.size(); ++row)
        report.shownTable[row].push_back(percent(points.at(row - 1).value));
    // The file has the points of each attack in turn.
    report.table[0].emplace_back("certified");
    for (size_t row = 1; row < report.table.size(); ++row)
        report.table[row].push_back(fmt::format("{:.6g}", points[(row - 1) % points.size()].value));
    addFloor(std::get<Plot>(*report.figure), proofs);

    ProofChoice proof = proofs.request.proof;
    echoFields(fieldsOf(proof), report.settings);
    append(report.warnings, proofs.result->warnings);
    for (const Run<CurveKind>& attack : attacks)
        if (report.failure.empty() && !smooths)
            report.failure = findFalseProof(study, proofs.request.norm, *attack.result, *proofs.result);
}

/// It also takes a list of attacks, each of which is an experiment of its own.
class CurveCommand final : public ExperimentCommand {
public:
    CurveCommand() : ExperimentCommand(CurveKind::name, CurveKind::help, Run<CurveKind>()) {}

private:
    Fields ownFields() override {
        Fields fields = ExperimentCommand::ownFields();
        std::ranges::find(fields, "attack", &Field::flag)->placeholder = "LIST";
        const Field certifies =
            field(certifies_, {.flag = "certify",
                               .help = "Also seek certificates, for the floor under the curve.",
                               .heading = proofHeading});
        return joined({fields, {certifies}, fieldsOf(proof_)});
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
        if (!certifies_ && proof_ != ProofChoice())
            refuse("--method, --timeout, --sigma and --draws go with --certify.");
        if (certifies_ && (arguments.has("target") || request<CurveKind>().subject))
            refuse("--certify is for the untargeted curve of a set. The command \"certify\" takes one image "
                   "too.");
        if (attacks_.size() > 1 && request<CurveKind>().subject)
            refuse("A list of attacks is compared on a set, given with --data.");
    }

    Report runExperiment(const Study& study, Invocation& call) override {
        if (attacks_.size() == 1 && !certifies_)
            return ExperimentCommand::runExperiment(study, call);
        completeRequest(study, call);
        const AttackCurveRequest& asked = request<CurveKind>();
        const Experiment proofs{
            study.request, Run<CertifyKind>{{asked.attack.norm, asked.eps, proof_.essence(), asked.seed}}};
        if (certifies_)
            proofs.validate(study);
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
        if (call.leads() && attacks_.size() > 1)
            describeAttacks(report, study, runs);
        else if (call.leads())
            describe(report, study, {study.request, runs.front()});
        try {
            if (certifies_ && !report.interrupted) {
                const Experiment proven = compute(proofs, study, call, report);
                if (call.leads())
                    describeFloor(report, study, runs, *proven.as<CertifyKind>());
            }
        } catch (const Stopped&) {
            report.interrupted = true;
            report.warnings.push_back({"interrupted", "Interrupted before there were any certificates."});
        }
        return report;
    }

    std::vector<AttackChoice> attacks_;
    bool certifies_ = false;
    ProofChoice proof_;
};

} // namespace

void addCommandsOf(CurveKind /*kind*/, Commands& commands) {
    commands.push_back(std::make_unique<CurveCommand>());
}

} // namespace jostle
