#include "experiments/layers/layer_sensitivity.h"

#include "core/threads.h"
#include "experiments/common/perturber.h"
#include "experiments/common/variant_pass.h"
#include "study/set_runner.h"

#include <algorithm>

namespace jostle {
namespace {

/// The model with one tensor perturbed at one level.
struct Variant {
    size_t row;
    size_t column;
    WeightSet weights;
    bool mayOverflow = false;
    size_t firstStep = 0;
    std::shared_ptr<const Binding> binding;
};

class LayerSweep {
public:
    LayerSweep(const Study& study, const std::vector<MapColumn>& columns, size_t trials, uint64_t seed,
               const Control& control, const Observer<AccuracyMap>& observer)
        : study_(study), columns_(columns), seed_(seed), control_(control),
          tensors_(columns.front().noise.select(study.network().graph())),
          trials_(columns.front().noise.distinctTrials(trials)), runner_(study, control),
          counts_(tensors_.size(), columns.size(), trials_),
          reporter_(observer, [this] { return snapshot(); }) {}

    AccuracyMap run() {
        reporter_.during([&] {
            clean_ = runner_.scoreClean();
            for (size_t trial = 0; trial < trials_; ++trial) {
                for (size_t row = 0; row < tensors_.size(); row = endOfGroup(row))
                    sweep(row, endOfGroup(row), trial);
            }
        });
        AccuracyMap map = snapshot();
        map.done = 1;
        map.warnings = clean_.warnings;
        if (notFinite_ > 0)
            map.warnings.push_back(overflowWarning(notFinite_));
        return map;
    }

private:
    AccuracyMap snapshot() const {
        return counts_.snapshot(clean_.accuracy, static_cast<double>(tensors_.size() * columns_.size() *
                                                                     trials_ * clean_.samples.size()));
    }

    /// As many tensors as fit the budget, with a noisy and a packed copy at each level.
    size_t endOfGroup(size_t row) const {
        constexpr size_t budget = size_t{256} << 20;
        for (size_t bytes = 0; row < tensors_.size() && bytes < budget; ++row)
            bytes += 2 * sizeof(float) * columns_.size() *
                     study_.network().weights()[tensors_[row]]->values.size();
        return row;
    }

    std::vector<Variant> variantsOf(size_t begin, size_t end, size_t trial) {
        const size_t levels = columns_.size();
        std::vector<Variant> variants((end - begin) * levels);
        forEachUnit(end - begin, study_.threads, [&](size_t unit, size_t) {
            std::optional<Perturber> perturber;
            for (size_t column = 0; column < levels; ++column) {
                control_.checkpoint();
                NoiseChoice alone = columns_[column].noise;
                alone.tensors = {study_.network().graph().weights[tensors_[begin + unit]].name};
                if (!perturber || !perturber->isFor(alone, seed_, trial))
                    perturber.emplace(study_, alone, seed_, trial);
                const WeightSet weights =
                    perturber->at(columns_[column].level, [&](double) { control_.checkpoint(); });
                variants[unit * levels + column] = {
                    begin + unit, column, weights,
                    measureChange(study_.network().weights(), weights).mayOverflow()};
            }
        });

        for (size_t worker = 0; worker < runner_.workers(); ++worker)
            runner_.session(worker).setWeights(study_.network().weights(),
                                               std::ranges::any_of(variants, &Variant::mayOverflow));
        const Executor& loaded = runner_.session(0).executor();
        forEachUnit(variants.size(), study_.threads, [&](size_t unit, size_t) {
            Variant& variant = variants[unit];
            variant.firstStep = loaded.plan().firstStepUsing(tensors_[variant.row]);
            variant.binding = loaded.plan().bind(variant.weights, loaded.binding().get());
        });
        std::ranges::stable_sort(variants, {}, &Variant::firstStep);
        return variants;
    }

    /// One clean pass, which pauses at each variant's first step to run that variant from there.
    void sweep(size_t begin, size_t end, size_t trial) {
        const size_t levels = columns_.size();
        std::vector<Variant> variants;
        const auto measure = [&](std::span<const size_t> samples, Session& session, size_t, Packer& result) {
            std::vector<uint8_t> right((end - begin) * levels); // A batch has at most 32 samples.
            size_t notFinite = 0;
            forEachVariant(session.executor(), variants, control_, [&](const Variant& variant) {
                for (size_t row = 0; row < samples.size(); ++row) {
                    const int predicted = study_.head().predictedClass(session.logits(study_.headIndex, row));
                    right[(variant.row - begin) * levels + variant.column] +=
                        predicted == clean_.classes[samples[row]] ? 1 : 0;
                    notFinite += predicted < 0 ? 1 : 0;
                }
            });
            result.add(samples.size()).add(right).add(notFinite);
        };
        const auto take = [&](Unpacker& result) {
            const auto scored = result.take<size_t>();
            const auto right = result.takeList<uint8_t>();
            for (size_t cell = 0; cell < (end - begin) * levels; ++cell)
                counts_.add(begin + cell / levels, cell % levels, trial, right.at(cell), scored);
            notFinite_ += result.take<size_t>();
            reporter_.progress();
        };
        runner_.shareBatches({.name = fmt::format("tensors {} to {} in trial {}", begin, end, trial),
                              .prepare = [&] { variants = variantsOf(begin, end, trial); }},
                             clean_.samples, measure, take);
    }

    const Study& study_;
    const std::vector<MapColumn>& columns_;
    uint64_t seed_;
    const Control& control_;
    std::vector<size_t> tensors_;
    size_t trials_;
    SetRunner runner_;
    CleanScores clean_;
    MapCounts counts_;
    size_t notFinite_ = 0;
    Reporter<AccuracyMap> reporter_;
};

} // namespace

AccuracyMap tensorMap(const Study& study, const std::vector<MapColumn>& columns, size_t trials, uint64_t seed,
                      const Control& control, const Observer<AccuracyMap>& observer) {
    return LayerSweep(study, columns, trials, seed, control, observer).run();
}

AccuracyMap layerSensitivity(const Study& study, const LayerRequest& request, const Control& control,
                             const Observer<AccuracyMap>& observer) {
    LayersKind::validate(study, request);
    std::vector<MapColumn> columns;
    columns.reserve(request.levels.size());
    for (const double level : request.levels)
        columns.push_back({request.noise, level});
    return tensorMap(study, columns, request.trials, request.seed, control, observer);
}

} // namespace jostle
