#pragma once

#include "figures/part_plots.h"

namespace jostle {

/// One part of an experiment, as the report shows it.
struct ReportSection {
    QString title;
    QStringList lines;
    std::vector<Figure> figures;
    std::vector<std::pair<std::string, QString>> pictures; ///< PNGs with their captions.
    Table table;
    std::vector<std::pair<std::string, std::string>> settings;
    Warnings warnings;
};

/// `study` is the part's own, and `job` its job if it trains. The experiment has the pins and the
/// explanation.
ReportSection sectionOf(const Experiment& experiment, const Part& part, const Study& study,
                        const TrainingJob* job = nullptr);
ReportSection sectionOfPin(const Part& pin);

/// Of a part that has an answer: judged again on the study's model.
Comparison comparisonOf(Explorer& explorer, const Part& part);

} // namespace jostle
