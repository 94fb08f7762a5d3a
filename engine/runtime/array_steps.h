#pragma once

#include "kernels/kernels.h"
#include "runtime/builder.h"

/// Steps that move and combine arrays. None of them records a gradient rule.
namespace jostle::steps {

/// Copies between two views of the same shape.
void copy(Builder& builder, const Value& from, const Value& to);

void fill(Builder& builder, const Value& target, float value);

/// `value` itself if it already has those strides, else a copy that has.
Value relayout(Builder& builder, const Value& value, const Shape& strides);

/// Makes `target` start as a copy of `value`, which costs nothing if `value` is not needed again.
void seed(Builder& builder, const Value& value, const Value& target);

/// Broadcasts like NumPy.
Value binary(Builder& builder, kernels::Binary op, const Value& first, const Value& second);

/// Adds up, or takes the maximum, over the axes along which `shape` would be broadcast to `value`.
Value reduceTo(Builder& builder, kernels::Binary op, const Value& value, const Shape& shape);

/// One bit for each value: whether it is strictly between the bounds.
BufferId storeMask(Builder& builder, const Value& value, float low, float high);

/// `value` must be laid out like the one that the mask was taken of.
Value applyMask(Builder& builder, const Value& value, BufferId mask);

} // namespace jostle::steps
