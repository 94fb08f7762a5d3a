#include "presenters/presenters.h"

#include "study/assumptions.h"
#include "study/on_hardware.h"

namespace jostle {

namespace {

void sayHardware(QString& subtitle, const Hardware& hardware) {
    const QString summary = qt(hardware.summary());
    // It goes first, since a narrow plot cuts its subtitle short.
    if (hardware.isOn() && !subtitle.contains(summary))
        subtitle.prepend("With " + summary + (subtitle.isEmpty() ? "" : " · "));
}

} // namespace

Charts chartsOf(const Scene& scene, const Experiment& experiment) {
    Charts charts = std::visit([&](const auto& run) { return chartsOf(scene, run); }, experiment.run);
    const auto caption = [&](auto& shape) {
        if constexpr (requires { shape.subtitle; })
            sayHardware(shape.subtitle, experiment.study.hardware);
    };
    for (Chart& chart : charts)
        std::visit(caption, chart);
    return charts;
}

Summary summaryOf(const Scene& scene, const Experiment& experiment) {
    Summary summary = std::visit([&](const auto& run) { return summaryOf(scene, run); }, experiment.run);
    sayHardware(summary.subtitle, experiment.study.hardware);
    return summary;
}

Table exportedTable(const Scene& scene, const Experiment& experiment) {
    const Table withPins = summaryOf(scene, experiment).tableWithPins;
    return withPins.empty() ? experiment.table(scene.study) : withPins;
}

NamedChart named(const Experiment& experiment, Chart chart) {
    std::string name(experiment.command());
    if (const auto* curve = experiment.as<CurveKind>(); curve != nullptr && curve->request.subject)
        name += "-one";
    if (const auto* corruption = experiment.as<CorruptionKind>();
        corruption != nullptr && corruption->request.subject)
        name += "-one";
    if (std::holds_alternative<HeatMap>(chart))
        name += "-map";
    return {name, std::move(chart)};
}

FigureSettings figureSettingsOf(const View& view, const std::string& name) {
    return view.figures.contains(name) ? view.figures.at(name) : FigureSettings();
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

QString footnoteOf(const Figure& figure, const Assumptions& assumptions) {
    QStringList sentences;
    for (const Assumption& each : assumptions)
        if (each.name == hardwareAssumption)
            sentences << qt(each.evidence).chopped(1);
    if (const QString own = figure.ownGuesses.value_or(qt(listGuesses(assumptions))); !own.isEmpty())
        sentences << "Guessed, not confirmed – " + own;
    for (const QString& ofPin : figure.pinGuesses)
        sentences << "Guessed for " + ofPin;
    return sentences.join(". ");
}

Figure withGuesses(const Figure& figure, const Assumptions& assumptions) {
    return withFootnote(figure, footnoteOf(figure, assumptions));
}

std::string percent(double share) {
    return fmt::format("{:.1f}%", 100 * share);
}

} // namespace jostle
