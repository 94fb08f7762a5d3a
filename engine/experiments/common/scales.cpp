#include "experiments/common/scales.h"

#include "core/threads.h"
#include "experiments/common/attacker.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "study/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace jostle {
namespace {

constexpr size_t mostPoints = 14;
/// Large changes to a few values soon leave the linear range, so a sparse norm's scale reaches this many
/// times its estimate.
constexpr double sparseReach = 40;

bool appendImage(const Study& study, size_t sample, std::vector<Image>& images) {
    try {
        images.push_back(study.samples.image(sample));
        return true;
    } catch (const InputError&) {
        return false; // The experiments report it.
    }
}

std::vector<Image> probeImages(const Study& study) {
    size_t wanted = 15;
    if (study.network().multiplyAdds() > 1e9)
        wanted = 3;
    else if (study.network().multiplyAdds() > 1e7)
        wanted = 7;
    const std::vector<size_t> order = study.samples.spreadOrder();
    std::vector<Image> images;
    for (size_t i = 0; i < std::min(wanted, order.size()) && study.head().classCount() > 0; ++i)
        appendImage(study, order[i], images);
    return images;
}

/// The lead of the likeliest class, and no less than that of a 75% answer.
double marginOf(const Head& head, std::span<const float> logits) {
    return std::max(-head.oddsAgainst(logits, std::max(head.predictedClass(logits), 0)), 1.1);
}

double typical(std::vector<double> estimates, double otherwise, double least, double most) {
    std::erase_if(estimates, [](double estimate) { return !std::isnormal(estimate); });
    return estimates.empty() ? otherwise : std::clamp(medianOf(estimates), least, most);
}

std::vector<double> decimalLadder(std::initializer_list<double> steps) {
    std::vector<double> ladder;
    for (int power = -9; power <= 9; ++power)
        for (const double step : steps)
            ladder.push_back(roundToDigits(step * std::pow(10, power), 2));
    return ladder;
}

/// Decimals below one grey level, and powers of two above.
std::vector<double> levelLadder(bool fine) {
    std::vector<double> levels = decimalLadder({1, 2, 5});
    std::erase_if(levels, [](double level) { return level >= 1; });
    if (fine)
        levels.insert(levels.end(), {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 80, 96, 128, 192, 255});
    else
        levels.insert(levels.end(), {1, 2, 4, 8, 16, 32, 64, 128, 255});
    for (double& level : levels)
        level /= 255;
    return levels;
}

/// The part of a ladder that covers `low` to `high`: the fine one if that makes few enough points, else one
/// that is fine only where accuracy falls, else the coarse one.
Scale cut(const std::vector<double>& fine, const std::vector<double>& coarse, double low, double high,
          double start) {
    std::vector<double> mixed = fine;
    std::erase_if(mixed, [&](double value) {
        return (value < start / 8 || value > start) && !std::ranges::binary_search(coarse, value);
    });
    Scale scale;
    for (const std::vector<double>* ladder : {&fine, &std::as_const(mixed), &coarse}) {
        const auto first = std::ranges::upper_bound(ladder->begin() + 1, ladder->end(), low * (1 + 1e-9)) - 1;
        const auto last = std::ranges::lower_bound(ladder->begin(), ladder->end() - 1, high * (1 - 1e-9));
        scale.grid = {0};
        scale.grid.insert(scale.grid.end(), first, last + 1);
        if (scale.grid.size() <= mostPoints + 2)
            break;
    }
    scale.start = *std::ranges::lower_bound(scale.grid.begin(), scale.grid.end() - 1, start * (1 - 1e-9));
    return scale;
}

Scale decimalScale(double breaking, double below, double above) {
    return cut(decimalLadder({1, 1.5, 2, 3, 5, 7}), decimalLadder({1, 2, 5}), breaking / below,
               breaking * above, 2 * breaking);
}

/// A scale of whole numbers that ends at `count`, the number of values, or sooner.
Scale countScale(double breaking, double count) {
    const auto upToCount = [count](std::vector<double> ladder) {
        std::erase_if(ladder, [&](double value) { return value != std::floor(value) || value >= count; });
        // A scale has at least two values after its 0.
        if (ladder.empty())
            ladder.push_back(1);
        ladder.push_back(std::max(count, 2.0));
        return ladder;
    };
    return cut(upToCount(decimalLadder({1, 1.5, 2, 3, 5, 7})), upToCount(decimalLadder({1, 2, 5})),
               breaking / 15, sparseReach * breaking, 3 * breaking);
}

/// `estimates` has the ε at which each probed image would break, and `first` that of the image on show.
Scale epsScaleOf(const Norm& norm, const Study& study, const std::vector<double>& estimates, double first) {
    const bool bounded = study.classifier.preprocessing.bounded;
    if (norm.countsValues())
        return countScale(typical(estimates, 10, 1, 1e6),
                          static_cast<double>(study.classifier.input().count()));
    if (norm.isSparse())
        return decimalScale(typical(estimates, 1, 1e-5, 1e6), 10, sparseReach);
    if (!norm.boundsEachValue())
        return decimalScale(typical(estimates, 1, 1e-5, 1e6), 15, 8);
    constexpr double level = 1.0 / 255;
    const double breaking = typical(estimates, 4 * level, 1e-6, bounded ? 0.5 : 1e6);
    if (!bounded)
        return decimalScale(breaking, 15, 8);
    // The start leans towards breaking the image on show.
    const double start = std::max({2 * breaking, std::min(1.5 * first, 4 * breaking), level});
    return cut(levelLadder(true), levelLadder(false), std::min(breaking / 15, level),
               std::max(3 * breaking, 64 * level), start);
}

} // namespace

