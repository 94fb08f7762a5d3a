#include "runtime/recurrent_steps.h"

#include "runtime/array_steps.h"
#include "runtime/recurrent_tape.h"

#include <algorithm>

namespace jostle::steps::recurrent {
namespace {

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
            stepCell(*this, frame, step);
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

} // namespace
} // namespace jostle::steps::recurrent

namespace jostle::steps {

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
        return recurrent::rowMajorFrom(builder, {samples, length, count}, reads);
    };
    const recurrent::Tape tape{recurrence, operands,       samples,        length,        units,
                               width,      perStep(width), perStep(units), perStep(units)};
    const recurrent::ForwardPass pass{tape, perStep(units),
                                      recurrent::rowMajorFrom(builder, {samples, width}, reads)};
    builder.emit(
        {"recurrence", recurrent::buffersOfAll(reads),
         recurrent::buffersOfAll({pass.hidden, tape.gates, tape.previous, tape.inner, pass.products}), pass});
    Value result = pass.hidden;
    if (recurrence.givesLastCell) {
        result = recurrent::rowMajorFrom(builder, shape, reads);
        copy(builder, tape.inner.sliced(1, tape.timeOf(length - 1), 1), result);
    }
    builder.onBackward(
        result, [tape, &builder](const Value& gradient) { emitBackwardSteps(builder, tape, gradient); });
    return result;
}

} // namespace jostle::steps
