#pragma once

#include "presenters/presenters.h"
#include "project/project.h"

namespace jostle {

/// One experiment, or one plot of kept runs, as the report shows it.
struct ReportSection {
    using Settings = std::vector<std::pair<std::string, std::string>>;

    QString
        title; ///< A section without one has only its settings, since the report's opening shows the rest.
    QStringList lines;
    std::vector<Figure> figures;
    std::vector<std::pair<std::string, QString>> pictures; ///< These are PNGs with their captions.
    Table table;
    std::vector<std::pair<QString, Settings>> settings; ///< Each list has the name of its run.
    Warnings warnings;
};

/// `study` is the experiment's own. The project has the pins and the explanation to show it with.
ReportSection sectionOf(const Project& project, Experiment experiment, const Study& study);

/// Returns a section for each plot of the project's kept runs.
std::vector<ReportSection> sectionsOfKeptRuns(const Project& project);

} // namespace jostle
