#include "figures/report_sections.h"

#include "experiments/experiment_file.h"
#include "figures/confusion_map.h"
#include "figures/triptych.h"
#include "figures/weight_maps.h"
#include "io/text.h"

namespace jostle {
namespace {

struct SectionMaker {
    const Experiment& experiment;
    const Part& part;
    const Study& study;
    const TrainingJob* job;
    std::vector<Part> pins;
    ReportSection section;

    void operator()(const ComparisonRequest&) {
        Explorer explorer(study);
        const Comparison comparison = comparisonOf(explorer, part);
        const Triptych triptych = makeTriptych(study, comparison);
        section = {
            "One image", {triptych.verdictWord + ": " + triptych.verdictSentence}, {figureOf(triptych)}};
        if (study.samples.areFeatures)
            section.title = "One row";
        section.warnings = comparison.warnings;
        const ExplanationRequest& asked = experiment.view.explanation;
        try {
            if (asked.method != ExplanationRequest::Method::None)
                section.figures.push_back(figureOf(
                    makeTriptych(study, comparison, Explainer(explorer).explain(comparison, asked))));
        } catch (const InputError& error) {
            section.warnings.push_back({"no-explanation", error.what()});
        }
    }

    void operator()(const AttackCurveRequest&) { addCurve("eps"); }

    void operator()(const NoiseCurveRequest& request) {
        addCurve("level");
        section.lines << describeLosses(std::get<Curve>(part.answer), request.noise.model().unit);
    }

    void operator()(const GalleryRequest& request) {
        constexpr size_t mostPictures = 24;
        const auto& gallery = std::get<Gallery>(part.answer);
        const std::vector<GalleryEntry> entries = gallery.entries();
        addMap(confusionMap(study, request, confusionOf(entries, 20)), galleryTable(study, entries),
               gallery.warnings);
        section.lines << qt(fmt::format("{} of {} hold.",
                                        std::ranges::count(entries, Verdict::Held, &GalleryEntry::verdict),
                                        counted(entries.size(), study.samples.noun())));
        for (const GalleryPair& pair : gallery.pairs)
            if (pair.entry.verdict == Verdict::Fooled && section.pictures.size() < mostPictures) {
                const std::vector<std::string> row = galleryTable(study, {pair.entry})[1];
                section.pictures.emplace_back(pair.picture, qt(row[1] + " → " + row[3]));
            }
    }

    void operator()(const LayerRequest& request) {
        const auto& map = std::get<AccuracyMap>(part.answer);
        addMap(layerMap(study, request, map), layerTable(study, request, map), map.warnings);
    }

    void operator()(const GridRequest& request) {
        const auto& map = std::get<AccuracyMap>(part.answer);
        addMap(gridMap(study, request, map), gridTable(request, map), map.warnings);
    }

    void operator()(const LandscapeRequest& request) {
        const auto& landscape = std::get<Landscape>(part.answer);
        section = {"Loss landscape", {}, {figureOf(landscapePlot(study, request, landscape))}};
        if (request.twoDimensions)
            section.figures.push_back(figureOf(landscapeMap(study, request, landscape)));
        section.table = landscapeTable(landscape);
        section.warnings = landscape.warnings;
    }

    void operator()(const TrainingOrder& order) {
        const TrainingRun& run = std::get<Trained>(part.answer).run;
        section.title = order.request.federated ? "Federated training" : "Training";
        section.lines << qt(fmt::format("{} on {}: {}", modelTitle(part.study.model),
                                        counted(job->samples.size(), job->study().samples.noun()),
                                        job->title()));
        section.figures = {trainingFigure(*job, run, [&](size_t head, const std::string& value) {
            return trainingPlot(*job, run, head, value, pins);
        })};
        if (order.request.federated)
            section.figures.push_back(figureOf(labelMixMap(*job, job->study().headIndex)));
        section.table = trainingTable(*job, run);
        section.warnings = run.warnings;
        if (!run.divergence.empty())
            section.warnings.push_back({"diverged", run.divergence});
    }

    void addCurve(const std::string& xName) {
        const Plot plot = curvePlot(study, part, pins);
        section = {plot.title, {plot.subtitle}, {figureOf(plot)}};
        section.table = tableOf(plot.series, xName);
        section.warnings = std::get<Curve>(part.answer).warnings;
    }

    void addMap(const HeatMap& map, Table table, const Warnings& warnings) {
        section = {map.title, {map.subtitle}, {figureOf(map)}};
        section.table = std::move(table);
        section.warnings = warnings;
    }
};

ReportSection withSettings(ReportSection section, const Part& part) {
    section.settings = listSettings(part.question);
    if (part.done() < 1)
        section.warnings.push_back({"interrupted", fmt::format("This is unfinished: {:.0f}% of it is done.",
                                                               std::floor(100 * part.done()))});
    return section;
}

} // namespace

Comparison comparisonOf(Explorer& explorer, const Part& part) {
    const auto& request = std::get<ComparisonRequest>(part.question);
    explorer.remember(request, std::get<AttackedImage>(part.answer));
    return explorer.compare(request);
}

ReportSection sectionOf(const Experiment& experiment, const Part& part, const Study& study,
                        const TrainingJob* job) {
    SectionMaker maker{experiment, part, study, job};
    std::ranges::copy_if(experiment.parts, std::back_inserter(maker.pins),
                         [](const Part& each) { return !each.pin.empty(); });
    std::visit(maker, part.question);
    return withSettings(std::move(maker.section), part);
}

ReportSection sectionOfPin(const Part& pin) {
    ReportSection section{qt(pin.pin), {qt("A pinned result of " + modelTitle(pin.study.model) + '.')}};
    if (const auto* curve = std::get_if<Curve>(&pin.answer)) {
        section.table = tableOf({{{}, *curve}}, pin.kind() == "noise" ? "level" : "eps");
        section.warnings = curve->warnings;
    } else if (const auto* trained = std::get_if<Trained>(&pin.answer)) {
        section.table = {{"stage", "head", "metric", "value"}};
        for (size_t stage = 0; stage < trained->run.stages.size(); ++stage)
            for (size_t head = 0; head < trained->heads.size(); ++head)
                for (const auto& [name, value] : trained->run.stages[stage].heads[head].values)
                    section.table.push_back(
                        {std::to_string(stage), trained->heads[head], name, fmt::format("{}", value)});
        section.warnings = trained->run.warnings;
    }
    return withSettings(std::move(section), pin);
}

} // namespace jostle
