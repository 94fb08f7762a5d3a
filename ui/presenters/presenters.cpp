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

QString guessesOf(const TrainingJob& job) {
    Assumptions assumptions = job.study().assumptions;
    assumptions.insert(assumptions.end(), job.data->testGuesses.begin(), job.data->testGuesses.end());
    return qt(listGuesses(assumptions));
}

QString guessesOfPin(const Experiment& pin) {
    const Run<TrainingKind>* training = pin.as<TrainingKind>();
    if (training != nullptr && training->request.job)
        return guessesOf(*training->request.job);
    return qt(listGuesses(pin.assumptions));
}

Figure withGuesses(const Figure& figure, const Assumptions& assumptions) {
    QStringList sentences;
    if (const QString own = figure.ownGuesses.value_or(qt(listGuesses(assumptions))); !own.isEmpty())
        sentences << "Guessed, not confirmed – " + own;
    for (const QString& ofPin : figure.pinGuesses)
        sentences << "Guessed for " + ofPin;
    return withFootnote(figure, sentences.join(". "));
}

std::string percent(double share) {
    return fmt::format("{:.1f}%", 100 * share);
}

} // namespace jostle
