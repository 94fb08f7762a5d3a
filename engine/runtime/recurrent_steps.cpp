#include "runtime/recurrent_steps.h"

#include "kernels/kernels.h"
#include "runtime/array_steps.h"
#include "runtime/onednn.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace jostle::steps {
namespace {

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
                int64_t inner, int64_t columns) {
    dnnl::error::wrap_c_api(dnnl_sgemm(layout[0], layout[1], rows, columns, inner, 1, first.data,
                                       first.stride, second.data, second.stride, 1, sums.data, sums.stride),
                            "could not multiply the matrices of a recurrent layer");
}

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

    void activate(size_t which, float* data, int64_t count) const {
        const std::span values(data, static_cast<size_t>(count));
        switch (recurrence.activations[which]) {
        case Activation::Sigmoid:
            for (float& value : values)
                value /= 2;
            kernels::hyperbolicTangent(values, values);
            for (float& value : values)
                value = (value + 1) / 2;
            break;
        case Activation::HardSigmoid:
            for (float& value : values)
                value = std::clamp(value * recurrence.hardSigmoidSlope + 0.5F, 0.0F, 1.0F);
            break;
        case Activation::Tanh:
            kernels::hyperbolicTangent(values, values);
            break;
        case Activation::Relu:
            for (float& value : values)
                value = std::max(value, 0.0F);
            break;
        }
    }

    /// Multiplies each gradient by the activation's slope, which can be told from its result.
    void applySlope(size_t which, const float* results, float* gradients, int64_t count) const {
        const auto scaleBy = [&](auto slope) {
            for (int64_t i = 0; i < count; ++i)
                gradients[i] *= slope(results[i]);
        };
        switch (recurrence.activations[which]) {
        case Activation::Sigmoid:
            scaleBy([](float y) { return y * (1 - y); });
            break;
        case Activation::HardSigmoid:
            scaleBy([&](float y) { return y > 0 && y < 1 ? recurrence.hardSigmoidSlope : 0; });
            break;
        case Activation::Tanh:
            scaleBy([](float y) { return 1 - y * y; });
            break;
        case Activation::Relu:
            scaleBy([](float y) { return y > 0 ? 1.0F : 0.0F; });
            break;
        }
    }
};

RowsAt allRows(const Frame& frame, const Value& value) {
    return {frame[value], value.shape.back()};
}

void addRow(const float* terms, float* sums, int64_t count) {
    for (int64_t i = 0; i < count; ++i)
        sums[i] += terms[i];
}

/// Computes the hidden state of each step.
struct ForwardPass : Tape {
    Value hidden;
    Value products; ///< What the state adds to the gates in one step.

    void operator()(const Frame& frame) const {
        const float* bias = frame[operands.bias];
        for (int64_t row = 0; row < samples * length; ++row)
            std::copy_n(bias, width, allRows(frame, gates)[row]);
        addProduct("NT", allRows(frame, operands.sequence), allRows(frame, operands.kernel),
                   allRows(frame, gates), samples * length, operands.sequence.shape[2], width);
        for (int64_t step = 0; step < length; ++step) {
            for (int64_t sample = 0; sample < samples; ++sample) {
                startStep(frame, step, sample);
                std::copy_n(bias + width, width, allRows(frame, products)[sample]);
            }
            addProduct("NT", at(frame, previous, step), allRows(frame, operands.recurrentKernel),
                       allRows(frame, products), samples, units, directWidth());
            if (recurrence.cell == Cell::Lstm)
                stepLstm(frame, step);
            else if (recurrence.cell == Cell::Gru)
                stepGru(frame, step);
            else
                stepSimple(frame, step);
        }
    }

    void startStep(const Frame& frame, int64_t step, int64_t sample) const {
        float* state = at(frame, previous, step)[sample];
        if (step > 0)
            std::copy_n(at(frame, hidden, step - 1)[sample], units, state);
        else if (operands.state)
            std::copy_n(allRows(frame, *operands.state)[sample], units, state);
        else
            std::fill_n(state, units, 0.0F);
    }

    void stepSimple(const Frame& frame, int64_t step) const {
        for (int64_t sample = 0; sample < samples; ++sample) {
            float* sums = at(frame, gates, step)[sample];
            addRow(allRows(frame, products)[sample], sums, units);
            activate(0, sums, units);
            std::copy_n(sums, units, at(frame, hidden, step)[sample]);
        }
    }

