#include "experiments/gallery.h"

#include "experiments/masking.h"
#include "experiments/set_runner.h"

#include <algorithm>
#include <numeric>

namespace jostle {

Warnings compareEach(const Study& study, const GalleryRequest& request, const Control& control,
                     const ComparisonVisit& visit) {
    study.requireClasses();
    SetRunner runner(study, control);
    std::vector<std::unique_ptr<Explorer>> explorers(runner.workers());
    size_t scored = 0;
    size_t right = 0;
    size_t held = 0;
    MaskingEvidence evidence;
    std::vector<size_t> order(study.samples.size());
    std::iota(order.begin(), order.end(), 0);
    runner.forEachSample(order, [&](size_t sample, const Session& session, size_t row, size_t worker) {
        control.checkpoint();
        if (!runner.referenceClass(sample, session.logits(study.headIndex, row)))
            return;
        if (!explorers[worker])
            explorers[worker] = std::make_unique<Explorer>(study, 1);
        const Comparison comparison = explorers[worker]->compare(
            {.sample = sample, .attack = request.attack, .eps = request.eps, .seed = request.seed},
            [&](double) { control.checkpoint(); });
        visit(*explorers[worker], comparison);

        const auto lock = runner.lock();
        ++scored;
        right += comparison.verdict != Verdict::AlreadyWrong ? 1 : 0;
        held += comparison.verdict == Verdict::Held ? 1 : 0;
        for (const Warning& warning : comparison.warnings) {
            evidence.withoutGradient += warning.code == "zero-gradient" ? 1 : 0;
            evidence.queriesWon += warning.code == "gradient-masking" ? 1 : 0;
        }
    });
    Warnings warnings = runner.finish(right, scored);
    const Curve curve{.points = {{request.eps, static_cast<double>(held) / static_cast<double>(scored),
                                  wilsonInterval(held, scored)}},
                      .samples = scored};
    append(warnings, overstatementWarnings(study, request.attack, curve, evidence));
    append(warnings, adaptationWarnings(study, request.attack));
    return warnings;
}

GalleryEntry entryOf(const Study& study, const Comparison& comparison) {
    const Head& head = study.head();
    const std::vector<float>& clean = comparison.clean[study.headIndex];
    return {comparison.request.sample,
            comparison.label(),
            head.predictedClass(clean),
            head.predictedClass(comparison.attacked[study.headIndex]),
            head.probabilities(clean)[static_cast<size_t>(comparison.label())],
            comparison.verdict};
}

std::vector<ClassScore> scoreClasses(const std::vector<GalleryEntry>& entries) {
    std::map<int, ClassScore> byClass;
    for (const GalleryEntry& entry : entries) {
        ClassScore& score = byClass[entry.label];
        score.index = entry.label;
        ++score.samples;
        score.rightWhenClean += entry.verdict != Verdict::AlreadyWrong ? 1 : 0;
        score.held += entry.verdict == Verdict::Held ? 1 : 0;
    }
    std::vector<ClassScore> scores;
    scores.reserve(byClass.size());
    for (const auto& [index, score] : byClass)
        scores.push_back(score);
    return scores;
}

size_t Confusion::placeOf(int index) const {
    const auto found = std::ranges::lower_bound(classes, index);
    return found != classes.end() && *found == index ? static_cast<size_t>(found - classes.begin())
                                                     : classes.size();
}

Confusion confusionOf(const std::vector<GalleryEntry>& entries, size_t most) {
    std::map<int, size_t> occurrences;
    for (const GalleryEntry& entry : entries) {
        ++occurrences[entry.label];
        ++occurrences[entry.attacked];
    }
    Confusion confusion{.hasRest = occurrences.erase(-1) > 0 || occurrences.size() > most};
    for (const auto& [index, count] : occurrences)
        confusion.classes.push_back(index);
    std::ranges::stable_sort(confusion.classes, std::greater(),
                             [&](int index) { return occurrences[index]; });
    confusion.classes.resize(std::min(confusion.classes.size(), most));
    std::ranges::sort(confusion.classes);

    confusion.counts.assign(confusion.side() * confusion.side(), 0);
    for (const GalleryEntry& entry : entries)
        ++confusion
              .counts[confusion.placeOf(entry.label) * confusion.side() + confusion.placeOf(entry.attacked)];
    return confusion;
}

double breakingEps(const GalleryEntry& entry, double eps, double onCurve) {
    if (entry.verdict == Verdict::AlreadyWrong)
        return 0;
    return entry.verdict == Verdict::Fooled ? std::fmin(eps, onCurve) : onCurve;
}

} // namespace jostle
