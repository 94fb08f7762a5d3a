#include "training/trainer.h"

#include "core/memory.h"
#include "core/threads.h"
#include "kernels/kernels.h"
#include "kernels/training_kernels.h"
#include "ops/op.h"
#include "training/interval_graph.h"
#include "training/stated_terms.h"

#include <algorithm>
#include <numbers>

namespace jostle {
namespace {

size_t dividedUp(size_t count, size_t by) {
    return (count + by - 1) / by;
}

size_t partOf(const TrainingContext& context, size_t batch) {
    const Network& network = *context.classifier.network;
    if (!context.parameters.norms().empty())
        return batch;
    // Each part pays for writing a whole gradient, so even large models take a few samples at once.
    const auto largest = static_cast<size_t>(
        keepsSamplesApart(network.graph()) ? std::max<int64_t>(network.streamBatch(), 4) : 1);
    return dividedUp(batch, dividedUp(batch, largest));
}

/// An ordinary model's intervals are far too wide to learn from, so ε grows over the first two fifths of the
/// run, slowly at first. `time` is in epochs.
double certifiedEpsAt(const TrainingContext& context, double time) {
    const double ramp = std::min(time / (0.4 * static_cast<double>(context.totalEpochs)), 1.0);
    return context.certified.eps * ramp * ramp;
}

void checkBatchNorm(const TrainingContext& context, size_t batch) {
    const auto& norms = context.parameters.norms();
    if (batch == 1 && std::ranges::any_of(norms, &Parameters::Norm::oneValueEach))
        refuse("Batch norm after a dense layer needs two or more samples in a batch. Use a larger batch, or "
               "freeze role:statistic.");
    double bytes = 0;
    for (const auto& [name, value] : inferShapes(context.classifier.network->graph(), 1))
        bytes += value.varies ? static_cast<double>(elementCount(value.shape) * sizeof(float) * batch) : 0;
    if (!norms.empty() && bytes > physicalMemory())
        refuse("Batch norm needs a whole batch in memory, and {} samples would take up to {:.0f} GB. Use a "
               "smaller batch, or "
               "freeze role:statistic.",
               batch, bytes / 1e9);
}

} // namespace

Trainer::Trainer(const TrainingContext& context, size_t mostSamples, int threads)
    : context_(context), threads_(threads), values_(context.parameters.size()),
      gradient_(context.parameters.learnedSize()) {
    const Network& network = *context.classifier.network;
    const size_t batch =
        context.recipe.batch == 0 ? mostSamples : std::min(context.recipe.batch, mostSamples);
    checkBatchNorm(context, batch);
    part_ = partOf(context, batch);
    const PlanOptions options = context.parameters.planOptions(
        static_cast<int64_t>(part_), context.parameters.norms().empty() ? 1 : threads);
    std::vector<float*> places = context.parameters.placesIn(values_);
    if (context.weightNoise.isOn())
        noisy_.emplace(context).takePlaces(places);
    const auto bind = [&](const PlanOptions& wanted) {
        const auto plan = compile(network.graph(), wanted);
        return Network::Compiled{plan, bindings_.emplace_back(plan, network.weights(), places).binding()};
    };
    const Network::Compiled training = bind(options);
    std::optional<Network::Compiled> attacker;
    if (context.recipe.attackEps > 0 || context.certified.isOn())
        attacker = bind({.batch = options.batch, .inputGradient = true, .threads = options.threads});
    std::optional<Network::Compiled> intervals;
    if (context.certified.isOn()) {
        const IntervalGraph carrier = intervalGraphOf(network.graph(), network.weights());
        // The bounds are those of the model as it will be used, so its batch norms use their running
        // statistics.
        PlanOptions wanted = options;
        wanted.trainingNodes.clear();
        wanted.fixedWeights.insert(places.size());
        places.push_back(nullptr);
        const auto plan = compile(carrier.graph, wanted);
        intervals = Network::Compiled{plan, bindings_.emplace_back(plan, carrier.weights, places).binding()};
    }
    while (learners_.size() < std::min(dividedUp(batch, part_), static_cast<size_t>(threads)))
        learners_.push_back(std::make_unique<Learner>(context, training, attacker, intervals, options));
}

void Trainer::sumGradients(std::span<const size_t> batch, const StepContext& step,
                           std::vector<LossSum>& losses, const Lesson& lesson, const Control& control) {
    for (LiveBinding& binding : bindings_)
        binding.refresh();
    std::ranges::fill(gradient_, 0.0F);
    while (!batch.empty()) {
        control.checkpoint();
        const std::span<const size_t> wave = batch.first(std::min(batch.size(), part_ * learners_.size()));
        const size_t parts = dividedUp(wave.size(), part_);
        const auto run = [&](size_t index) {
            learners_[index]->run(wave.subspan(index * part_, std::min(part_, wave.size() - index * part_)),
                                  step);
        };
        if (parts == 1)
            run(0);
        else
            forEachOnTeam(parts, run);
        for (const auto& learner : std::span(learners_).first(parts)) {
            for (const Parameters::Slot& slot : context_.parameters.learned())
                learner->addGradient(slot.weight, std::span(gradient_).subspan(slot.offset, slot.count));
            for (size_t head = 0; head < losses.size(); ++head)
                losses[head] += learner->losses()[head];
        }
        batch = batch.subspan(wave.size());
        if (lesson.onStep)
            lesson.onStep(wave.size());
    }
}

void Trainer::perturbWeights(std::span<const size_t> batch, const StepContext& step, const RandomKey& key,
                             const Control& control) {
    noisy_->draw(values_, key);
    if (!noisy_->followsGradient())
        return;
    // This pass only finds the direction, so neither its loss nor its samples are counted.
    std::vector<LossSum> uncounted(context_.tasks.size());
    sumGradients(batch, step, uncounted, {step.examples}, control);
    noisy_->climb(gradient_);
}

void Trainer::updateStatistics(size_t samples) {
    for (const Parameters::Norm& norm : context_.parameters.norms()) {
        // The last batch of an epoch may leave one value, which has no variance.
        if (samples == 1 && norm.oneValueEach)
            continue;
        const float* measured = learners_.front()->executor().tap(norm.node).data();
        for (const Parameters::Slot& slot : {norm.mean, norm.variance})
            for (float& value : std::span(values_).subspan(slot.offset, slot.count))
                value = norm.momentum * value + (1 - norm.momentum) * *measured++;
    }
}

void Trainer::addPenalties() {
    const Network& network = *context_.classifier.network;
    const auto& stated = network.file().training.tensors;
    for (const Parameters::Slot& slot : context_.parameters.learned()) {
        const auto terms = stated.find(network.graph().weights[slot.weight].name);
        if (terms != stated.end())
            addPenaltyGradient(terms->second, std::span(values_).subspan(slot.offset, slot.count),
                               std::span(gradient_).subspan(slot.offset, slot.count));
    }
}

void Trainer::descend(Moments& moments, double rate, double proximal, std::span<const float> start) {
    const Recipe& recipe = context_.recipe;
    const std::span<float> learned = std::span(values_).first(gradient_.size());
    if (recipe.weightDecay > 0)
        kernels::addScaled(gradient_, static_cast<float>(recipe.weightDecay), learned, gradient_);
    if (proximal > 0)
        for (size_t i = 0; i < learned.size(); ++i)
            gradient_[i] += static_cast<float>(proximal) * (learned[i] - start[i]);
    ++moments.steps;
    moments.first.resize(recipe.adam || recipe.momentum > 0 ? learned.size() : 0);
    moments.second.resize(recipe.adam ? learned.size() : 0);
    if (recipe.adam)
        kernels::adamStep(learned, gradient_, moments.first, moments.second, rate,
                          static_cast<int>(std::min<size_t>(moments.steps, INT32_MAX)));
    else if (recipe.momentum > 0)
        kernels::momentumStep(learned, gradient_, moments.first, static_cast<float>(recipe.momentum),
                              static_cast<float>(rate));
    else
        kernels::addScaled(learned, static_cast<float>(-rate), gradient_, learned);
}

std::vector<LossSum> Trainer::train(std::span<float> values, Moments& moments, const Lesson& lesson,
                                    const Control& control) {
    const ThreadScope scope(threads_);
    const kernels::FlushDenormals flush;
    const Recipe& recipe = context_.recipe;
    const size_t count = lesson.samples.size();
    const size_t size = recipe.batch == 0 ? count : recipe.batch;
    std::ranges::copy(values, values_.begin());
    std::vector<LossSum> losses(context_.tasks.size());
    std::vector<double> scales(losses.size());
    for (size_t epoch = lesson.firstEpoch; epoch < lesson.firstEpoch + lesson.epochs; ++epoch) {
        const RandomKey key = RandomKey(context_.seed).with("training").with(lesson.client).with(epoch);
        std::vector<size_t> order = key.with("order").permutation(count);
        for (size_t& sample : order)
            sample = lesson.samples[sample];
        for (size_t first = 0; first < count; first += size) {
            const std::span<const size_t> batch =
                std::span(order).subspan(first, std::min(size, count - first));
            for (size_t head = 0; head < scales.size(); ++head) {
                const auto labelled = std::ranges::count_if(
                    batch, [&](size_t sample) { return !std::isnan(lesson.examples.label(head, sample)); });
                scales[head] =
                    context_.tasks[head].weight / static_cast<double>(std::max<ptrdiff_t>(labelled, 1));
            }
            const double time =
                static_cast<double>(epoch) + static_cast<double>(first) / static_cast<double>(count);
            // Fresh weights that meet the full attack at once tend to settle on one class.
            const double attackEps = recipe.attackEps * (recipe.reinitialize ? std::min(time, 1.0) : 1);
            const double certifiedEps = certifiedEpsAt(context_, time);
            const double eps = recipe.attackEps > 0 ? attackEps : certifiedEps;
            const double fall =
                (1 + std::cos(std::numbers::pi * time / static_cast<double>(context_.totalEpochs))) / 2;
            const StepContext step{lesson.examples, scales, key, static_cast<float>(eps),
                                   static_cast<float>(certifiedEps)};
            if (noisy_)
                perturbWeights(batch, step, key.with("weight noise").with(first), control);
            sumGradients(batch, step, losses, lesson, control);
            if (!std::ranges::all_of(losses, [](const LossSum& sum) { return std::isfinite(sum.loss); }))
                throw Diverged("the loss is not finite");
            updateStatistics(batch.size());
            addPenalties();
            descend(moments, recipe.rate * (recipe.cosine ? fall : 1), lesson.proximal, values);
        }
        // ReLU and pooling can hide a NaN from the loss.
        if (!std::isfinite(kernels::sumOfSquares(values_)))
            throw Diverged("the weights are not finite");
    }
    std::ranges::copy(values_, values.begin());
    return losses;
}

} // namespace jostle
