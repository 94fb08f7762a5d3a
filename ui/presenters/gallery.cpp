#include "presenters/gallery.h"

#include "experiments/common/result_json.h"
#include "io/text.h"
#include "presenters/accuracy_maps.h"

#include <cmath>
#include <numeric>

namespace jostle {
namespace {

HeatMap confusionMapOf(const Study& study, const Run<GalleryKind>& run) {
    constexpr size_t mostClasses = 20;
    return confusionMap(study, run.request, confusionOf(run.resultSoFar().entries(), mostClasses));
}

} // namespace

HeatMap confusionMap(const Study& study, const GalleryRequest& request, const Confusion& confusion) {
    const size_t total = std::accumulate(confusion.counts.begin(), confusion.counts.end(), size_t{0});
    const QString stress = request.corruption.isOn() ? "corruption" : "attack";
    const std::string strength =
        request.corruption.isOn()
            ? request.corruption.description()
            : fmt::format("{}, ε = {}", request.attack.title(), request.attack.norm->format(request.eps));
    HeatMap map{.title = "Confusion under " + stress,
                .subtitle = qt(fmt::format("{} · {}", strength, counted(total, study.samples.noun()))),
                .rowTitle = study.isLabelled() ? "True class" : "Clean prediction",
                .columnTitle = "Prediction under " + stress};
    addConfusionScale(map);
    for (const int index : confusion.classes)
        map.rows << qt(study.head().classes[static_cast<size_t>(index)]);
    if (confusion.hasRest)
        map.rows << "(others)";
    map.columns = map.rows;

    const auto side = static_cast<qsizetype>(confusion.side());
    for (qsizetype row = 0; row < side; ++row) {
        const auto counts = confusion.counts.begin() + row * side;
        const auto inRow = static_cast<double>(std::accumulate(counts, counts + side, size_t{0}));
        for (qsizetype column = 0; column < side; ++column) {
            const size_t count = counts[column];
            map.cells.push_back(
                {count == 0 ? NAN : static_cast<double>(count) / inRow,
                 count == 0 ? QString() : QString::number(count),
                 QString("%1 → %2: %3")
                     .arg(map.rows[row], map.rows[column], qt(counted(count, study.samples.noun()))),
                 row == column && row < std::ssize(confusion.classes)});
        }
    }
    return map;
}

Charts chartsOf(const Scene& scene, const Run<GalleryKind>& run) {
    return {confusionMapOf(scene.study, run)};
}

Summary summaryOf(const Scene& scene, const Run<GalleryKind>& run) {
    constexpr size_t mostPictures = 24;
    const Study& study = scene.study;
    const Gallery& gallery = *run.result;
    const HeatMap map = confusionMapOf(study, run);
    Summary summary{.title = map.title,
                    .subtitle = map.subtitle,
                    .lines = {qt(fmt::format("{} of {} hold ({}).", gallery.count(Verdict::Held),
                                             counted(gallery.pairs.size(), study.samples.noun()),
                                             percent(gallery.accuracy())))},
                    .roundedTable = {{"class", "images", "clean",
                                      run.request.corruption.isOn() ? "corrupted" : "attacked"}}};
    for (const ClassScore& score : scoreClasses(gallery.entries()))
        summary.roundedTable.push_back({className(study, score.index), std::to_string(score.samples),
                                        percent(score.cleanAccuracy()), percent(score.accuracy())});
    for (const auto& [entry, picture] : gallery.pairs)
        if (picture && entry.verdict == Verdict::Fooled && summary.pictures.size() < mostPictures)
            summary.pictures.emplace_back(
                *picture, qt(className(study, entry.label) + " → " + className(study, entry.attacked)));
    return summary;
}

} // namespace jostle
