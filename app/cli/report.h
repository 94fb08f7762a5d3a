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

std::string percent(double share);

} // namespace jostle