    void stepLstm(const Frame& frame, int64_t step) const {
        for (int64_t sample = 0; sample < samples; ++sample) {
            float* input = at(frame, gates, step)[sample];
            const float* output = input + units;
            const float* forget = input + 2 * units;
            float* candidate = input + 3 * units;
            addRow(allRows(frame, products)[sample], input, width);
            activate(0, input, 3 * units);
            activate(1, candidate, units);
            const float* before = cellBefore(frame, step, sample);
            float* cell = at(frame, inner, step)[sample];
            for (int64_t i = 0; i < units; ++i)
                cell[i] = input[i] * candidate[i] + (before == nullptr ? 0 : forget[i] * before[i]);
            float* state = at(frame, hidden, step)[sample];
            std::copy_n(cell, units, state);
            activate(2, state, units);
            for (int64_t i = 0; i < units; ++i)
                state[i] *= output[i];
        }
    }

    void stepGru(const Frame& frame, int64_t step) const {
        const RowsAt late = allRows(frame, products).fromColumn(2 * units);
        for (int64_t sample = 0; sample < samples; ++sample) {
            float* update = at(frame, gates, step)[sample];
            const float* reset = update + units;
            addRow(allRows(frame, products)[sample], update, 2 * units);
            activate(0, update, 2 * units);
            float* kept = at(frame, inner, step)[sample];
            const float* before = at(frame, previous, step)[sample];
            for (int64_t i = 0; i < units; ++i) {
                if (recurrence.resetsAfterProduct) {
                    kept[i] = late[sample][i];
                    late[sample][i] *= reset[i];
                } else {
                    kept[i] = before[i] * reset[i];
                }
            }
        }
        if (!recurrence.resetsAfterProduct)
            addProduct("NT", at(frame, inner, step),
                       {allRows(frame, operands.recurrentKernel)[2 * units], units}, late, samples, units,
                       units);
        for (int64_t sample = 0; sample < samples; ++sample) {
            float* update = at(frame, gates, step)[sample];
            float* candidate = update + 2 * units;
            addRow(late[sample], candidate, units);
            activate(1, candidate, units);
            const float* before = at(frame, previous, step)[sample];
            float* state = at(frame, hidden, step)[sample];
            for (int64_t i = 0; i < units; ++i)
                state[i] = (1 - update[i]) * candidate[i] + update[i] * before[i];
        }
    }
};

/// Takes the result's gradient back through the steps, to the sums that the gates are made of.
struct BackwardPass : Tape {
    Value ofResult;
    Value ofGates;    ///< The gradient of what the input adds to the gates.
    Value ofProducts; ///< The gradient of what the state adds to them.
    /// These two are carried from step to step, and end as the gradients of the initial states. A GRU uses
    /// the second as room to work in.
    Value ofState;
    Value ofCell;

    void operator()(const Frame& frame) const {
        std::fill_n(frame[ofState], samples * units, 0.0F);
        if (recurrence.givesLastCell)
            std::copy_n(frame[ofResult], samples * units, frame[ofCell]);
        else
            std::fill_n(frame[ofCell], samples * units, 0.0F);
        for (int64_t step = length - 1; step >= 0; --step) {
            for (int64_t sample = 0; sample < samples && !recurrence.givesLastCell; ++sample)
                addRow(at(frame, ofResult, step)[sample], allRows(frame, ofState)[sample], units);
            if (recurrence.cell == Cell::Lstm)
                stepLstm(frame, step);
            else if (recurrence.cell == Cell::Gru)
                stepGru(frame, step);
            else
                stepSimple(frame, step);
            addProduct("NN", at(frame, ofProducts, step), allRows(frame, operands.recurrentKernel),
                       allRows(frame, ofState), samples, directWidth(), units);
            dropNegligible(frame[ofState]);
            dropNegligible(frame[ofCell]);
        }
    }

    /// A gradient fades over many steps, and would slow the rest of them as denormals.
    void dropNegligible(float* gradients) const {
        for (float& value : std::span(gradients, static_cast<size_t>(samples * units)))
            value = std::abs(value) < 1e-30F ? 0 : value;
    }

    void stepSimple(const Frame& frame, int64_t step) const {
        for (int64_t sample = 0; sample < samples; ++sample) {
            float* state = allRows(frame, ofState)[sample];
            applySlope(0, at(frame, gates, step)[sample], state, units);
            std::copy_n(state, units, at(frame, ofGates, step)[sample]);
            std::fill_n(state, units, 0.0F);
        }
    }

