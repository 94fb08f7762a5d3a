#pragma once

#include "ops/op.h"

namespace jostle {

/// An op that changes the extent of one `axis` of its one input.
class AxisOp : public Op {
public:
    AxisOp() : Op(1, 1) {}

    Shape shape(const Node& node, const Operands& inputs) const final {
        Shape shape = inputs[0].shape;
        int64_t& extent = shape[resolveAxis(node.integer("axis"), shape.size())];
        extent = extentFrom(node, extent);
        return shape;
    }

    bool keepsSamplesApart(const Node& node, const Operands&) const final {
        return node.integer("axis") != 0;
    }

private:
    /// Refuses attributes that don't fit the input's extent, and returns the output's.
    virtual int64_t extentFrom(const Node& node, int64_t before) const = 0;
};

void addActivationOps(OpTable& table);
void addArithmeticOps(OpTable& table);
void addConvolutionOps(OpTable& table);
void addGatherOps(OpTable& table);
void addHardwareOps(OpTable& table);
void addMatMulOps(OpTable& table);
void addNormalisationOps(OpTable& table);
void addPointwiseOps(OpTable& table);
void addPoolingOps(OpTable& table);
void addRecurrentOps(OpTable& table);
void addReductionOps(OpTable& table);
void addRegionOps(OpTable& table);
void addResizeOps(OpTable& table);
void addSoftmaxOps(OpTable& table);
void addViewOps(OpTable& table);

} // namespace jostle
