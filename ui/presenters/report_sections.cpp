#include "presenters/report_sections.h"

#include "project/project_format.h"

#include <cmath>

namespace jostle {
namespace {

ReportSection withSettingsAndWarnings(ReportSection section, const Experiment& experiment) {
    section.settings = listSettings(experiment);
    section.warnings = experiment.warnings();
    if (const std::string failure = experiment.failure(); !failure.empty())
        section.warnings.push_back({"diverged", failure});
    if (experiment.done() < 1)
        section.warnings.push_back({"interrupted", fmt::format("This is unfinished: {:.0f}% of it is done.",
                                                               std::floor(100 * experiment.done()))});
    return section;
}

} // namespace

ReportSection sectionOf(const Project& project, Experiment experiment, const Study& study) {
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
        section.figures.push_back(withGuesses(figureOf(chart), study.assumptions));
    return withSettingsAndWarnings(std::move(section), experiment);
}

ReportSection sectionOfPin(const Experiment& pin) {
    ReportSection section{.title = qt(pin.pin),
                          .lines = {qt("A pinned result of " + modelTitle(pin.study) + '.')},
                          .table = pin.pinTable()};
    return withSettingsAndWarnings(std::move(section), pin);
}

} // namespace jostle
