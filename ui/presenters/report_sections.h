#pragma once

#include "presenters/presenters.h"
#include "project/project.h"

namespace jostle {

/// One experiment, as the report shows it.
struct ReportSection {
    QString title;
    QStringList lines;
    std::vector<Figure> figures;
    std::vector<std::pair<std::string, QString>> pictures; ///< These are PNGs with their captions.
    Table table;
    std::vector<std::pair<std::string, std::string>> settings;
    Warnings warnings;
};

/// `study` is the experiment's own. The project has the pins and the explanation to show it with.
ReportSection sectionOf(const Project& project, Experiment experiment, const Study& study);
ReportSection sectionOfPin(const Experiment& pin);

} // namespace jostle
