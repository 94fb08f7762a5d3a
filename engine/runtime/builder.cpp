#include "runtime/builder.h"

#include "runtime/array_steps.h"

#include <algorithm>
#include <ranges>

namespace jostle {

Value Builder::add(Buffer buffer, const Shape& shape, const Shape& strides) {
    buffer.bytes = static_cast<size_t>(elementCount(shape)) * sizeof(float);
    program_.buffers.push_back(std::move(buffer));
    return {program_.buffers.size() - 1, shape, strides};
}

Value Builder::input(const Shape& shape, const Shape& strides, bool needsGradient) {
    program_.input = add({.needsGradient = needsGradient}, shape, strides);
    return program_.input;
}

Value Builder::feed(const std::string& name, const Shape& shape) {
    if (!program_.feeds.contains(name))
        program_.feeds[name] = add({}, shape, rowMajorStrides(shape));
    return program_.feeds[name];
}

Value Builder::weight(const Shape& shape, bool needsGradient) {
    const size_t index = weights_.size();
    return weights_.emplace_back(
        add({.constant = true, .needsGradient = needsGradient, .sources = {index}, .weight = index}, shape,
            rowMajorStrides(shape)));
}

Value Builder::literal(Tensor tensor) {
    const auto shared = std::make_shared<const Tensor>(std::move(tensor));
    return add({.constant = true, .literal = shared}, shared->shape, rowMajorStrides(shared->shape));
}

BufferId Builder::deriveBytes(size_t bytes, const std::vector<Value>& inputs) {
    Buffer buffer{.bytes = bytes, .constant = true};
    for (const Value& input : inputs) {
        const Buffer& source = program_.buffers[input.buffer];
        buffer.constant = buffer.constant && source.constant;
        buffer.needsGradient = buffer.needsGradient || (source.needsGradient && !inBackwardPass_);
        buffer.sources.insert(buffer.sources.end(), source.sources.begin(), source.sources.end());
    }
    if (!buffer.constant)
        buffer.sources.clear();
    std::ranges::sort(buffer.sources);
    buffer.sources.erase(std::ranges::unique(buffer.sources).begin(), buffer.sources.end());
    program_.buffers.push_back(std::move(buffer));
    return program_.buffers.size() - 1;
}

Value Builder::derive(const Shape& shape, const Shape& strides, const std::vector<Value>& inputs) {
    return {deriveBytes(static_cast<size_t>(elementCount(shape)) * sizeof(float), inputs), shape, strides};
}

void Builder::emit(Step step) {
    if (program_.buffers[step.writes.front()].constant)
        program_.bindSteps.push_back(std::move(step));
    else if (inBackwardPass_)
        program_.backwardSteps.push_back(std::move(step));
    else
        program_.forwardSteps.push_back(std::move(step));
}

void Builder::onBackward(const Value& output, std::function<void(const Value&)> rule) {
    if (needsGradient(output) && !inBackwardPass_)
        rules_.push_back({output, std::move(rule)});
}

std::optional<Value> Builder::takeGradient(const Value& value) {
    const auto entry = gradients_.extract(value.buffer);
    if (entry.empty())
        return std::nullopt;
    return Value{entry.mapped(), value.shape, value.strides};
}

void Builder::addGradient(const Value& value, const Value& gradient) {
    if (!needsGradient(value))
        return;
    Value total = steps::relayout(*this, gradient, value.strides);
    if (const auto earlier = takeGradient(value))
        total = steps::binary(*this, kernels::Binary::Add, total, *earlier);
    gradients_[value.buffer] = total.buffer;
}

void Builder::watch(const Value& value) {
    program_.watched = steps::relayout(*this, value, rowMajorStrides(value.shape));
    onBackward(value, [this, value](const Value& gradient) {
        program_.watchedGradient = steps::relayout(*this, gradient, rowMajorStrides(value.shape));
        addGradient(value, gradient);
    });
}

void Builder::emitBackwardPass() {
    inBackwardPass_ = true;
    for (const Value& output : program_.outputs) {
        program_.outputGradients.push_back(add({}, output.shape, output.strides));
        addGradient(output, program_.outputGradients.back());
    }
    for (const Rule& rule : std::views::reverse(rules_))
        if (const auto gradient = takeGradient(rule.output))
            rule.apply(*gradient);
    program_.inputGradient = takeGradient(program_.input);
    for (const Value& weight : weights_)
        program_.weightGradients.push_back(takeGradient(weight));
}

Program Builder::finish(const std::vector<Value>& outputs) {
    program_.outputs = outputs;
    if (std::ranges::any_of(program_.buffers, &Buffer::needsGradient))
        emitBackwardPass();
    return std::move(program_);
}

} // namespace jostle