    void stepLstm(const Frame& frame, int64_t step) const {
        for (int64_t sample = 0; sample < samples; ++sample) {
            const float* input = at(frame, gates, step)[sample];
            const float* output = input + units;
            const float* forget = input + 2 * units;
            const float* candidate = input + 3 * units;
            float* ofInput = at(frame, ofGates, step)[sample];
            float* ofOutput = ofInput + units;
            float* ofForget = ofInput + 2 * units;
            float* ofCandidate = ofInput + 3 * units;
            float* state = allRows(frame, ofState)[sample];
            float* cell = allRows(frame, ofCell)[sample];

            // The activated cell state is computed again, in a place that is not needed yet.
            float* activated = ofInput;
            std::copy_n(at(frame, inner, step)[sample], units, activated);
            activate(2, activated, units);
            for (int64_t i = 0; i < units; ++i) {
                ofOutput[i] = state[i] * activated[i];
                state[i] *= output[i];
            }
            applySlope(2, activated, state, units);
            addRow(state, cell, units);
            std::fill_n(state, units, 0.0F);

            const float* before = cellBefore(frame, step, sample);
            for (int64_t i = 0; i < units; ++i) {
                ofInput[i] = cell[i] * candidate[i];
                ofForget[i] = before == nullptr ? 0 : cell[i] * before[i];
                ofCandidate[i] = cell[i] * input[i];
                cell[i] *= forget[i];
            }
            applySlope(0, input, ofInput, 3 * units);
            applySlope(1, candidate, ofCandidate, units);
        }
    }

    void stepGru(const Frame& frame, int64_t step) const {
        for (int64_t sample = 0; sample < samples; ++sample) {
            const float* update = at(frame, gates, step)[sample];
            const float* candidate = update + 2 * units;
            const float* before = at(frame, previous, step)[sample];
            float* ofUpdate = at(frame, ofGates, step)[sample];
            float* ofCandidate = ofUpdate + 2 * units;
            float* state = allRows(frame, ofState)[sample];
            for (int64_t i = 0; i < units; ++i) {
                ofUpdate[i] = state[i] * (before[i] - candidate[i]);
                ofCandidate[i] = state[i] * (1 - update[i]);
                state[i] *= update[i];
            }
            applySlope(1, candidate, ofCandidate, units);
        }
        const RowsAt ofScaledState = allRows(frame, ofCell);
        if (!recurrence.resetsAfterProduct) {
            std::fill_n(ofScaledState.data, samples * units, 0.0F);
            addProduct("NN", at(frame, ofGates, step).fromColumn(2 * units),
                       {allRows(frame, operands.recurrentKernel)[2 * units], units}, ofScaledState, samples,
                       units, units);
        }
        for (int64_t sample = 0; sample < samples; ++sample) {
            const float* update = at(frame, gates, step)[sample];
            const float* reset = update + units;
            const float* kept = at(frame, inner, step)[sample];
            const float* before = at(frame, previous, step)[sample];
            float* ofUpdate = at(frame, ofGates, step)[sample];
            float* ofReset = ofUpdate + units;
            const float* ofCandidate = ofUpdate + 2 * units;
            float* state = allRows(frame, ofState)[sample];
            float* product = at(frame, ofProducts, step)[sample];
            for (int64_t i = 0; i < units; ++i) {
                if (recurrence.resetsAfterProduct) {
                    ofReset[i] = ofCandidate[i] * kept[i];
                    product[2 * units + i] = ofCandidate[i] * reset[i];
                } else {
                    ofReset[i] = ofScaledState[sample][i] * before[i];
                    state[i] += ofScaledState[sample][i] * reset[i];
                    product[2 * units + i] = ofCandidate[i];
                }
            }
            applySlope(0, update, ofUpdate, 2 * units);
            std::copy_n(ofUpdate, 2 * units, product);
        }
    }
};

Value rowMajorFrom(Builder& builder, const Shape& shape, const std::vector<Value>& inputs) {
    return builder.derive(shape, rowMajorStrides(shape), inputs);
}

std::vector<BufferId> buffersOfAll(const std::vector<Value>& values) {
    std::vector<BufferId> buffers;
    for (const Value& value : values)
        if (std::ranges::count(buffers, value.buffer) == 0)
            buffers.push_back(value.buffer);
    return buffers;
}

/// Gives `operand` a gradient that starts as zeros, and that `add` adds to.
void addSummedGradient(Builder& builder, const Value& operand, const std::vector<Value>& reads,
                       const std::function<void(const Frame&, RowsAt)>& add) {
    if (!builder.needsGradient(operand))
        return;
    const Value sums = rowMajorFrom(builder, operand.shape, reads);
    builder.emit({"recurrent gradient", buffersOfAll(reads), {sums.buffer}, [=](const Frame& frame) {
                      std::fill_n(frame[sums], sums.count(), 0.0F);
                      add(frame, allRows(frame, sums));
                  }});
    builder.addGradient(operand, sums);
}

