#pragma once

#include "core/precision.h"
#include "runtime/program.h"

#include <map>

namespace jostle {

/// Collects the steps that ops emit, and plays their gradient rules in reverse to make the backward pass.
/// A step whose output is constant runs when weights are bound, not in each pass.
class Builder {
public:
    Builder(Precision precision, bool allowsWinograd)
        : precision_(precision), allowsWinograd_(allowsWinograd) {}

    Precision precision() const { return precision_; }
    bool allowsWinograd() const { return allowsWinograd_; }

    Value input(const Shape& shape, const Shape& strides, bool needsGradient);
    /// Declares a further row-major input. Asking for the same name again gives the same value.
    Value feed(const std::string& name, const Shape& shape);
    /// Keeps a value for the caller.
    void tap(const std::string& name, const Value& value) { program_.taps[name] = value; }
    /// Declares the next weight. Call it once for each of the graph's weights, in their order.
    Value weight(const Shape& shape, bool needsGradient);
    Value literal(Tensor tensor);
    Value scalar(float value) { return literal({{}, {value}}); }

    /// A new value that steps will compute from `inputs`.
    Value derive(const Shape& shape, const Shape& strides, const std::vector<Value>& inputs);

    /// Memory in a layout private to its steps, such as packed weights or a mask.
    BufferId deriveBytes(size_t bytes, const std::vector<Value>& inputs);

    void emit(Step step);

    bool isConstant(const Value& value) const { return program_.buffers[value.buffer].constant; }
    bool needsGradient(const Value& value) const { return program_.buffers[value.buffer].needsGradient; }

    /// `rule` gets the gradient of `output`, laid out like it, and calls `addGradient` for the inputs.
    void onBackward(const Value& output, std::function<void(const Value& gradient)> rule);
    void addGradient(const Value& value, const Value& gradient);

    /// Hands over the gradient that has been summed for `value` so far. This serves a step that can add to it
    /// at no cost, and then gives the total back with `addGradient`.
    std::optional<Value> takeGradient(const Value& value);

    /// Keeps row-major copies of a value that has just been computed, and of its gradient.
    void watch(const Value& value);

    /// `outputs` must be row-major.
    Program finish(const std::vector<Value>& outputs);

private:
    struct Rule {
        Value output;
        std::function<void(const Value&)> apply;
    };

    Value add(Buffer buffer, const Shape& shape, const Shape& strides);
    void emitBackwardPass();

    Precision precision_;
    bool allowsWinograd_;
    Program program_;
    std::vector<Value> weights_;
    std::vector<Rule> rules_;
    std::map<BufferId, BufferId> gradients_;
    bool inBackwardPass_ = false;
};

} // namespace jostle
