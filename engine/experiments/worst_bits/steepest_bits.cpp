#include "experiments/worst_bits/steepest_bits.h"

#include "core/threads.h"
#include "experiments/common/loss_gradient.h"
#include "kernels/kernels.h"
#include "noise/number_format.h"
#include "ops/op.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

std::optional<BitCandidate> steepestBitOf(size_t tensor, const WordCodec& codec,
                                          std::span<const float> values, std::span<const float> gradient) {
    constexpr int signBit = 7;
    const float largestChange = -codec.decode(1U << signBit);
    std::optional<BitCandidate> steepest;
    float greatestGain = 0;
    for (size_t index = 0; index < gradient.size(); ++index) {
        if (std::abs(gradient[index]) * largestChange <= greatestGain)
            continue;
        const uint32_t word = codec.encode(values[index]);
        for (int bit = 0; bit <= signBit; ++bit) {
            const float after = codec.decode(word ^ 1U << bit);
            if (const float gain = gradient[index] * (after - values[index]); gain > greatestGain) {
                greatestGain = gain;
                steepest = {tensor, index, bit, after};
            }
        }
    }
    return steepest;
}

} // namespace

SteepestBits::SteepestBits(const Study& study, const std::vector<size_t>& tensors,
                           const std::vector<size_t>& samples, const std::vector<int>& classes,
                           const Control& control)
    : study_(study), tensors_(tensors), samples_(samples), classes_(classes), control_(control),
      options_{.weightGradients = true}, sessions_(static_cast<size_t>(study.threads)),
      gradients_(tensors.size()) {
    const Network& network = study.network();
    // Each part pays for writing a whole gradient, so even large models take a few samples at once.
    constexpr int64_t fewestInAPart = 8;
    if (keepsSamplesApart(network.graph()))
        options_.batch = std::max(network.streamBatch(), fewestInAPart);
    for (size_t index = 0; index < network.weights().size(); ++index)
        if (std::ranges::count(tensors, index) == 0)
            options_.fixedWeights.insert(index);
}

void SteepestBits::runPart(size_t worker, std::span<const size_t> samples, const WeightSet& weights) {
    control_.checkpoint();
    if (!sessions_[worker])
        sessions_[worker].emplace(study_.classifier, options_);
    Session& session = *sessions_[worker];
    session.setWeights(weights);
    std::vector<float> pixels(study_.classifier.input().count());
    std::vector<int> classes;
    for (size_t row = 0; row < session.batch(); ++row) {
        // Spare rows repeat the last sample, since only finite values keep their gradient at zero.
        if (row < samples.size()) {
            study_.samples.readPixels(samples[row], pixels);
            classes.push_back(classes_[samples[row]]);
        }
        session.setInput(row, pixels);
    }
    backPropagateLoss(study_, session, classes);
}

/// The parts don't depend on the threads and are summed in order, so the threads don't change the result.
void SteepestBits::sumGradients(const WeightSet& weights) {
    for (std::vector<float>& gradient : gradients_)
        gradient.clear();
    const auto partSize = static_cast<size_t>(options_.batch);
    for (std::span<const size_t> rest = samples_; !rest.empty();) {
        std::vector<std::span<const size_t>> parts;
        for (; !rest.empty() && parts.size() < sessions_.size(); rest = rest.subspan(parts.back().size()))
            parts.push_back(rest.first(std::min(partSize, rest.size())));
        forEachUnit(parts.size(), study_.threads,
                    [&](size_t part, size_t) { runPart(part, parts[part], weights); });
        forEachUnit(tensors_.size(), study_.threads, [&](size_t place, size_t) {
            std::vector<float>& total = gradients_[place];
            for (std::optional<Session>& session : std::span(sessions_).first(parts.size())) {
                const std::span<const float> own = session->executor().weightGradient(tensors_[place]);
                total.resize(own.size(), 0);
                kernels::addScaled(total, 1, own, total);
            }
        });
    }
}

std::vector<BitCandidate> SteepestBits::find(const WeightSet& weights) {
    sumGradients(weights);
    std::vector<BitCandidate> candidates;
    for (size_t place = 0; const size_t tensor : tensors_) {
        const WordCodec codec(NumberFormat::Int8, *study_.network().weights()[tensor]);
        if (const auto steepest = steepestBitOf(tensor, codec, weights[tensor]->values, gradients_[place++]))
            candidates.push_back(*steepest);
    }
    return candidates;
}

} // namespace jostle