void addOperandGradients(Builder& builder, const BackwardPass& pass) {
    const RecurrentOperands& operands = pass.operands;
    const int64_t rows = pass.samples * pass.length;
    const int64_t features = operands.sequence.shape[2];
    addSummedGradient(builder, operands.sequence, {pass.ofGates, operands.kernel},
                      [=](const Frame& frame, RowsAt sums) {
                          addProduct("NN", allRows(frame, pass.ofGates), allRows(frame, pass.operands.kernel),
                                     sums, rows, pass.width, features);
                      });
    addSummedGradient(
        builder, operands.kernel, {pass.ofGates, operands.sequence}, [=](const Frame& frame, RowsAt sums) {
            addProduct("TN", allRows(frame, pass.ofGates), allRows(frame, pass.operands.sequence), sums,
                       pass.width, rows, features);
        });
    addSummedGradient(builder, operands.recurrentKernel, {pass.ofProducts, pass.previous, pass.inner},
                      [=](const Frame& frame, RowsAt sums) {
                          const RowsAt products = allRows(frame, pass.ofProducts);
                          const int64_t direct = pass.directWidth();
                          addProduct("TN", products, allRows(frame, pass.previous), sums, direct, rows,
                                     pass.units);
                          if (direct < pass.width)
                              addProduct("TN", products.fromColumn(direct), allRows(frame, pass.inner),
                                         {sums[direct], pass.units}, pass.units, rows, pass.units);
                      });
    addSummedGradient(
        builder, operands.bias, {pass.ofGates, pass.ofProducts}, [=](const Frame& frame, RowsAt sums) {
            for (int64_t row = 0; row < rows; ++row) {
                addRow(allRows(frame, pass.ofGates)[row], sums.data, pass.width);
                addRow(allRows(frame, pass.ofProducts)[row], sums.data + pass.width, pass.width);
            }
        });
    if (operands.state)
        builder.addGradient(*operands.state, pass.ofState);
    if (operands.cell)
        builder.addGradient(*operands.cell, pass.ofCell);
}

void emitBackwardSteps(Builder& builder, const Tape& tape, const Value& gradient) {
    const auto make = [&](const Shape& shape) { return rowMajorFrom(builder, shape, {gradient}); };
    const Value ofGates = make(tape.gates.shape);
    // Only a GRU treats the state's part of a gate otherwise than the input's.
    const Value ofProducts = tape.recurrence.cell == Cell::Gru ? make(tape.gates.shape) : ofGates;
    const Shape stateShape{tape.samples, tape.units};
    const BackwardPass pass{tape, gradient, ofGates, ofProducts, make(stateShape), make(stateShape)};
    std::vector reads{gradient, tape.gates, tape.previous, tape.inner, tape.operands.recurrentKernel};
    if (tape.operands.cell)
        reads.push_back(*tape.operands.cell);
    builder.emit({"recurrence backward", buffersOfAll(reads),
                  buffersOfAll({ofGates, ofProducts, pass.ofState, pass.ofCell}), pass});
    addOperandGradients(builder, pass);
}

} // namespace

Value recur(Builder& builder, const Recurrence& recurrence, const RecurrentOperands& operands,
            const Shape& shape) {
    std::vector reads{operands.sequence, operands.kernel, operands.recurrentKernel, operands.bias};
    for (const std::optional<Value>& initial : {operands.state, operands.cell})
        if (initial)
            reads.push_back(*initial);
    const int64_t samples = operands.sequence.shape[0];
    const int64_t length = operands.sequence.shape[1];
    const int64_t width = operands.recurrentKernel.shape[1];
    const int64_t units = operands.recurrentKernel.shape[2];
    const auto perStep = [&](int64_t count) {
        return rowMajorFrom(builder, {samples, length, count}, reads);
    };
    const Tape tape{recurrence, operands,       samples,        length,        units,
                    width,      perStep(width), perStep(units), perStep(units)};
    const ForwardPass pass{tape, perStep(units), rowMajorFrom(builder, {samples, width}, reads)};
    builder.emit({"recurrence", buffersOfAll(reads),
                  buffersOfAll({pass.hidden, tape.gates, tape.previous, tape.inner, pass.products}), pass});
    Value result = pass.hidden;
    if (recurrence.givesLastCell) {
        result = rowMajorFrom(builder, shape, reads);
        copy(builder, tape.inner.sliced(1, tape.timeOf(length - 1), 1), result);
    }
    builder.onBackward(
        result, [tape, &builder](const Value& gradient) { emitBackwardSteps(builder, tape, gradient); });
    return result;
}

} // namespace jostle::steps
