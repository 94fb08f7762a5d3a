#pragma once

#include "figures/curve_plots.h"
#include "options.h"

#include <nlohmann/json.hpp>

namespace jostle {

using Json = nlohmann::ordered_json;

/// A command's result, in all the forms that it can be given in.
struct Report {
    Json json = Json::object();
    Json settings = Json::object();
    std::vector<std::string> summary; ///< Lines above the table.
    Table table;
    Table shownTable; ///< Rounded for reading. If empty, `table` is shown.
    std::optional<Figure> figure;
    Warnings warnings;
    bool interrupted = false;
    std::string failure; ///< Why the command failed, though it has results to show.
    size_t resumedUnits = 0;
    std::vector<Report> parts; ///< Shown in place of the table.
};

/// With the study's settings and warnings.
Report startReport(const Study& study, const Options& options);

void print(const Report& report, const Options& options, double seconds);

/// Every head's likeliest classes and output.
Json headsJson(const Study& study, const Prediction& prediction);

/// Both Off and a level of 0 with the noise on are 0.
inline double levelJson(double level) {
    return level == barelyOn ? 0 : level;
}
Json changeJson(const WeightChange& change);
Json statisticsJson(const Tensor& tensor);

Json warningsJson(const Warnings& warnings);

/// Names come from files, and must not steer the terminal.
std::string printable(std::string text);
/// Figures can be drawn only inside this.
void withFonts(const std::function<void()>& draw);

std::string percent(double share);

} // namespace jostle
