#include "runtime/recurrent_tape.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

namespace jostle::steps::recurrent {
namespace {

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
            stepCell(*this, frame, step);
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

} // namespace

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

} // namespace jostle::steps::recurrent
