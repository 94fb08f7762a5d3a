#include "experiments/common/perturber.h"

#include "attacks/norms/ball.h"
#include "core/threads.h"
#include "experiments/common/loss_gradient.h"
#include "io/text.h"
#include "kernels/kernels.h"

#include <algorithm>

namespace jostle {
namespace {

/// Moves `weights` by `step` along `gradient`, to at most `radius` from `loaded`.
TensorPtr climb(const Tensor& loaded, Tensor weights, std::span<const float> gradient, double step,
                double radius) {
    if (const auto factor = static_cast<float>(step / std::sqrt(kernels::sumOfSquares(gradient)));
        std::isfinite(factor))
        kernels::addScaled(weights.values, factor, gradient, weights.values);
    const Box anywhere(false);
    Ball{l2Norm(), loaded.values, static_cast<float>(radius), anywhere}.project(weights.values);
    return std::make_shared<const Tensor>(std::move(weights));
}

} // namespace

Perturber::Perturber(const Study& study, const NoiseChoice& choice, uint64_t seed, uint64_t trial,
                     int threads)
    : study_(study), choice_(choice), seed_(seed), trial_(trial), threads_(threads) {}

bool Perturber::isFor(const NoiseChoice& choice, uint64_t seed, uint64_t trial) const {
    return choice == choice_ && seed == seed_ && trial == trial_;
}

WeightSet Perturber::at(double level, const std::function<void(double)>& onStep) {
    const Network& network = study_.network();
    if (level == 0)
        return network.weights();
    const ThreadScope scope(threads_);
    if (choice_.model().draw == nullptr)
        return ascend(level, onStep);
    if (!draw_)
        draw_.emplace(network.graph(), network.weights(), choice_, seed_, trial_);
    return draw_->at(level);
}

void Perturber::chooseSamples() {
    if (study_.samples.size() == 0)
        refuse("The worst case climbs the loss on samples, so it needs some images or a table.");
    study_.requireClasses();
    const auto wanted = static_cast<size_t>(choice_.allSettings().at("samples"));
    Session clean(study_.classifier, {.threads = threads_});
    for (const size_t sample : study_.samples.spreadOrder()) {
        if (samples_.size() == wanted)
            break;
        try {
            const Image image = study_.samples.image(sample);
            if (const auto label = study_.samples.label(study_.headIndex, sample))
                samples_.emplace_back(sample, static_cast<int>(*label));
            else if (!study_.isLabelled())
                samples_.emplace_back(sample,
                                      study_.ownAnswer(sample, study_.headIndex,
                                                       clean.predict(image.pixels)[study_.headIndex]));
        } catch (const InputError&) {
            continue; // The experiments report it.
        }
    }
    session_.emplace(
        study_.classifier,
        PlanOptions{.batch = study_.network().streamBatch(), .threads = threads_, .weightGradients = true});
}

WeightSet Perturber::ascend(double level, const std::function<void(double)>& onStep) {
    if (!session_)
        chooseSamples();
    const Network& network = study_.network();
    const std::vector<size_t> chosen = choice_.select(network.graph());
    const auto steps = static_cast<int>(choice_.allSettings().at("steps"));
    WeightSet weights = network.weights();
    std::vector<float> pixels(study_.classifier.input().count());
    for (int step = 0; step < steps; ++step) {
        session_->setWeights(weights);
        Executor& executor = session_->executor();
        std::vector<std::vector<float>> gradients(weights.size());
        for (size_t first = 0; first < samples_.size(); first += session_->batch()) {
            onStep((step + static_cast<double>(first) / static_cast<double>(samples_.size())) / steps);
            const size_t rows = std::min(session_->batch(), samples_.size() - first);
            std::vector<int> classes(rows);
            for (size_t row = 0; row < rows; ++row) {
                study_.samples.readPixels(samples_[first + row].first, pixels);
                session_->setInput(row, pixels);
                classes[row] = samples_[first + row].second;
            }
            backPropagateLoss(study_, *session_, classes);
            for (const size_t index : chosen) {
                gradients[index].resize(executor.weightGradient(index).size(), 0);
                kernels::addScaled(gradients[index], 1, executor.weightGradient(index), gradients[index]);
            }
        }
        for (const size_t index : chosen) {
            const Tensor& loaded = *network.weights()[index];
            const double radius = level * std::sqrt(kernels::sumOfSquares(loaded.values));
            if (!gradients[index].empty())
                weights[index] =
                    climb(loaded, *weights[index], gradients[index], 2.5 * radius / steps, radius);
        }
    }
    return weights;
}

Warning overflowWarning(size_t predictions) {
    return {"non-finite-output", fmt::format("The model overflowed in {}, each counted as wrong.",
                                             counted(predictions, "prediction"))};
}

} // namespace jostle
