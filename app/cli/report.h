#pragma once

#include "presenters/presenters.h"

namespace jostle {

/// The forms in which a command gives its result.
struct OutputOptions {
    bool json = false;
    bool strict = false;
    std::string csv;
    std::string plot;
    FigureSettings figure;
};

Fields fieldsOf(OutputOptions& options);

/// A command's result, in all the forms that it can be given in.
struct Report {
    Json json = Json::object();
    Json settings = Json::object();
    std::vector<std::string> summary; ///< These lines stand above the table.
    Table table;
    Table shownTable; ///< This is rounded for reading. If it is empty, `table` is shown.
    std::optional<Chart> figure;
    /// A report of several parts has their charts in place of `figure`, each with its stored settings.
    std::vector<std::pair<Chart, FigureSettings>> partFigures;
    Warnings warnings;
    Assumptions assumptions;
    /// A report on several models says here whose each guess is.
    std::optional<std::string> guesses;
    bool interrupted = false;
    bool failsCheck = false;
    std::string failure; ///< This says why the command failed, though it has results to show.
    size_t resumedUnits = 0;
    std::vector<Report> parts; ///< These are shown in place of the table.
    // The window can be opened on these two.
    StudyRequest study;
    std::vector<Experiment> experiments;
};

/// Begins a report with the study's settings and warnings.
Report reportOn(const Study& study, const std::string& command);

/// Puts an experiment's result into the report, as its kind and its presenter give it.
void describe(Report& report, const Study& study, const Experiment& experiment);
/// Puts a summary's lines ahead of the report's own, and takes its rounded table.
void describe(Report& report, const Summary& summary);

/// These give what a command prints with --json, and without it on its two streams.
std::string jsonTextOf(const Report& report, double seconds);
std::string textOf(const Report& report);
std::string doubtsOf(const Report& report);

void print(const Report& report, const OutputOptions& output, double seconds);

Json assumptionsJson(const Assumptions& assumptions);
Json warningsJson(const Warnings& warnings);

/// Names come from files, and must not steer the terminal.
std::string printable(std::string text);

/// Figures can be drawn only inside this.
void withFonts(const std::function<void()>& draw);

} // namespace jostle
