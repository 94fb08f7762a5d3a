#include "figures/confusion_map.h"

#include "experiments/scales.h"
#include "io/text.h"

#include <numeric>

namespace jostle {

HeatMap confusionMap(const Study& study, const GalleryRequest& request, const Confusion& confusion) {
    const size_t total = std::accumulate(confusion.counts.begin(), confusion.counts.end(), size_t{0});
    HeatMap map{.title = "Confusion under attack",
                .subtitle = qt(fmt::format("{}, ε = {} · {}", request.attack.title(),
                                           formatEps(request.eps, request.attack.norm),
                                           counted(total, study.samples.noun()))),
                .rowTitle = study.isLabelled() ? "True class" : "Clean prediction",
                .columnTitle = "Prediction under attack",
                .scale = HeatMap::Scale::Tint};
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

} // namespace jostle
