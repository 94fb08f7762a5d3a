#include "core/error.h"
#include "ops/families.h"
#include "ops/functions.h"
#include "ops/window.h"
#include "runtime/lane_steps.h"

#include <algorithm>
#include <utility>

namespace jostle {
namespace {

using steps::Pooling;

class Pool final : public Op {
public:
    enum class Kind { Maximum, Average };

    explicit Pool(Kind kind) : Op(1, 1), takesMaximum_(kind == Kind::Maximum) {}

    Shape shape(const Node& node, const Operands& inputs) const override {
        const PlacedWindow placed = placeWindow(node, inputs[0].shape, node.integers("kernel_shape"));
        for (size_t axis = 0; axis < placed.overhang.size(); ++axis)
            if (std::max(placed.window.padBegin[axis], placed.window.padEnd[axis]) >=
                placed.window.reach(axis))
                refuse("Its padding is as wide as its window.");
        return placed.outputShape;
    }

    bool keepsSamplesApart(const Node&, const Operands&) const override { return true; }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        Value input = lowering.inputs[0];
        auto [window, overhang, shape] =
            placeWindow(lowering.node, input.shape, lowering.node.integers("kernel_shape"));
        if (takesMaximum_ && steps::isInLanes(input))
            return functions::record(builder, input, steps::maxPoolLanes(builder, window, input, shape));
        input = functions::channelsLast(builder, input);
        Pooling kind = Pooling::AverageWithoutPadding;
        if (takesMaximum_)
            kind = Pooling::Maximum;
        else if (lowering.node.integer("count_include_pad") != 0)
            kind = Pooling::AverageWithPadding;
        // The divisor counts the padding that was asked for, but not the overhang; oneDNN can't tell them
        // apart.
        if (kind == Pooling::AverageWithPadding && std::ranges::max(overhang) > 0) {
            Shape before{0, 0};
            Shape after{0, 0};
            for (size_t axis = 0; axis < overhang.size(); ++axis) {
                before.push_back(window.padBegin[axis]);
                after.push_back(window.padEnd[axis] - overhang[axis]);
                window.padBegin[axis] = 0;
                window.padEnd[axis] = overhang[axis];
            }
            input = functions::channelsLast(builder, functions::pad(builder, input, before, after, 0));
            kind = Pooling::AverageWithoutPadding;
        }
        return functions::record(builder, input, steps::pool(builder, kind, window, input, shape));
    }

private:
    bool takesMaximum_;
};

} // namespace

void addPoolingOps(OpTable& table) {
    table["MaxPool"] = std::make_shared<Pool>(Pool::Kind::Maximum);
    table["AveragePool"] = std::make_shared<Pool>(Pool::Kind::Average);
}

} // namespace jostle
