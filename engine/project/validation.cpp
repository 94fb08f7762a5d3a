#include "project/validation.h"

#include "experiments/common/validation.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

bool passes(const std::function<void()>& check) {
    try {
        check();
        return true;
    } catch (const InputError&) {
        return false;
    }
}

} // namespace

View fitted(const Study& study, View view, const Control& control) {
    ComparisonRequest& shown = view.comparison;
    if (!passes([&] { validateSubject(study, shown.sample, shown.label, shown.target, shown.mask.get()); })) {
        shown.sample = 0;
        shown.label.reset();
        shown.target.reset();
        shown.mask.reset();
    }
    if (const Attack& attack = attackNamed(shown.attack.name); !attack.takes(shown.attack.norm))
        shown.attack.norm = attack.norms.front();
    if (!passes([&] { checkEps(shown.eps, shown.attack.norm, study.classifier.preprocessing.bounded); }))
        shown.eps = suggestEpsScales(study, control).of(shown.attack.norm).start;
    if (!whyNoCorruptions(study).empty() || !passes([&] { shown.corruption.validate(); }))
        shown.corruption = {};
    if (!passes([&] { shown.noise.select(study.network().graph()); }))
        shown.noise.tensors.clear();
    if (!passes([&] { shown.noise.model().unit.check(shown.level); }))
        shown.level = 0;
    if (!isClassOf(study, view.explanation.classIndex))
        view.explanation.classIndex.reset();
    view.trials = std::clamp<size_t>(view.trials, 1, View::mostTrials);
    view.mapTrials = std::clamp<size_t>(view.mapTrials, 1, View::mostTrials);
    return view;
}

bool rangesFit(const Ranges& ranges, const View& view) {
    const auto isUsable = [](const Scale& scale) {
        return std::ranges::is_sorted(scale.grid) && scale.smallest() > 0 && scale.start >= 0;
    };
    const auto isWhole = [](double eps) { return eps == std::floor(eps); };
    for (const Norm* norm : allNorms()) {
        // A file may lack the scales of L1 and L0.
        if (norm->isSparse() && !ranges.eps.byNorm.contains(norm))
            continue;
        if (!ranges.eps.byNorm.contains(norm) || !isUsable(ranges.eps.of(norm)))
            return false;
        const Scale& scale = ranges.eps.of(norm);
        if (norm->countsValues() && !(isWhole(scale.start) && std::ranges::all_of(scale.grid, isWhole)))
            return false;
    }
    const auto checkLevels = [&] {
        for (const std::optional<Scale>& scale : {ranges.noise, ranges.suggestedNoise})
            for (const double level : scale.value_or(Scale()).grid)
                view.comparison.noise.model().unit.check(level);
    };
    return isUsable(ranges.gaussian) && passes(checkLevels);
}

} // namespace jostle
