#include "exports/command_text.h"

#include "project/command_line.h"
#include "results/result_commands.h"

namespace jostle {
namespace {

CommandLine::IsTemporary isTemporaryIn(const Document& document) {
    return [&document](const std::string& path) { return document.isTemporary(qt(path)); };
}

void requireShown(const Document& document, bool isShown) {
    if (!document.study())
        refuse("Nothing is open yet.");
    if (isShown)
        return;
    document.study()->requireSamples();
    refuse("This view has nothing to show yet.");
}

QString withFigure(CommandLine line, const Document& document, const std::string& figure) {
    return qt(line.addFigure(figure, figureSettingsOf(document.view(), figure)).text());
}

QString trainingCommand(const Document& document, const std::shared_ptr<const TrainingJob>& job) {
    const Experiment experiment{job->study().request, Run<TrainingKind>{TrainingRunRequest::of(job)}};
    return withFigure(CommandLine::of(experiment, job->study(), isTemporaryIn(document)), document,
                      std::string(experiment.command()));
}

} // namespace

QString commandOf(const Document& document, const LiveExperiment& live) {
    requireShown(document, live.hasRequest());
    return withFigure(CommandLine::of(live.shown(), *live.study(), isTemporaryIn(document)), document,
                      named(live.shown(), live.charts().front()).name);
}

QString commandOf(const Document& document, const LiveComparison& live) {
    requireShown(document, live.result() != nullptr);
    const LiveComparison::Result& shown = *live.result();
    const Experiment experiment{shown.study->request, Run<AttackKind>{shown.comparison.request}};
    CommandLine line = CommandLine::of(experiment, *shown.study, isTemporaryIn(document));
    if (shown.explained.method != ExplanationRequest::Method::None)
        line.add(shown.explained);
    return withFigure(line, document, "attack");
}

QString commandOf(const Document& document, const LiveWeights& live) {
    if (!live.result())
        refuse("No tensor is shown yet.");
    const Study& study = *document.study();
    CommandLine line("tensor", study, study.request, isTemporaryIn(document));
    return withFigure(line.add(live.result()->request), document, "tensor");
}

QStringList commandsOf(const Document& document, const std::vector<const Experiment*>& runs,
                       const std::string& figure) {
    const std::vector<CommandLine> lines = commandsOfRuns(runs, *document.study(), isTemporaryIn(document));
    // Only a line that draws all the runs can draw their figure.
    if (lines.size() == 1)
        return {withFigure(lines.front(), document, figure)};
    QStringList texts;
    for (const CommandLine& line : lines)
        texts << qt(line.text());
    return texts;
}

QString checkCommand(const Document& document) {
    const Study& study = *document.study();
    const CheckRequest request = CheckKind::requestFor(study, document.view(), {}).value();
    return qt(
        CommandLine::of({study.request, Run<CheckKind>{request}}, study, isTemporaryIn(document)).text());
}

QStringList trainingCommands(const Workspace& work) {
    const TrainingSetup& setup = work.trainingSetup;
    QStringList lines;
    if (!work.training.shownRun().isEmpty())
        lines << trainingCommand(work.document, work.training.job());
    if (setup.job() && !setup.isBusy())
        lines << trainingCommand(work.document, setup.job());
    if (lines.isEmpty())
        refuse("The training is not ready to start. {}", setup.problem().toStdString());
    lines.removeDuplicates();
    return lines;
}

} // namespace jostle
