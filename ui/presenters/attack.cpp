#include "figures/triptych.h"
#include "presenters/presenters.h"

namespace jostle {
namespace {

/// Says why the scene's explanation can't be made, or returns an empty text if it can.
std::string obstacleToExplaining(const Scene& scene) {
    try {
        checkExplainable(scene.study, scene.explanation);
        return {};
    } catch (const InputError& error) {
        return error.what();
    }
}

} // namespace

Charts chartsOf(const Scene& scene, const Run<AttackKind>& run) {
    Charts charts{figureOf(makeTriptych(scene.study, *run.result->comparison))};
    if (scene.explanation.method == ExplanationRequest::Method::None || !obstacleToExplaining(scene).empty())
        return charts;
    Explorer explorer(scene.study);
    explorer.remember(run.request, run.result->attacked);
    const Comparison comparison = explorer.compare(run.request);
    const Explanation explanation = Explainer(explorer).explain(comparison, scene.explanation);
    charts.emplace_back(figureOf(makeTriptych(scene.study, comparison, explanation)));
    return charts;
}

Summary summaryOf(const Scene& scene, const Run<AttackKind>& run) {
    const Study& study = scene.study;
    const Comparison& comparison = *run.result->comparison;
    const Triptych triptych = makeTriptych(study, comparison);
    Summary summary{.title = qt(fmt::format("One {}", study.samples.noun())),
                    .subtitle = triptych.caption,
                    .lines = {triptych.verdictWord + ": " + triptych.verdictSentence}};
    for (size_t index = 0; index < study.classifier.heads.size(); ++index) {
        const Head& head = study.classifier.heads[index];
        if (index != study.headIndex)
            summary.lines << qt(fmt::format("{}: {} before, {} after", head.name,
                                            answerOf(head, comparison.clean[index]),
                                            answerOf(head, comparison.attacked[index])));
    }
    if (const std::string obstacle = obstacleToExplaining(scene); !obstacle.empty())
        summary.lines << qt(obstacle);
    return summary;
}

} // namespace jostle