EpsScales suggestEpsScales(const Study& study, const Control& control) {
    std::map<const Norm*, std::vector<double>> estimates;
    std::optional<Session> session;
    std::vector<float> gradient(study.classifier.input().count());
    const Box box = boxOf(study);
    std::vector<Image> images = probeImages(study);
    const bool withFirst = images.size() > 1 && appendImage(study, 0, images);
    for (const Image& image : images) {
        control.checkpoint();
        if (!session)
            session.emplace(study.classifier,
                            PlanOptions{.inputGradient = true,
                                        .threads = study.network().threadsForOneSample(study.threads)});
        const std::vector<float> logits = session->predict(image.pixels)[study.headIndex];
        std::vector<float> slopes(logits.size());
        study.head().oddsAgainst(logits, std::max(study.head().predictedClass(logits), 0), slopes);
        session->backward(study.headIndex, slopes, gradient);
        const double margin = marginOf(study.head(), logits);
        for (const Norm* norm : allNorms())
            estimates[norm].push_back(norm->lengthToGain(margin, image.pixels, gradient, box));
    }
    EpsScales scales;
    for (const Norm* norm : allNorms()) {
        std::vector<double>& own = estimates[norm];
        const double first = withFirst ? own.back() : 0;
        if (withFirst)
            own.pop_back();
        scales.byNorm[norm] = epsScaleOf(*norm, study, own, first);
    }
    return scales;
}

Scale suggestNoiseScale(const Study& study, const NoiseChoice& noise, const Control& control) {
    const LevelUnit& unit = noise.model().unit;
    if (!unit.grid.empty()) {
        Scale scale{unit.grid};
        scale.grid.insert(scale.grid.begin(), 0);
        return scale;
    }
    // Rounded activations would turn the slight noise of the estimate into whole steps.
    const Classifier loaded{study.loadedNetwork(), study.classifier.preprocessing, study.classifier.heads};
    const Network& network = *loaded.network;
    const std::vector<size_t> chosen = noise.select(network.graph());
    std::vector<double> sizes;
    sizes.reserve(chosen.size());
    for (const size_t index : chosen)
        sizes.push_back(std::sqrt(kernels::sumOfSquares(network.weights()[index]->values) /
                                  static_cast<double>(network.weights()[index]->values.size())));
    const double size = unit.kind == LevelUnit::Kind::Amount ? typical(sizes, 1, 1e-6, 1e6) : 1;
    const double slight = (noise.model().isRandom ? 0.004 : 0.0002) * size;
    const std::vector<Image> images = probeImages(study);
    if (images.empty())
        return {decimalScale(0.2 * size, 20, 5).grid};

    const PlanOptions options{.threads = network.threadsForOneSample(study.threads)};
    const ThreadScope scope(options.threads);
    Session clean(loaded, options);
    Session noisy(loaded, options);

    std::vector<double> estimates;
    for (const Image& image : images) {
        control.checkpoint();
        // In a small model, one draw can be far from typical.
        if (constexpr size_t small = 1 << 18; estimates.empty() || network.parameterCount() < small)
            noisy.setWeights(
                NoiseTrial(network.graph(), network.weights(), noise, 0, estimates.size()).at(slight));
        const std::vector<float> before = clean.predict(image.pixels)[study.headIndex];
        const std::vector<float> after = noisy.predict(image.pixels)[study.headIndex];
        const double shift = std::sqrt(2 * kernels::difference(before, after).sumOfSquares /
                                       static_cast<double>(before.size()));
        estimates.push_back(slight * marginOf(study.head(), before) / shift);
    }
    Scale scale = decimalScale(typical(estimates, 0.2 * size, 1e-4 * size, 2 * size), 16, 6);
    scale.start = 0;
    return scale;
}

std::vector<double> refined(const std::vector<double>& grid, const Norm* norm, int steps) {
    std::vector<double> values;
    for (const double value : grid) {
        const double last = values.empty() ? 0 : values.back();
        for (int step = 1; step < steps && last > 0; ++step) {
            const double between =
                roundToDigits(last * std::pow(value / last, static_cast<double>(step) / steps), 3);
            if (!norm->countsValues())
                values.push_back(between);
            else if (const double whole = std::round(between); whole > values.back() && whole < value)
                values.push_back(whole);
        }
        values.push_back(value);
    }
    return values;
}

std::vector<double> thinned(const std::vector<double>& grid, size_t count) {
    if (grid.size() <= count)
        return grid;
    std::vector<double> picked;
    picked.reserve(count);
    for (size_t i = 0; i < count; ++i)
        picked.push_back(grid[(i * (grid.size() - 1) + (count - 1) / 2) / (count - 1)]);
    return picked;
}

} // namespace jostle
