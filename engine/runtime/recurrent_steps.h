#pragma once

#include "runtime/builder.h"

#include <optional>
#include <vector>

/// One direction of a recurrent layer, with ONNX's formulas and its order of gates.
namespace jostle::steps {

struct Recurrence {
    enum class Cell { Simple, Gru, Lstm };
    enum class Activation { Sigmoid, HardSigmoid, Tanh, Relu, Linear };

    Cell cell = Cell::Simple;
    /// A simple cell has one, a GRU two and an LSTM three. The first is that of the gates.
    std::vector<Activation> activations;
    float hardSigmoidSlope = 0;
    bool reversed = false;
    /// A GRU's reset gate scales the product of the state and its kernel, and not the state.
    bool resetsAfterProduct = false;
    /// The result is an LSTM's last cell state, and not the hidden state of each step.
    bool givesLastCell = false;
};

/// All of these are row-major.
struct RecurrentOperands {
    Value sequence;        ///< samples × steps × features
    Value kernel;          ///< 1 × (gates · units) × features
    Value recurrentKernel; ///< 1 × (gates · units) × units
    Value bias;            ///< 1 × (2 · gates · units), with that of the input ahead of that of the state.
    std::optional<Value> state; ///< samples × units, or zeros if it is left out.
    std::optional<Value> cell;  ///< The same for an LSTM's cell state.
};

/// Emits the forward step, and leaves the gradient rule with the builder. The result has the shape `shape`.
Value recur(Builder& builder, const Recurrence& recurrence, const RecurrentOperands& operands,
            const Shape& shape);

} // namespace jostle::steps
