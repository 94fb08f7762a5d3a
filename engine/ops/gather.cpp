#include "core/error.h"
#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/array_steps.h"

#include <algorithm>
#include <utility>

namespace jostle {
namespace {

/// A gapless value as outer × picked axis × inner, in memory order.
struct Blocks {
    Shape indices;
    int64_t outer;
    int64_t extent;
    int64_t inner;

    /// Calls `body(offset in the input, offset in the output)` for each run of `inner` values.
    template <class Body>
    void forEach(Body body) const {
        int64_t output = 0;
        for (int64_t block = 0; block < outer; ++block) {
            for (const int64_t index : indices) {
                body((block * extent + index) * inner, output);
                output += inner;
            }
        }
    }
};

/// Picks the fixed list `indices` along one axis.
class Gather final : public AxisOp {
public:
    int64_t extentFrom(const Node& node, int64_t before) const override {
        const Shape indices = node.integers("indices");
        if (std::ranges::any_of(indices, [&](int64_t index) { return index < 0 || index >= before; }))
            refuse("An index is outside its input.");
        return std::ssize(indices);
    }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const Value input = functions::rowMajor(builder, lowering.inputs[0]);
        const size_t axis = resolveAxis(lowering.node.integer("axis"), input.rank());
        const Blocks blocks{lowering.node.integers("indices"),
                            elementCount(input.shape) / input.shape[axis] / input.strides[axis],
                            input.shape[axis], input.strides[axis]};
        Value result = builder.derive(lowering.shape, rowMajorStrides(lowering.shape), {input});
        builder.emit({"gather", {input.buffer}, {result.buffer}, [=](const Frame& frame) {
                          blocks.forEach([&](int64_t from, int64_t to) {
                              std::copy_n(frame[input] + from, blocks.inner, frame[result] + to);
                          });
                      }});
        builder.onBackward(result, [=, &builder](const Value& gradient) {
            const Value sums = builder.derive(input.shape, input.strides, {gradient});
            steps::fill(builder, sums, 0);
            builder.emit({"scatter", {gradient.buffer, sums.buffer}, {sums.buffer}, [=](const Frame& frame) {
                              blocks.forEach([&](int64_t to, int64_t from) {
                                  for (int64_t i = 0; i < blocks.inner; ++i)
                                      frame[sums][to + i] += frame[gradient][from + i];
                              });
                          }});
            builder.addGradient(input, sums);
        });
        return result;
    }
};

} // namespace

void addGatherOps(OpTable& table) {
    table["Gather"] = std::make_shared<Gather>();
}

} // namespace jostle
