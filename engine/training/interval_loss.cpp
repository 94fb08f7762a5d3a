#include "training/interval_loss.h"

#include "training/learner.h"

#include <algorithm>
#include <cmath>

namespace jostle {

IntervalLoss::IntervalLoss(const TrainingContext& context, const Network::Compiled& compiled,
                           const PlanOptions& options)
    : context_(context), session_(context.classifier, compiled, options),
      corner_(context.classifier.input().count()) {}

void IntervalLoss::setBoxes(size_t count, std::span<const float> points, const StepContext& step) {
    const bool bounded = context_.classifier.preprocessing.bounded;
    const Examples& examples = step.examples;
    for (size_t corner = 0; corner < 2 * session_.batch(); ++corner) {
        // Spare rows repeat the first sample, so that they stay finite.
        const size_t sample = corner / 2 < count ? corner / 2 : 0;
        const float reach = corner % 2 == 0 ? -step.certifiedEps : step.certifiedEps;
        for (size_t i = 0; i < corner_.size(); ++i) {
            float value = points[sample * corner_.size() + i] + reach;
            if (!examples.lows.empty())
                value = std::clamp(value, examples.lows[i], examples.highs[i]);
            else if (bounded)
                value = std::clamp(value, 0.0F, 1.0F);
            corner_[i] = value;
        }
        session_.setInput(corner, corner_);
    }
}

/// Each wrong logit rises as far above the true one as the intervals allow.
double IntervalLoss::scoreSample(size_t head, size_t row, int label, double scale) {
    const HeadTask& task = context_.tasks[head];
    Executor& executor = session_.executor();
    const size_t width = task.head.width;
    const size_t radiusCount = executor.output(2 * head + 1).size() / session_.batch();
    const auto centres = executor.output(2 * head).subspan(row * width, width);
    const auto radii = executor.output(2 * head + 1).subspan(row * radiusCount, radiusCount);
    const auto ofCentres = executor.outputGradient(2 * head).subspan(row * width, width);
    const auto ofRadii = executor.outputGradient(2 * head + 1).subspan(row * radiusCount, radiusCount);

    // A lone sigmoid's one logit is the true one for the class 1.
    const auto isTrue = [&](size_t logit) {
        return width == 1 ? label == 1 : logit == static_cast<size_t>(label);
    };
    const size_t first = radiusCount > width ? static_cast<size_t>(label) * width : 0;
    std::vector<float> worst(width);
    for (size_t logit = 0; logit < width; ++logit)
        worst[logit] = centres[logit] + (isTrue(logit) ? -1.0F : 1.0F) * radii[first + logit];
    const double loss = task.lossOf(worst, static_cast<float>(label), ofCentres, scale);
    for (size_t logit = 0; logit < width; ++logit)
        ofRadii[first + logit] = isTrue(logit) ? -ofCentres[logit] : ofCentres[logit];
    return loss;
}

std::vector<LossSum> IntervalLoss::run(std::span<const size_t> samples, std::span<const float> points,
                                       const StepContext& step) {
    setBoxes(samples.size(), points, step);
    session_.forward();
    std::vector<LossSum> losses(context_.tasks.size());
    for (size_t head = 0; head < losses.size(); ++head) {
        std::ranges::fill(session_.executor().outputGradient(2 * head), 0.0F);
        std::ranges::fill(session_.executor().outputGradient(2 * head + 1), 0.0F);
        for (size_t row = 0; row < samples.size() && context_.tasks[head].weight > 0; ++row)
            if (const float label = step.examples.label(head, samples[row]); !std::isnan(label))
                losses[head] += {scoreSample(head, row, static_cast<int>(label), step.scales[head]), 1};
    }
    session_.executor().backward();
    return losses;
}

} // namespace jostle
