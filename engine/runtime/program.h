#pragma once

#include "runtime/value.h"

#include <cstddef>
#include <functional>
#include <map>
#include <optional>

namespace jostle {

/// Where each buffer lives while a step runs.
struct Frame {
    std::byte* const* buffers;

    std::byte* bytes(BufferId buffer) const { return buffers[buffer]; }
    float* operator[](const Value& value) const {
        return reinterpret_cast<float*>(buffers[value.buffer]) + value.offset;
    }
};

/// Every executor works on its own copy of a kernel, so a kernel may keep state between calls.
using Kernel = std::function<void(const Frame&)>;

struct Step {
    std::string name;
    std::vector<BufferId> reads;
    std::vector<BufferId> writes;
    Kernel kernel;

    /// An input whose memory the first output may take over, if nothing reads it later.
    std::optional<BufferId> mayOverwrite;
};

struct Buffer {
    size_t bytes = 0;

    /// A constant buffer doesn't depend on the input, so it is known once the weights are.
    bool constant = false;
    bool needsGradient = false;

    /// The weights that a constant is computed from, ascending.
    std::vector<size_t> sources;

    /// A constant that no step computes is a weight or a literal.
    std::optional<size_t> weight;
    TensorPtr literal;
};

/// A graph, lowered to steps over buffers.
struct Program {
    std::vector<Buffer> buffers;
    std::vector<Step> bindSteps; ///< These fold and pack the weights.
    std::vector<Step> forwardSteps;
    std::vector<Step> backwardSteps;

    Value input;
    std::vector<Value> outputs;
    std::vector<Value> outputGradients;
    std::optional<Value> inputGradient;
    /// Each weight has an entry, which is empty if no output depends smoothly on that weight.
    std::vector<std::optional<Value>> weightGradients;
    std::optional<Value> watched;
    std::optional<Value> watchedGradient;
    // In training, the caller fills in the feeds besides the input, and may read the taps afterwards.
    std::map<std::string, Value> feeds;
    std::map<std::string, Value> taps;
};

} // namespace jostle
