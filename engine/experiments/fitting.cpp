#include "experiments/fitting.h"

#include <utility>

namespace jostle {
namespace {

void requireFit(bool fits, std::string_view what) {
    if (!fits)
        refuse("Its {} doesn't fit the model and the data.", what);
}

bool isClassOf(const Study& study, std::optional<int> index, int lowest = 0) {
    return !index || (*index >= lowest && std::cmp_less(*index, study.head().classCount()));
}

bool hasInputSize(const Study& study, const Image& image, int64_t channels) {
    const InputSpec& input = study.classifier.input();
    return image.height == input.height && image.width == input.width && image.channels == channels;
}

void checkSubject(const Study& study, const auto& subject) {
    requireFit(subject.sample < study.samples.size(), "sample");
    requireFit(isClassOf(study, subject.label) && isClassOf(study, subject.target, leastLikelyClass),
               "class");
    requireFit(!subject.mask || hasInputSize(study, *subject.mask, 1), "mask");
}

void checkPoints(const Curve& curve) {
    const auto isShare = [](double value) { return value >= 0 && value <= 1.001; };
    requireFit(!curve.isEmpty() && std::ranges::all_of(curve.points,
                                                       [&](const CurvePoint& point) {
                                                           return std::abs(point.x) < 1e30 &&
                                                                  isShare(point.value) &&
                                                                  isShare(point.band.low) &&
                                                                  isShare(point.band.high);
                                                       }),
               "curve");
}

struct FitCheck {
    const Study& study;
    const Answer& answer;

    void operator()(const ComparisonRequest& request) const {
        checkSubject(study, request);
        if (const auto* attacked = std::get_if<AttackedImage>(&answer))
            requireFit(hasInputSize(study, *attacked->image, study.classifier.input().channels),
                       "adversarial image");
    }

    void operator()(const AttackCurveRequest& request) const {
        checkEpsList(request.attack, request.eps);
        checkCurve(request.subject, request.eps);
    }

    void operator()(const NoiseCurveRequest& request) const {
        checkLevels(request);
        checkCurve(request.subject, request.levels);
    }

    void operator()(const GalleryRequest& request) const {
        checkEpsList(request.attack, {request.eps});
        if (const auto* gallery = std::get_if<Gallery>(&answer))
            requireFit(!gallery->isEmpty() &&
                           std::ranges::all_of(gallery->entries(),
                                               [&](const GalleryEntry& entry) {
                                                   return entry.sample < study.samples.size() &&
                                                          isClassOf(study, entry.label) &&
                                                          isClassOf(study, entry.clean, -1) &&
                                                          isClassOf(study, entry.attacked, -1);
                                               }),
                       "gallery");
    }

    void operator()(const LayerRequest& request) const {
        checkLevels(request);
        checkMap(request.noise.select(study.network().graph()).size(), request.levels.size());
    }

    void operator()(const GridRequest& request) const {
        checkEpsList(request.attack, request.eps);
        checkLevels(request);
        checkMap(request.eps.size(), request.levels.size());
    }

    void operator()(const LandscapeRequest& request) const {
        requireFit(request.points > 2 && request.points <= 1001 && request.span > 0 && request.span <= 1e3,
                   "landscape");
        if (const auto* landscape = std::get_if<Landscape>(&answer))
            requireFit(!landscape->isEmpty() && landscape->steps.size() == request.points &&
                           std::ranges::all_of(landscape->steps,
                                               [](double step) { return std::abs(step) <= 1e3; }) &&
                           landscape->points.size() ==
                               request.points * (request.twoDimensions ? request.points : 1),
                       "landscape");
    }

    void operator()(const TrainingOrder&) const {}

    void checkEpsList(const AttackChoice& attack, const std::vector<double>& values) const {
        requireFit(!values.empty(), "list of ε");
        for (const double eps : values)
            checkEps(eps, attack.norm, study.classifier.preprocessing.bounded);
    }

    void checkLevels(const auto& request) const {
        requireFit(!request.levels.empty(), "list of levels");
        checkNoise(study, request.noise, request.levels, request.trials);
    }

    void checkCurve(const std::optional<CurveSubject>& subject, const std::vector<double>& asked) const {
        if (subject)
            checkSubject(study, *subject);
        const auto* curve = std::get_if<Curve>(&answer);
        if (curve == nullptr)
            return;
        checkPoints(*curve);
        const auto fits = [&](const Rival& rival) {
            return isClassOf(study, rival.index) && rival.probabilities.size() == curve->points.size();
        };
        requireFit(curve->points.size() <= asked.size() && isClassOf(study, curve->label) &&
                       std::ranges::all_of(curve->rivals, fits) &&
                       (curve->breaking.empty() || curve->breaking.size() == study.samples.size()),
                   "curve");
    }

    void checkMap(size_t rows, size_t columns) const {
        if (const auto* map = std::get_if<AccuracyMap>(&answer))
            requireFit(!map->isEmpty() && map->columns == columns && map->cells.size() == rows * columns,
                       "map");
    }
};

template <class Check>
bool passes(Check check) {
    try {
        check();
        return true;
    } catch (const InputError&) {
        return false;
    }
}

} // namespace

void checkFits(const Study& study, const Part& part) {
    if (!std::holds_alternative<TrainingOrder>(part.question)) {
        study.requireSamples();
        study.requireClasses();
    }
    std::visit(FitCheck{study, part.answer}, part.question);
}

void checkPin(const Part& part) {
    if (const auto* curve = std::get_if<Curve>(&part.answer))
        checkPoints(*curve);
    else if (!std::holds_alternative<Trained>(part.answer))
        refuse("Its pin \"{}\" has no curve.", part.pin);
}

View fitted(const Study& study, View view) {
    ComparisonRequest& shown = view.comparison;
    if (!passes([&] { checkSubject(study, shown); }))
        shown = {.attack = shown.attack,
                 .eps = shown.eps,
                 .noise = shown.noise,
                 .level = shown.level,
                 .trial = shown.trial,
                 .attackerSeesNoise = shown.attackerSeesNoise,
                 .seed = shown.seed};
    if (!passes([&] { checkEps(shown.eps, shown.attack.norm, study.classifier.preprocessing.bounded); }))
        shown.eps = -1;
    if (!passes([&] { shown.noise.select(study.network().graph()); }))
        shown.noise.tensors.clear();
    if (!passes([&] { shown.noise.model().unit.check(shown.level); }))
        shown.level = 0;
    if (!isClassOf(study, view.explanation.classIndex))
        view.explanation.classIndex.reset();
    view.trials = std::clamp<size_t>(view.trials, 1, 1000);
    view.mapTrials = std::clamp<size_t>(view.mapTrials, 1, 1000);
    return view;
}

} // namespace jostle
