#include "bounds/prover.h"

#include <algorithm>

namespace jostle {
namespace {

constexpr Ascent slopeAscent{.steps = 20, .slopeRate = 0.5F, .decay = 0.88F};

} // namespace

std::vector<Difference> marginsOf(const LayeredModel& model, const Head& head, int label) {
    const std::vector<uint32_t>& logits = model.logits();
    std::vector<Difference> margins;
    if (head.labelSets && label == LabelSets::anyOther)
        return margins;
    for (size_t place = 0; place < logits.size(); ++place) {
        if (head.labelSets || logits.size() == 1) {
            const bool isOn = head.labelSets ? head.labelSets->has(label, place) : label == 1;
            margins.push_back(isOn ? Difference{.plus = logits[place]} : Difference{.minus = logits[place]});
        } else if (place != static_cast<size_t>(label)) {
            margins.push_back({logits.at(static_cast<size_t>(label)), logits[place]});
        }
    }
    return margins;
}

Prover::Prover(const LayeredModel& model, const Control& control)
    : model_(model), control_(control), relaxation_(model), pass_(model, relaxation_) {}

LaneBounds Prover::boundLanes(std::span<const Difference> differences, bool tunes, double enough) {
    control_.checkpoint();
    pass_.aim(differences);
    if (!tunes)
        return pass_.plainBounds();
    pass_.resetTunables();
    return pass_.ascend(slopeAscent, enough);
}

void Prover::tighten(const LayeredModel::Layer& layer, bool tunes) {
    constexpr size_t neuronsInPass = kernels::boundLanes / 2;
    const std::vector<uint32_t> loose = relaxation_.looseNeurons(layer);
    std::vector<Difference> sides;
    for (size_t begin = 0; begin < loose.size(); begin += neuronsInPass) {
        const auto neurons = std::span(loose).subspan(begin, std::min(neuronsInPass, loose.size() - begin));
        sides.clear();
        for (const uint32_t neuron : neurons)
            sides.insert(sides.end(), {{.plus = neuron}, {.minus = neuron}});
        pass_.plan(neurons);
        const LaneBounds bounds = boundLanes(sides, tunes, INFINITY);
        for (size_t place = 0; place < neurons.size(); ++place)
            relaxation_.tighten(neurons[place], bounds[2 * place], -bounds[2 * place + 1]);
    }
}

std::vector<double> Prover::bound(const Region& region, std::span<const Difference> margins,
                                  BoundMethod method, double enough) {
    const bool isIbp = method == BoundMethod::Ibp;
    const bool tunes = method == BoundMethod::Alpha;
    const std::vector<LayeredModel::Layer>& layers = model_.layers();
    relaxation_.start(region);
    for (const LayeredModel::Layer& layer : std::span(layers).subspan(1)) {
        relaxation_.boundByIntervals(layer);
        if (&layer == &layers.back())
            break;
        // A box would waste most of a ball in L2, so even IBP takes the first layer's bounds from the ball.
        if (!isIbp || layer.readsOnlyInput)
            tighten(layer, false);
        // Only the neurons that CROWN leaves loose are worth the tuning.
        if (tunes && !relaxation_.unstable().empty())
            tighten(layer, true);
        relaxation_.drawLines(layer, isIbp ? Relaxation::Lines::Flat : Relaxation::Lines::Sloped);
    }

    pass_.plan(model_.logits());
    std::vector<double> bounds;
    while (bounds.size() < margins.size()) {
        const size_t count = std::min(kernels::boundLanes, margins.size() - bounds.size());
        const LaneBounds lanes = boundLanes(margins.subspan(bounds.size(), count), tunes, enough);
        bounds.insert(bounds.end(), lanes.begin(), lanes.begin() + static_cast<std::ptrdiff_t>(count));
    }
    return bounds;
}

} // namespace jostle
