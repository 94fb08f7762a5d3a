#include "experiments/gallery/gallery.h"

#include "experiments/common/masking.h"
#include "study/set_runner.h"

#include <algorithm>

namespace jostle {

namespace {

using Picturing = std::function<std::string(Explorer&, const Comparison&)>;

/// `name` is that of its units.
Gallery attackSet(const Study& study, const GalleryRequest& request, const std::string& name,
                  const Picturing& picture, const Control& control, const Observer<Gallery>& observer) {
    GalleryKind::validate(study, request);
    SetRunner runner(study, control, true);
    std::vector<std::unique_ptr<Explorer>> explorers(runner.workers());
    const auto measure = [&](std::span<const size_t> samples, Session& session, size_t worker,
                             Packer& result) {
        session.forward();
        if (samples.empty() || !runner.referenceClass(samples[0], session.logits(study.headIndex)))
            return;
        if (!explorers[worker])
            explorers[worker] = std::make_unique<Explorer>(study, 1);
        const Comparison comparison = explorers[worker]->compare({.sample = samples[0],
                                                                  .attack = request.attack,
                                                                  .eps = request.eps,
                                                                  .seed = request.seed,
                                                                  .corruption = request.corruption},
                                                                 [&](double) { control.checkpoint(); });
        const auto warned = [&](std::string_view code) {
            return static_cast<size_t>(std::ranges::count(comparison.warnings, code, &Warning::code));
        };
        result.add(entryOf(study, comparison))
            .add(picture(*explorers[worker], comparison))
            .add(MaskingEvidence{.queriesWon = warned("gradient-masking"),
                                 .withoutGradient = warned("zero-gradient")});
    };

    std::map<size_t, GalleryPair> pairs;
    MaskingEvidence evidence;
    const auto snapshot = [&] {
        Gallery gallery{.done =
                            static_cast<double>(pairs.size()) / static_cast<double>(study.samples.size())};
        for (const auto& [sample, pair] : pairs)
            gallery.pairs.push_back(pair);
        return gallery;
    };
    Reporter<Gallery> reporter(observer, snapshot);
    const auto take = [&](Unpacker& result) {
        const auto entry = result.take<GalleryEntry>();
        const std::string_view picture = result.takeText();
        pairs[entry.sample] = {entry,
                               picture.empty() ? nullptr : std::make_shared<const std::string>(picture)};
        evidence.add(result.take<MaskingEvidence>());
        reporter.progress();
    };
    reporter.during([&] { runner.shareBatches({name}, firstUnits(study.samples.size()), measure, take); });

    Gallery gallery = snapshot();
    const size_t scored = gallery.pairs.size();
    const size_t held = gallery.count(Verdict::Held);
    gallery.done = 1;
    const auto isRightWhenClean = [](const GalleryPair& pair) {
        return pair.entry.clean == pair.entry.label;
    };
    gallery.warnings =
        runner.finish(static_cast<size_t>(std::ranges::count_if(gallery.pairs, isRightWhenClean)), scored);
    if (request.corruption.isOn()) {
        append(gallery.warnings, corruptionWarnings(request.corruption.corruption()));
        return gallery;
    }
    const Curve curve{.points = {{request.eps, gallery.accuracy(), wilsonInterval(held, scored)}},
                      .samples = scored};
    append(gallery.warnings, overstatementWarnings(study, request.attack, curve, evidence));
    append(gallery.warnings, adaptationWarnings(study, request.attack));
    return gallery;
}

} // namespace

Warnings compareEach(const Study& study, const GalleryRequest& request, const Control& control,
                     const ComparisonVisit& visit) {
    const auto visitOnly = [&](Explorer& explorer, const Comparison& comparison) {
        visit(explorer, comparison);
        return std::string();
    };
    return attackSet(study, request, {}, visitOnly, control, {}).warnings;
}

Gallery attackGallery(const Study& study, const GalleryRequest& request, RunContext::PictureMaker picture,
                      const Control& control, const Observer<Gallery>& observer) {
    return attackSet(
        study, request, picture != nullptr ? "pairs with pictures" : "pairs",
        [&](Explorer&, const Comparison& comparison) {
            return picture != nullptr ? picture(study, comparison) : std::string();
        },
        control, observer);
}

std::vector<GalleryEntry> Gallery::entries() const {
    std::vector<GalleryEntry> all;
    all.reserve(pairs.size());
    for (const GalleryPair& pair : pairs)
        all.push_back(pair.entry);
    return all;
}

size_t Gallery::count(Verdict verdict) const {
    return static_cast<size_t>(
        std::ranges::count(pairs, verdict, [](const GalleryPair& pair) { return pair.entry.verdict; }));
}

double Gallery::accuracy() const {
    return static_cast<double>(count(Verdict::Held)) / static_cast<double>(pairs.size());
}

GalleryEntry entryOf(const Study& study, const Comparison& comparison) {
    const Head& head = study.head();
    const std::vector<float>& clean = comparison.clean[study.headIndex];
    return {comparison.request.sample,
            comparison.label(),
            head.predictedClass(clean),
            head.predictedClass(comparison.attacked[study.headIndex]),
            head.probabilityOf(clean, comparison.label()),
            comparison.verdict};
}

std::vector<ClassScore> scoreClasses(const std::vector<GalleryEntry>& entries) {
    std::map<int, ClassScore> byClass;
    for (const GalleryEntry& entry : entries) {
        ClassScore& score = byClass[entry.label];
        score.index = entry.label;
        ++score.samples;
        score.rightWhenClean += entry.clean == entry.label ? 1 : 0;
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
