#include "presenters/presenters.h"

#include "study/assumptions.h"

namespace jostle {

Charts chartsOf(const Scene& scene, const Experiment& experiment) {
    return std::visit([&](const auto& run) { return chartsOf(scene, run); }, experiment.run);
}

Summary summaryOf(const Scene& scene, const Experiment& experiment) {
    return std::visit([&](const auto& run) { return summaryOf(scene, run); }, experiment.run);
}

Table exportedTable(const Scene& scene, const Experiment& experiment) {
    const Table withPins = summaryOf(scene, experiment).tableWithPins;
    return withPins.empty() ? experiment.table(scene.study) : withPins;
}

Figure figureOf(const Chart& chart) {
    if (const auto* plot = std::get_if<Plot>(&chart))
        return figureOf(*plot);
    if (const auto* map = std::get_if<HeatMap>(&chart))
        return figureOf(*map);
    return std::get<Figure>(chart);
}

Figure withGuesses(const Figure& figure, const Assumptions& assumptions) {
    const std::string guesses = listGuesses(assumptions);
    return withFootnote(figure, guesses.empty() ? QString() : qt("Guessed, not confirmed – " + guesses));
}

std::string percent(double share) {
    return fmt::format("{:.1f}%", 100 * share);
}

} // namespace jostle
