#include "runtime/array_steps.h"

#include "core/threads.h"
#include "runtime/primitive_steps.h"
#include "runtime/strided_loop.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace jostle::steps {
namespace {

/// Calls `body(offsets, length)` on pieces that cover the loop, on all threads.
template <class Body>
void forPieces(const StridedLoop& loop, Body body) {
    if (loop.rows() == 1) {
        splitRange(loop.rowLength(), 1, [&](size_t begin, size_t end) {
            const auto at = static_cast<int64_t>(begin);
            body(StridedLoop::Offsets{at * loop.stride(0), at * loop.stride(1), at * loop.stride(2)},
                 end - begin);
        });
        return;
    }
    splitRange(loop.rows(), loop.rowLength(), [&](size_t begin, size_t end) {
        loop.forRows(begin, end, [&](const StridedLoop::Offsets& at) { body(at, loop.rowLength()); });
    });
}

/// Calls `body(first, count)` on pieces that start on a whole byte of a mask.
template <class Body>
void forMaskPieces(size_t count, Body body) {
    constexpr size_t block = 64;
    splitRange((count + block - 1) / block, block, [&](size_t begin, size_t end) {
        body(begin * block, std::min(end * block, count) - begin * block);
    });
}

Step copyStep(const Value& from, const Value& to) {
    return {
        "copy", {from.buffer}, {to.buffer}, [from, to, loop = StridedLoop({to, from})](const Frame& frame) {
            if (frame[from] == frame[to])
                return;
            forPieces(loop, [&](const StridedLoop::Offsets& at, size_t length) {
                float* out = frame[to] + at[0];
                const float* in = frame[from] + at[1];
                if (loop.stride(0) == 1 && loop.stride(1) == 1)
                    std::memcpy(out, in, length * sizeof(float));
                else
                    for (int64_t i = 0; i < static_cast<int64_t>(length); ++i)
                        out[i * loop.stride(0)] = in[i * loop.stride(1)];
            });
        }};
}

bool isRepeated(const Value& value) {
    for (size_t axis = 0; axis < value.rank(); ++axis)
        if (value.shape[axis] > 1 && value.strides[axis] == 0)
            return true;
    return false;
}

} // namespace

void copy(Builder& builder, const Value& from, const Value& to) {
    builder.emit(copyStep(from, to));
}

void fill(Builder& builder, const Value& target, float value) {
    builder.emit({"fill", {}, {target.buffer}, [target, value, count = target.count()](const Frame& frame) {
                      std::fill_n(frame[target], count, value);
                  }});
}

Value relayout(Builder& builder, const Value& value, const Shape& strides) {
    if (value.isLaidOut(strides))
        return {value.buffer, value.shape, strides};
    Value result = builder.derive(value.shape, strides, {value});
    if (isRepeated(value) || StridedLoop({result, value}).stride(1) == 1)
        copy(builder, value, result);
    else
        reorder(builder, value, result);
    return result;
}

void seed(Builder& builder, const Value& value, const Value& target) {
    const Value source = relayout(builder, value, target.strides);
    Step step = copyStep(source, target);
    step.mayOverwrite = source.buffer;
    builder.emit(std::move(step));
}

Value binary(Builder& builder, kernels::Binary op, const Value& first, const Value& second) {
    const Shape shape = broadcastShapes(first.shape, second.shape);
    const auto weightInLayout = [&](const Value& value) {
        return std::tuple(!builder.isConstant(value), value.count());
    };
    const Value& leader = weightInLayout(second) > weightInLayout(first) ? second : first;
    Value result = builder.derive(shape, stridesLike(shape, leader), {first, second});

    const auto aligned = [&](const Value& value) {
        return value.shape == shape ? relayout(builder, value, result.strides) : value.broadcastTo(shape);
    };
    const Value a = aligned(first);
    const Value b = aligned(second);
    Step step{"arithmetic",
              {a.buffer, b.buffer},
              {result.buffer},
              [op, a, b, result, loop = StridedLoop({result, a, b})](const Frame& frame) {
                  forPieces(loop, [&](const StridedLoop::Offsets& at, size_t length) {
                      kernels::binary(op, {frame[a] + at[1], loop.stride(1)},
                                      {frame[b] + at[2], loop.stride(2)}, frame[result] + at[0], length);
                  });
              }};
    if (first.shape == shape && !builder.isConstant(a) && a.buffer != b.buffer)
        step.mayOverwrite = a.buffer;
    builder.emit(std::move(step));
    return result;
}

Value reduceTo(Builder& builder, kernels::Binary op, const Value& value, const Shape& shape) {
    if (static_cast<size_t>(elementCount(shape)) == value.count())
        return value.withUnitAxes(shape);
    Shape kept = shape;
    kept.insert(kept.begin(), value.rank() - shape.size(), 1);
    const Value result = builder.derive(kept, stridesLike(kept, value), {value});
    fill(builder, result, op == kernels::Binary::Add ? 0.0F : -INFINITY);
    builder.emit({"reduce",
                  {value.buffer, result.buffer},
                  {result.buffer},
                  [op, value, result,
                   loop = StridedLoop({value, result.broadcastTo(value.shape)})](const Frame& frame) {
                      loop.forRows(0, loop.rows(), [&](const StridedLoop::Offsets& at) {
                          const float* in = frame[value] + at[0];
                          float* out = frame[result] + at[1];
                          if (loop.stride(1) == 0)
                              *out = kernels::reduce(op, in, loop.rowLength(), *out);
                          else
                              kernels::binary(op, {out, 1}, {in, 1}, out, loop.rowLength());
                      });
                  }});
    return result.withUnitAxes(shape);
}

BufferId storeMask(Builder& builder, const Value& value, float low, float high) {
    const BufferId mask = builder.deriveBytes(kernels::maskBytes(value.count()), {value});
    builder.emit({"store mask", {value.buffer}, {mask}, [=, total = value.count()](const Frame& frame) {
                      auto* bits = reinterpret_cast<uint8_t*>(frame.bytes(mask));
                      forMaskPieces(total, [&](size_t first, size_t count) {
                          kernels::storeMask(frame[value] + first, low, high,
                                             bits + kernels::maskBytes(first), count);
                      });
                  }});
    return mask;
}

Value applyMask(Builder& builder, const Value& value, BufferId mask) {
    Value result = builder.derive(value.shape, value.strides, {value});
    builder.emit({"apply mask",
                  {value.buffer, mask},
                  {result.buffer},
                  [=, total = value.count()](const Frame& frame) {
                      const auto* bits = reinterpret_cast<const uint8_t*>(frame.bytes(mask));
                      forMaskPieces(total, [&](size_t first, size_t count) {
                          kernels::applyMask(frame[value] + first, bits + kernels::maskBytes(first),
                                             frame[result] + first, count);
                      });
                  },
                  value.buffer});
    return result;
}

} // namespace jostle::steps
