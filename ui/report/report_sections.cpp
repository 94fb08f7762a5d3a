#include "report/report_sections.h"

#include "presenters/results.h"
#include "project/project_format.h"

#include <cmath>

namespace jostle {
namespace {

Warnings warningsOf(const Experiment& experiment) {
    Warnings warnings = experiment.warnings();
    if (const std::string failure = experiment.failure(); !failure.empty())
        warnings.push_back({"diverged", failure});
    if (experiment.done() < 1)
        warnings.push_back({"interrupted", fmt::format("This is unfinished: {:.0f}% of it is done.",
                                                       std::floor(100 * experiment.done()))});
    return warnings;
}

ReportSection sectionOfGroup(const Project& project, const Runs& group) {
    ReportSection section{.title = "Kept runs: " + qt(group.front()->title()), .table = resultsTable(group)};
    const std::optional<double> point = usualPointOf(group);
    for (const Experiment* run : group) {
        section.lines << QString("%1: %2").arg(qt(run->pin),
                                               run->hasResult() ? mainNumbersOf(*run, point) : "not run yet");
        ReportSection::Settings settings = listSettings(*run);
        // These name the folders that the other models lie in.
        std::erase_if(settings, [](const auto& setting) { return setting.first == "models"; });
        settings.insert(settings.begin(), {"model", modelTitle(run->study)});
        section.settings.emplace_back(qt(run->pin), settings);
        for (const Warning& warning : warningsOf(*run))
            section.warnings.push_back({warning.code, run->pin + ": " + warning.message});
    }
    if (std::ranges::any_of(group, &Experiment::hasResult))
        for (const auto& [name, chart] : resultCharts(group, point))
            section.figures.push_back(withGuesses(figureOf(chart, figureSettingsOf(project.view, name)), {}));
    return section;
}

} // namespace

ReportSection sectionOf(const Project& project, Experiment experiment, const Study& study) {
    if (experiment.as<CheckKind>() != nullptr)
        return {.settings = {{"Check", listSettings(experiment)}}};
    std::vector<Experiment> pins;
    for (const Experiment& each : project.experiments)
        if (!each.pin.empty())
            pins.push_back(each);
    const Scene scene{study, pins, project.view.explanation};
    experiment.restoreResult(study);

    const Summary summary = summaryOf(scene, experiment);
    ReportSection section{.title = summary.title,
                          .lines = QStringList(summary.subtitle) + summary.lines,
                          .pictures = summary.pictures,
                          .table = exportedTable(scene, experiment)};
    for (const Chart& chart : chartsOf(scene, experiment))
        section.figures.push_back(
            withGuesses(figureOf(chart, figureSettingsOf(project.view, named(experiment, chart).name)),
                        study.assumptions));
    section.settings = {{summary.title, listSettings(experiment)}};
    section.warnings = warningsOf(experiment);
    return section;
}

std::vector<ReportSection> sectionsOfKeptRuns(const Project& project) {
    std::vector<ReportSection> sections;
    for (const Runs& group : groupsOf(project.experiments))
        sections.push_back(sectionOfGroup(project, group));
    return sections;
}

} // namespace jostle
