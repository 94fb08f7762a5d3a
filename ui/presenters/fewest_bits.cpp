#include "figures/bars.h"
#include "io/text.h"
#include "presenters/accuracy_maps.h"

#include <QLocale>

namespace jostle {
namespace {

QString describeBytes(size_t bytes) {
    return QLocale(QLocale::English)
        .formattedDataSize(static_cast<qint64>(bytes), 1, QLocale::DataSizeSIFormat);
}

QString describeWidthScore(const Study& study, const WidthScore& score) {
    return qt(fmt::format("{} → {} on {}", percent(score.before), percent(score.after),
                          counted(score.samples, study.samples.noun())));
}

QString describeConfirmation(const Study& study, const FewestBitsRequest& request, const BitWidths& widths) {
    if (!widths.confirmation)
        return "The search is not finished, so these widths are not confirmed.";
    const WidthScore& score = *widths.confirmation;
    QString verdict = "Confirmed";
    if (!widths.isConfirmed(request.allowedLoss))
        verdict = "Not confirmed";
    else if (score.loss.high > request.allowedLoss)
        verdict = "Confirmed, but close";
    return verdict + ": " + describeWidthScore(study, score) +
           qt(fmt::format(" that the search didn't use (95% interval of the loss: {:.1f} to {:.1f} points).",
                          100 * score.loss.low, 100 * score.loss.high));
}

} // namespace

Summary summaryOf(const Scene& scene, const Run<FewestBitsKind>& run) {
    const FewestBitsRequest& request = run.request;
    const BitWidths& widths = run.resultSoFar();
    const double points = 100 * request.allowedLoss;
    Summary summary{.title = qt(fmt::format("The fewest bits that lose at most {:g} {}", points,
                                            points == 1 ? "point" : "points")),
                    .subtitle = qt(request.noise().title())};
    if (widths.isEmpty())
        return summary;
    const ModelSize size = sizeOf(scene.study, request, widths);
    summary.lines = {
        QString("%1, down from %2 as fp32 (%3×), at %4 bits a weight.")
            .arg(describeBytes(size.bytes), describeBytes(size.fp32Bytes))
            .arg(static_cast<double>(size.fp32Bytes) / static_cast<double>(size.bytes), 0, 'f', 1)
            .arg(size.meanBits, 0, 'f', 1),
        describeConfirmation(scene.study, request, widths),
        measureTitle(scene.study) + " in the search: " + describeWidthScore(scene.study, widths.search) +
            '.'};
    return summary;
}

Charts chartsOf(const Scene& scene, const Run<FewestBitsKind>& run) {
    const BitWidths& widths = run.resultSoFar();
    const std::vector<std::string> names = tensorNames(scene.study, run.request.noise());
    std::vector<Bar> bars;
    bars.reserve(widths.bits.size());
    for (size_t place = 0; place < widths.bits.size(); ++place)
        bars.push_back({.label = qt(names[place]),
                        .share = widths.bits[place] / std::max<double>(std::ranges::max(widths.bits), 8),
                        .value = QString("%1 bits").arg(widths.bits[place])});
    const Summary summary = summaryOf(scene, run);
    Figure figure = figureOf(summary.title, bars);
    figure.subtitle = summary.subtitle;
    return {withFootnote(figure, summary.lines.join(' '))};
}

} // namespace jostle
