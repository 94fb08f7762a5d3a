#include "training/learner.h"

#include "kernels/kernels.h"
#include "kernels/training_kernels.h"
#include "training/stated_terms.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace jostle {

Learner::Learner(const TrainingContext& context, const Network::Compiled& training,
                 const std::optional<Network::Compiled>& attacker,
                 const std::optional<Network::Compiled>& intervals, const PlanOptions& options)
    : context_(context), session_(context.classifier, training, options),
      points_(session_.batch() * context.classifier.input().count()), losses_(context.tasks.size()) {
    if (attacker) {
        attacker_.emplace(context.classifier, *attacker, options);
        slope_.resize(context.classifier.input().count());
    }
    if (intervals)
        intervals_.emplace(context, *intervals, options);
    for (const Node& node : context.classifier.network->graph().nodes)
        if (node.op == "Dropout" && options.trainingNodes.contains(node.output))
            dropouts_.push_back(&node);
}

std::span<float> Learner::row(std::vector<float>& matrix, size_t index) const {
    const size_t count = context_.classifier.input().count();
    return std::span(matrix).subspan(index * count, count);
}

void Learner::forwardAndBack(Session& session, std::span<const size_t> samples, const StepContext& step) {
    // Spare rows repeat the first sample. Their loss gradient is zero, but only finite values keep it zero on
    // the way back.
    for (size_t index = 0; index < session.batch(); ++index)
        session.setInput(index, row(points_, index < samples.size() ? index : 0));
    session.forward();
    for (size_t head = 0; head < context_.tasks.size(); ++head) {
        const HeadTask& task = context_.tasks[head];
        const std::span<float> gradient = session.executor().outputGradient(head);
        std::ranges::fill(gradient, 0.0F);
        losses_[head] = {};
        for (size_t index = 0; index < samples.size() && task.weight > 0; ++index) {
            const float label = step.examples.label(head, samples[index]);
            if (std::isnan(label))
                continue;
            const std::span<float> own = gradient.subspan(index * task.head.width, task.head.width);
            losses_[head] += {task.lossOf(session.logits(head, index), label, own, step.scales[head]), 1};
            // The attacker climbs the plain loss, since a smoothed one also rises as the model grows surer.
            if (&session == &session_)
                smoothLabel(context_.classifier.network->file().training, task, label, step.scales[head],
                            own);
        }
    }
    session.executor().backward();
}

void Learner::attack(std::span<const size_t> samples, const StepContext& step) {
    using kernels::Binary;
    const bool bounded = context_.classifier.preprocessing.bounded;
    const float low = bounded ? 0 : -FLT_MAX;
    const float high = bounded ? 1 : FLT_MAX;
    const size_t steps = context_.recipe.attackSteps;
    const auto keepInBounds = [&](std::span<float> point) {
        if (step.examples.lows.empty())
            return;
        kernels::binary(Binary::Maximum, {point.data(), 1}, {step.examples.lows.data(), 1}, point.data(),
                        point.size());
        kernels::binary(Binary::Minimum, {point.data(), 1}, {step.examples.highs.data(), 1}, point.data(),
                        point.size());
    };
    originals_ = points_;
    for (size_t index = 0; index < samples.size(); ++index) {
        const std::span<float> point = row(points_, index);
        step.key.with("start").with(samples[index]).fillSymmetric(slope_);
        kernels::addScaled(point, step.eps, slope_, point);
        kernels::clamp(point, low, high);
        keepInBounds(point);
    }
    for (size_t done = 0; done < steps; ++done) {
        forwardAndBack(*attacker_, samples, step);
        for (size_t index = 0; index < samples.size(); ++index) {
            attacker_->readGradient(index, slope_);
            kernels::stepBySign(row(points_, index), slope_, 2.5F * step.eps / static_cast<float>(steps),
                                row(originals_, index), step.eps, low, high);
            keepInBounds(row(points_, index));
        }
    }
}

void Learner::drawDropout(std::span<const size_t> samples, const RandomKey& key) {
    for (const Node* node : dropouts_) {
        const float ratio = node->real("ratio");
        const RandomKey own = key.with(node->output);
        const std::span<float> mask = session_.executor().feed(node->output);
        const size_t width = mask.size() / session_.batch();
        for (size_t index = 0; index < samples.size(); ++index)
            own.with(samples[index]).fillSymmetric(mask.subspan(index * width, width));
        for (float& value : mask.first(samples.size() * width))
            value = value < 2 * ratio - 1 ? 0 : 1 / (1 - ratio);
    }
}

void Learner::addGradient(size_t weight, std::span<float> total) {
    const auto add = [total](std::span<const float> own, double factor) {
        kernels::addScaled(total.first(own.size()), static_cast<float>(factor), own, total.first(own.size()));
    };
    const double share = intervals_ ? context_.certified.share : 0;
    add(session_.executor().weightGradient(weight), 1 - share);
    if (intervals_)
        add(intervals_->executor().weightGradient(weight), share);
}

void Learner::run(std::span<const size_t> samples, const StepContext& step) {
    const kernels::FlushDenormals flush;
    for (size_t index = 0; index < samples.size(); ++index) {
        step.examples.store->readPixels(samples[index], row(points_, index));
        if (context_.augmentation.isOn())
            context_.augmentation.apply(row(points_, index), context_.classifier.input(),
                                        step.key.with("augmentation").with(samples[index]));
    }
    const std::vector<LossSum> bounded =
        intervals_ ? intervals_->run(samples, points_, step) : std::vector<LossSum>();
    if (step.eps > 0)
        attack(samples, step);
    drawDropout(samples, step.key);
    if (!context_.parameters.norms().empty())
        session_.executor().feed(filledShare)[0] =
            static_cast<float>(samples.size()) / static_cast<float>(session_.batch());
    forwardAndBack(session_, samples, step);
    for (size_t head = 0; head < bounded.size(); ++head)
        losses_[head].loss = std::lerp(losses_[head].loss, bounded[head].loss, context_.certified.share);
}

} // namespace jostle
