#include "model/classifier.h"

#include "kernels/kernels.h"

#include <algorithm>
#include <utility>

namespace jostle {
namespace {

/// A run has about this many values, and a whole number of pixels.
constexpr size_t usualRunLength = 3 * 256;

void swapRedAndBlue(std::span<float> pixels) {
    for (size_t i = 0; i < pixels.size(); i += 3)
        std::swap(pixels[i], pixels[i + 2]);
}

} // namespace

Session::Session(const Classifier& classifier, const PlanOptions& options)
    : Session(classifier, classifier.network->compiled(options), options) {}

Session::Session(const Classifier& classifier, const Network::Compiled& compiled, const PlanOptions& options)
    : network_(classifier.network), options_(options), executor_(compiled.plan, compiled.binding),
      loaded_(compiled.binding), batch_(static_cast<size_t>(options.batch)), heads_(classifier.heads.size()),
      blueFirst_(classifier.preprocessing.blueFirst && classifier.input().channels == 3) {
    const Preprocessing& preprocessing = classifier.preprocessing;
    const auto channels = static_cast<size_t>(classifier.input().channels);
    const size_t runLength = std::max<size_t>(usualRunLength / channels, 1) * channels;
    for (size_t i = 0; i < runLength; ++i) {
        const size_t channel = i % channels;
        scale_.push_back(1 / preprocessing.deviation[channel]);
        shift_.push_back(-preprocessing.mean[channel] / preprocessing.deviation[channel]);
    }
}

void Session::setWeights(const WeightSet& weights, bool catchOverflow) {
    if (options_.catchesOverflow != catchOverflow) {
        options_.catchesOverflow = catchOverflow;
        const Network::Compiled compiled = network_->compiled(options_);
        executor_ = Executor(compiled.plan, compiled.binding);
        loaded_ = compiled.binding;
    }
    if (weights == loaded_->weights)
        executor_.bind(loaded_);
    else if (weights != executor_.binding()->weights)
        executor_.bind(executor_.plan().bind(weights, executor_.binding().get()));
}

void Session::setInput(size_t row, std::span<const float> pixels) {
    const std::span<float> input = executor_.input().subspan(row * pixels.size(), pixels.size());
    const size_t runLength = scale_.size();
    for (size_t at = 0; at < pixels.size(); at += runLength)
        kernels::multiplyAdd(&pixels[at], scale_.data(), shift_.data(), &input[at],
                             std::min(runLength, pixels.size() - at));
    if (blueFirst_)
        swapRedAndBlue(input);
}

std::span<const float> Session::logits(size_t head, size_t row) const {
    const std::span<const float> all = executor_.output(head);
    return all.subspan(row * (all.size() / batch_), all.size() / batch_);
}

Prediction Session::predict(std::span<const float> pixels) {
    setInput(0, pixels);
    forward();
    return prediction();
}

Prediction Session::prediction(size_t row) const {
    Prediction all;
    for (size_t head = 0; head < heads_; ++head)
        all.emplace_back(logits(head, row).begin(), logits(head, row).end());
    return all;
}

void Session::backward(const Prediction& logitGradients, std::span<float> pixelGradient) {
    for (size_t head = 0; head < heads_; ++head) {
        std::ranges::fill(executor_.outputGradient(head), 0.0F);
        std::ranges::copy(logitGradients[head], executor_.outputGradient(head).begin());
    }
    executor_.backward();
    readGradient(0, pixelGradient);
}

void Session::backward(size_t head, std::span<const float> logitGradient, std::span<float> pixelGradient) {
    for (size_t each = 0; each < heads_; ++each)
        std::ranges::fill(executor_.outputGradient(each), 0.0F);
    std::ranges::copy(logitGradient, executor_.outputGradient(head).begin());
    executor_.backward();
    readGradient(0, pixelGradient);
}

void Session::readGradient(size_t row, std::span<float> pixelGradient) const {
    std::span<const float> gradient =
        executor_.inputGradient().subspan(row * pixelGradient.size(), pixelGradient.size());
    if (blueFirst_) {
        std::ranges::copy(gradient, pixelGradient.begin());
        swapRedAndBlue(pixelGradient);
        gradient = pixelGradient;
    }
    const size_t runLength = scale_.size();
    for (size_t at = 0; at < gradient.size(); at += runLength)
        kernels::binary(kernels::Binary::Multiply, {&gradient[at], 1}, {scale_.data(), 1}, &pixelGradient[at],
                        std::min(runLength, gradient.size() - at));
}

} // namespace jostle
