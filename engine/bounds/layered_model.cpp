#include "bounds/layered_model.h"

#include "core/error.h"

#include <algorithm>

namespace jostle {
namespace {

/// Each worker keeps 256 bytes for a neuron, and 512 more for an unstable one.
constexpr size_t mostNeurons = 400'000;

std::vector<uint32_t> sourcesOf(const AffineForm& form, size_t element) {
    std::vector<uint32_t> sources;
    std::ranges::transform(form.terms(element), std::back_inserter(sources), &AffineForm::Term::neuron);
    return sources;
}

/// The groups are in the order in which they first occur, which for a convolution goes place by place.
std::vector<std::vector<size_t>> elementsBySources(const AffineForm& form) {
    std::map<std::vector<uint32_t>, size_t> places;
    std::vector<std::vector<size_t>> groups;
    for (size_t element = 0; element < form.size(); ++element) {
        const auto [place, isNew] = places.try_emplace(sourcesOf(form, element), groups.size());
        if (isNew)
            groups.emplace_back();
        groups[place->second].push_back(element);
    }
    return groups;
}

} // namespace

LayeredModel::LayeredModel(size_t inputs)
    : layers_{{.function = Function::Input, .end = static_cast<uint32_t>(inputs)}}, layerOf_(inputs, 0),
      blockOf_(inputs, 0), biases_(inputs, 0), biasSizes_(inputs, 0) {}

std::vector<uint32_t> LayeredModel::addLayer(Function function, const AffineForm& inputs,
                                             const std::vector<std::vector<size_t>>& blocks) {
    if (neuronCount() + inputs.size() > mostNeurons)
        refuse("Bounds take models of up to {},000 neurons, and this one has more.", mostNeurons / 1000);
    Layer layer{.function = function,
                .first = static_cast<uint32_t>(neuronCount()),
                .firstBlock = static_cast<uint32_t>(blocks_.size()),
                .isSimple = inputs.isSimple()};
    std::vector<uint32_t> neurons(inputs.size());
    for (const std::vector<size_t>& elements : blocks) {
        Block block{static_cast<uint32_t>(neuronCount()), static_cast<uint32_t>(elements.size()),
                    sourcesOf(inputs, elements.front())};
        std::vector<float> weights;
        for (const size_t element : elements) {
            neurons[element] = static_cast<uint32_t>(neuronCount());
            layerOf_.push_back(static_cast<uint32_t>(layers_.size()));
            blockOf_.push_back(static_cast<uint32_t>(blocks_.size()));
            biases_.push_back(static_cast<float>(inputs.constant(element)));
            biasSizes_.push_back(static_cast<float>(inputs.constantSize(element)));
            std::ranges::transform(inputs.terms(element), std::back_inserter(weights),
                                   &AffineForm::Term::weight);
        }
        terms_ += weights.size();
        if (terms_ > AffineForm::mostTerms)
            refuseAsTooLargeForBounds();
        std::string bytes(reinterpret_cast<const char*>(weights.data()), sizeof(float) * weights.size());
        block.weights = weights_.try_emplace(std::move(bytes), std::move(weights)).first->second.data();
        const auto isInput = [this](uint32_t source) { return source < inputCount(); };
        layer.readsOnlyInput = layer.readsOnlyInput && std::ranges::all_of(block.sources, isInput);
        blocks_.push_back(std::move(block));
    }
    layer.end = static_cast<uint32_t>(neuronCount());
    layer.endBlock = static_cast<uint32_t>(blocks_.size());
    layers_.push_back(std::move(layer));
    return neurons;
}

AffineForm LayeredModel::apply(Function function, const AffineForm& inputs) {
    return AffineForm::ofNeurons(inputs.shape(), addLayer(function, inputs, elementsBySources(inputs)));
}

AffineForm LayeredModel::maximum(const AffineForm& inputs, const std::vector<uint32_t>& groupSizes,
                                 const Shape& shape) {
    // Each neuron is a block of its own, so that the members of a group stay side by side.
    std::vector<std::vector<size_t>> blocks;
    blocks.reserve(inputs.size());
    for (size_t element = 0; element < inputs.size(); ++element)
        blocks.push_back({element});
    const AffineForm members =
        AffineForm::ofNeurons(inputs.shape(), addLayer(Function::Maximum, inputs, blocks));
    Layer& layer = layers_.back();
    AffineForm maxima(shape);
    uint32_t end = 0;
    for (const uint32_t size : groupSizes) {
        for (uint32_t member = 0; member < size; ++member)
            maxima.add(members, end++, 1);
        maxima.endElement();
        layer.groupEnds.push_back(layer.first + end);
    }
    return maxima;
}

void LayeredModel::setLogits(const AffineForm& logits) {
    logits_ = addLayer(Function::Identity, logits, elementsBySources(logits));
}

} // namespace jostle
