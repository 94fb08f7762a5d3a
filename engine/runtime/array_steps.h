#pragma once

#include "kernels/kernels.h"
#include "runtime/builder.h"

/// Steps that move and combine arrays. None of them records a gradient rule.
namespace jostle::steps {

/// Copies between two views of the same shape.
void copy(Builder& builder, const Value& from, const Value& to);

void fill(Builder& builder, const Value& target, float value);

/// Returns `value` itself if it already has these strides, and otherwise a copy that has them.
Value relayout(Builder& builder, const Value& value, const Shape& strides);

/// Makes `target` start as a copy of `value`, which costs nothing if `value` is not needed again.
void seed(Builder& builder, const Value& value, const Value& target);

/// Combines two values elementwise, and broadcasts them as NumPy does.
Value binary(Builder& builder, kernels::Binary op, const Value& first, const Value& second);

/// Adds up, or takes the maximum, over the axes along which `shape` would be broadcast to `value`.
Value reduceTo(Builder& builder, kernels::Binary op, const Value& value, const Shape& shape);

/// Stores one bit for each value, which says whether it lies strictly between the bounds.
BufferId storeMask(Builder& builder, const Value& value, float low, float high);

/// `value` must be laid out like the one that the mask was taken of.
Value applyMask(Builder& builder, const Value& value, BufferId mask);

} // namespace jostle::steps
