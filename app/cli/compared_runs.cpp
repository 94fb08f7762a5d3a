#include "cli/compared_runs.h"

#include "experiments/common/result_json.h"
#include "io/text.h"
#include "presenters/results.h"
#include "project/project_format.h"
#include "results/false_proofs.h"

#include <algorithm>

namespace jostle {
namespace {

/// Returns the keys that say which attack, noise, corruption or strategy a run is of.
Json subjectJson(const Experiment& run) {
    if (const auto* curve = run.as<CurveKind>())
        return {{"attack", curve->request.attack.name}, {"norm", curve->request.attack.norm->name()}};
    if (const auto* noise = run.as<NoiseKind>())
        return {{"noise", noise->request.noise.name}};
    if (const auto* certificates = run.as<CertifyKind>())
        return {{"certify", true}, {"norm", certificates->request.norm->name()}};
    if (const auto* corruption = run.as<CorruptionKind>()) {
        const std::vector<std::string>& names = corruption->request.corruptions;
        return {{"corruption", names == benchmarkCorruptions() ? allBenchmarkCorruptions : join(names, ",")}};
    }
    return {{"strategy", run.as<TrainingKind>()->request.settings.strategy}};
}

void addToJson(Report& report, const Experiment& run, const Study& study, size_t model) {
    const Json own = run.json(study);
    if (run.as<TransferKind>() != nullptr) {
        for (const Json& cell : own["transfer"])
            report.json["transfer"].push_back(cell);
        return;
    }
    Json entry = {{"name", run.pin}, {"model", run.study.model}, {"model_index", model}};
    entry.update(subjectJson(run));
    entry.update(own);
    if (const auto* corruption = run.as<CorruptionKind>())
        entry["points"] = curveJson(corruption->result->overall, corruption->request.axis())["points"];
    entry.update({{"finished", run.done() >= 1},
                  {"settings", settingsJson(run)},
                  {"warnings", warningsJson(run.warnings())}});
    report.json["runs"].push_back(entry);
}

/// Several models are compared under each attack. The runs of a lone model are compared with each other.
bool areWorthPairing(const Experiment& first, const Experiment& second, bool hasOneModel) {
    return first.as<TransferKind>() == nullptr && shareAPlot(first, second) &&
           (hasOneModel || (first.pin != second.pin && subjectJson(first) == subjectJson(second)));
}

Json differencesJson(const Experiment& run, const std::vector<PairedDifference>& differences) {
    Json points = Json::array();
    for (const PairedDifference& each : differences) {
        Json entry;
        if (run.as<TrainingKind>() != nullptr)
            entry = {{"head", each.head}, {"stages", {std::lround(each.x), std::lround(each.secondStage)}}};
        else
            entry[nameOf(axisOf(run))] = plainLevel(each.x);
        entry.update({{"difference", each.difference()},
                      {"low", each.interval.low},
                      {"high", each.interval.high},
                      {"samples", each.samples}});
        points.push_back(entry);
    }
    return points;
}

/// Returns the part of the text that shows them, which has no table if no two runs can be paired.
Report addDifferences(Report& report, const std::vector<Experiment>& runs, const Runs& group,
                      bool hasOneModel) {
    Report part{.summary = {"Paired differences, in points, with their 95% intervals"}};
    Table all{{"first − second", "at", "difference", "clear"}};
    for (auto first = group.begin(); first != group.end(); ++first) {
        for (auto second = first + 1; second != group.end(); ++second) {
            if (!areWorthPairing(**first, **second, hasOneModel))
                continue;
            const std::string pair = (*first)->pin + " − " + (*second)->pin;
            std::vector<PairedDifference> differences;
            try {
                differences = pairedDifferences(**first, **second);
            } catch (const InputError& error) {
                report.warnings.push_back({"not-paired", pair + ": " + error.what()});
                continue;
            }
            report.json["differences"].push_back({{"first", *first - runs.data()},
                                                  {"second", *second - runs.data()},
                                                  {"points", differencesJson(**first, differences)}});
            for (const PairedDifference& each : differences)
                all.push_back({&each == differences.data() ? pair : "", placeOfDifference(**first, each),
                               describeDifference(each), each.isClear() ? "yes" : "no"});
        }
    }
    if (all.size() > 1)
        part.table = all;
    return part;
}

void describeRuns(Report& report, const std::vector<Experiment>& runs, bool hasOneModel,
                  const std::string& figure) {
    Runs all;
    for (const Runs& group : groupsOf(runs)) {
        all.insert(all.end(), group.begin(), group.end());
        const NamedChart main = mainChartOf(group);
        const Plot& plot = plotsOf(main.chart).front();
        report.parts.push_back(
            {.summary = {(plot.title + ": " + plot.subtitle).toStdString()}, .table = roundedResults(group)});
        if (group.front()->as<TrainingKind>() != nullptr)
            report.parts.back().summary = {"Strategies: " + plot.subtitle.toStdString()};
        if (Report part = addDifferences(report, runs, group, hasOneModel); !part.table.empty())
            report.parts.push_back(std::move(part));
        std::vector<NamedChart> charts{main};
        if (group.front()->as<TransferKind>() != nullptr)
            charts = resultCharts(group, usualPointOf(group));
        for (const NamedChart& each : charts)
            if (figure.empty() || figure == each.name)
                report.partFigures.emplace_back(each.chart, FigureSettings());
    }
    report.table = resultsTable(all);
    report.experiments.insert(report.experiments.end(), runs.begin(), runs.end());
}

} // namespace

void compareRuns(const RunPlan& plan, StudyCache& studies, Invocation& call, const ResumeOptions& resuming,
                 Report& report, const std::string& figure) {
    const std::vector<Experiment> planned = plannedRuns(plan, studies, {}, call.control);
    report.json["runs"] = Json::array();
    report.json["differences"] = Json::array();
    std::vector<Experiment> runs;
    try {
        for (size_t index = 0; index < planned.size() && !report.interrupted; ++index) {
            Experiment run = planned[index];
            const std::shared_ptr<const Study> study = studies.open(run.study, call.control);
            run.prepare(*study, call.control);
            run = follow(run, *study, call, resuming, report);
            if (!call.leads())
                continue;
            const auto isOwn = [&](const NamedModel& model) { return model.study == run.study; };
            addToJson(report, run, *study,
                      static_cast<size_t>(std::ranges::find_if(plan.models, isOwn) - plan.models.begin()));
            for (const Warning& warning : run.warnings())
                append(report.warnings, {{warning.code, run.pin + ": " + warning.message}});
            if (!run.failure().empty())
                report.warnings.push_back({"diverged", run.pin + ": " + run.failure()});
            // The report names the guesses of all the models itself, and would name them twice.
            run.assumptions.clear();
            runs.push_back(run.lightened());
        }
    } catch (const Stopped&) {
        if (runs.empty())
            throw;
        report.interrupted = true;
        report.warnings.push_back({"interrupted",
                                   "Interrupted; these are the runs that were finished. The same "
                                   "command with --resume goes on from here."});
    }
    if (call.leads())
        describeRuns(report, runs, plan.models.size() == 1, figure);
    if (const std::string fault = findFalseProof(runs); !fault.empty())
        report.failure = fault;
}

} // namespace jostle
