#pragma once

#include "runtime/recurrent_steps.h"

#include <string_view>

/// What the two passes of a recurrent layer share.
namespace jostle::steps::recurrent {

using Cell = Recurrence::Cell;
using Activation = Recurrence::Activation;

/// A matrix whose rows lie `stride` values apart.
struct RowsAt {
    float* data;
    int64_t stride;

    float* operator[](int64_t row) const { return data + row * stride; }
    RowsAt fromColumn(int64_t column) const { return {data + column, stride}; }
};

/// Adds a product of `rows` × `inner` and `inner` × `columns` to `sums`. `layout` has a "T" for each factor
/// that is stored transposed, and an "N" for each that isn't.
void addProduct(std::string_view layout, RowsAt first, RowsAt second, RowsAt sums, int64_t rows,
                int64_t inner, int64_t columns);

inline RowsAt allRows(const Frame& frame, const Value& value) {
    return {frame[value], value.shape.back()};
}

inline void addRow(const float* terms, float* sums, int64_t count) {
    for (int64_t i = 0; i < count; ++i)
        sums[i] += terms[i];
}

Value rowMajorFrom(Builder& builder, const Shape& shape, const std::vector<Value>& inputs);
std::vector<BufferId> buffersOfAll(const std::vector<Value>& values);

/// The sizes and the buffers that both passes share. Each buffer is samples × steps × its own width.
struct Tape {
    Recurrence recurrence;
    RecurrentOperands operands;
    int64_t samples;
    int64_t length;
    int64_t units;
    int64_t width;  ///< That of all the gates together.
    Value gates;    ///< They are stored after their activations.
    Value previous; ///< The hidden state that each step starts from.
    /// An LSTM keeps its cell state here. A GRU keeps what its reset gate scales, or else the scaled state.
    Value inner;

    /// The place in the sequence of the step that runs as number `step`.
    int64_t timeOf(int64_t step) const { return recurrence.reversed ? length - 1 - step : step; }

    /// One row for each sample.
    RowsAt at(const Frame& frame, const Value& value, int64_t step) const {
        return {frame[value] + timeOf(step) * value.shape[2], length * value.shape[2]};
    }

    /// The columns that the state feeds directly. The rest have to wait for a GRU's reset gate.
    int64_t directWidth() const {
        return recurrence.cell == Cell::Gru && !recurrence.resetsAfterProduct ? 2 * units : width;
    }

    /// An LSTM's cell state ahead of a step. It is null where that is zero.
    const float* cellBefore(const Frame& frame, int64_t step, int64_t sample) const {
        if (step > 0)
            return at(frame, inner, step - 1)[sample];
        return operands.cell ? frame[*operands.cell] + sample * units : nullptr;
    }

    void activate(size_t which, float* data, int64_t count) const;
    /// Multiplies each gradient by the activation's slope, which can be told from its result.
    void applySlope(size_t which, const float* results, float* gradients, int64_t count) const;
};

/// Runs one step of a pass, for its kind of cell.
template <class Pass>
void stepCell(const Pass& pass, const Frame& frame, int64_t step) {
    if (pass.recurrence.cell == Cell::Lstm)
        pass.stepLstm(frame, step);
    else if (pass.recurrence.cell == Cell::Gru)
        pass.stepGru(frame, step);
    else
        pass.stepSimple(frame, step);
}

/// Emits the steps that take the result's gradient to the operands.
void emitBackwardSteps(Builder& builder, const Tape& tape, const Value& gradient);

} // namespace jostle::steps::recurrent
