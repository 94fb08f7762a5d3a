#include "presenters/transfer.h"

#include "presenters/curves.h"
#include "presenters/results.h"

#include <algorithm>

namespace jostle {
namespace {

Curve::Measure measureOfTransfers(const Runs& transfers) {
    for (const Experiment* run : transfers)
        if (run->hasResult())
            return run->as<TransferKind>()->result->curves.front().measure;
    return Curve::Measure::Accuracy;
}

Experiment keptTransfer(const Scene& scene, const Run<TransferKind>& run) {
    return {.study = scene.study.request, .run = run, .pin = "Transfer", .listing = listingOf(scene.study)};
}

} // namespace

Plot transferPlot(const Runs& transfers) {
    const Experiment& first = *transfers.front();
    const TransferRequest& request = first.as<TransferKind>()->request;
    const bool areRows = first.listing && first.listing->noun == "row";
    Plot plot = epsPlot(measureOfTransfers(transfers), request.attack.norm, request.eps, areRows);
    plot.title = "Transfer: made on → scored on";
    plot.xTitle.insert(1, qt(" in " + request.attack.norm->title()));
    plot.subtitle = qt(request.attack.description());
    const size_t samples = std::ranges::max(transfers, {}, &Experiment::samples)->samples();
    for (const Experiment* run : transfers) {
        const Run<TransferKind>& own = *run->as<TransferKind>();
        for (size_t model = 0; model < own.resultSoFar().curves.size(); ++model) {
            Series series = keptSeries(*run, own.result->curves[model], samples);
            series.name.replace(
                0, qt(run->pin).size(),
                qt(request.models[own.request.source].name + " → " + request.models[model].name));
            series.line = model;
            addSeries(plot, series);
        }
    }
    return plot;
}

HeatMap transferMap(const Runs& transfers, double eps) {
    const TransferRequest& request = transfers.front()->as<TransferKind>()->request;
    HeatMap map{.title = "Transfer at ε = " + qt(request.attack.norm->format(eps)),
                .subtitle = qt(request.attack.description()),
                .rowTitle = "Made on",
                .columnTitle = "Scored on",
                .scale = HeatMap::Scale::Cold,
                .lowLabel = "0%",
                .highLabel = "100%",
                .scaleTitle = measureTitle(measureOfTransfers(transfers)),
                .scaleNote =
                    "Each cell is the share that the column's model gets right, both clean and as attacked "
                    "on the row's model."};
    map.hasNamedColumns = true;
    for (const NamedModel& model : request.models)
        map.columns << qt(model.name);
    for (const Experiment* run : transfers) {
        const Run<TransferKind>& own = *run->as<TransferKind>();
        if (!own.result)
            continue;
        const QString source = qt(request.models[own.request.source].name);
        map.rows << source;
        if (run->done() < 1)
            map.subtitle += QString(" · %1 is unfinished, at %2").arg(source, qt(describeSamples(*run)));
        for (qsizetype column = 0; const Curve& curve : own.result->curves) {
            HeatMap::Cell& cell = map.cells.emplace_back();
            if (const auto point = std::ranges::find(curve.points, eps, &CurvePoint::x);
                point != curve.points.end())
                cell = {point->value, qt(percent(point->value)),
                        QString("%1 → %2: %3, between %4 and %5")
                            .arg(source, map.columns[column], qt(percent(point->value)),
                                 qt(percent(point->band.low)), qt(percent(point->band.high)))};
            ++column;
        }
    }
    return map;
}

Charts chartsOf(const Scene& scene, const Run<TransferKind>& run) {
    const Experiment kept = keptTransfer(scene, run);
    return {transferPlot({&kept}), transferMap({&kept}, usualPointOf({&kept}).value_or(0))};
}

Summary summaryOf(const Scene& scene, const Run<TransferKind>& run) {
    const Experiment kept = keptTransfer(scene, run);
    return {.title = "Transfer from " + qt(run.request.models[run.request.source].name),
            .subtitle = qt(run.request.attack.description() + " · " + describeSamples(kept)),
            .roundedTable = roundedResults({&kept})};
}

} // namespace jostle
