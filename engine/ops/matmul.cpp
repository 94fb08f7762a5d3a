#include "core/error.h"
#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/array_steps.h"

#include <numeric>

namespace jostle {
namespace {

/// The shape of the operand at `position` as a stack of matrices with `rank` axes. A vector becomes a row on
/// the left of the product, and a column on the right.
Shape asMatrices(Shape shape, size_t position, size_t rank) {
    if (shape.size() == 1)
        shape.insert(position == 0 ? shape.begin() : shape.end(), 1);
    shape.insert(shape.begin(), rank - shape.size(), 1);
    return shape;
}

Value swapLastAxes(const Value& value) {
    Shape order(value.rank());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[order.size() - 1], order[order.size() - 2]);
    return value.transposed(order);
}

class MatMul final : public LayerOp {
public:
    MatMul() : LayerOp(2, 2) {}

    Shape shape(const Node&, const Operands& inputs) const override {
        if (inputs[0].shape.empty() || inputs[1].shape.empty())
            refuse("It can't multiply scalars.");
        const size_t rank = std::max({inputs[0].shape.size(), inputs[1].shape.size(), size_t{2}});
        const Shape first = asMatrices(inputs[0].shape, 0, rank);
        const Shape second = asMatrices(inputs[1].shape, 1, rank);
        if (first[rank - 1] != second[rank - 2])
            refuse("The inner extents differ.");
        Shape shape = broadcastShapes({first.begin(), first.end() - 2}, {second.begin(), second.end() - 2});
        if (inputs[0].shape.size() > 1)
            shape.push_back(first[rank - 2]);
        if (inputs[1].shape.size() > 1)
            shape.push_back(second[rank - 1]);
        return shape;
    }

    bool keepsSamplesApart(const Node&, const Operands& inputs) const override {
        const Shape& first = inputs[0].shape;
        const Shape& second = inputs[1].shape;
        if (!inputs[1].varies)
            return first.size() >= 2 && second.size() <= 2;
        if (!inputs[0].varies)
            return second.size() >= 3 && first.size() == 2;
        return first.size() >= 3 && first.size() == second.size() && first[0] == second[0];
    }

    Role roleOfInput(size_t, bool) const override { return Role::Kernel; }

    /// The outputs are the columns of a kernel on the right, and the rows of one on the left.
    size_t filterAxis(size_t position, size_t rank) const override { return position == 1 ? rank - 1 : 0; }
    size_t channelAxis(size_t rank) const override { return rank - 1; }

    /// This is the inner extent, which both operands have.
    int64_t fanIn(const Operands& inputs, size_t) const override { return inputs[0].shape.back(); }

    int64_t multiplyAdds(const Operands& inputs, const Shape& output) const override {
        return elementCount(output) * fanIn(inputs, 1);
    }

    /// Only a dense layer takes the epilogue. That is a product with a constant matrix on the right.
    bool takesEpilogue(const Operands& inputs) const override {
        return !inputs[1].varies && inputs[1].shape.size() == 2;
    }

    bool takesPadding() const override { return false; }
    bool makesFeatureMaps() const override { return false; }

    Value lower(const Lowering& lowering) const override {
        const Value& second = lowering.inputs[1];
        return lowering.builder.isConstant(second) && second.rank() == 2 ? dense(lowering)
                                                                         : general(lowering);
    }

private:
    /// A dense layer is a 1×1 convolution along its rows, and so gets packed weights and the epilogue.
    static Value dense(const Lowering& lowering) {
        Builder& builder = lowering.builder;
        const Value& weights = lowering.inputs[1];
        const int64_t inputs = weights.shape[0];
        const int64_t outputs = weights.shape[1];
        const int64_t rows = elementCount(lowering.shape) / outputs;
        const auto asImage = [&](const Value& value, int64_t channels) {
            const Shape shape{1, channels, 1, rows};
            return Value{functions::rowMajor(builder, value).buffer, shape, channelsLastStrides(shape)};
        };
        Epilogue epilogue = lowering.epilogue;
        if (epilogue.addend)
            epilogue.addend = asImage(*epilogue.addend, outputs);
        const Value image = asImage(lowering.inputs[0], inputs);
        const steps::Convolution convolution{.window = {{1, 1}, {1, 1}, {1, 1}, {0, 0}, {0, 0}},
                                             .kernel =
                                                 swapLastAxes(weights).withUnitAxes({outputs, inputs, 1, 1}),
                                             .inputShape = image.shape,
                                             .outputShape = {1, outputs, 1, rows}};
        return {functions::convolve(builder, convolution, image, std::nullopt, epilogue).buffer,
                lowering.shape, rowMajorStrides(lowering.shape)};
    }

    static Value general(const Lowering& lowering) {
        Builder& builder = lowering.builder;
        const size_t rank = std::max({lowering.inputs[0].rank(), lowering.inputs[1].rank(), size_t{2}});
        const auto matrices = [&](size_t index) {
            const Value& input = lowering.inputs[index];
            const Shape shape = asMatrices(input.shape, index, rank);
            return functions::relayout(builder, input.withUnitAxes(shape), rowMajorStrides(shape));
        };
        const Value first = matrices(0);
        const Value second = matrices(1);
        const Value result = steps::matmul(builder, first, second);
        builder.onBackward(result, [=, &builder](const Value& gradient) {
            const auto contribute = [&](const Value& operand, const Value& left, const Value& right) {
                if (builder.needsGradient(operand))
                    builder.addGradient(operand,
                                        steps::reduceTo(builder, kernels::Binary::Add,
                                                        steps::matmul(builder, left, right), operand.shape));
            };
            contribute(first, gradient, swapLastAxes(second));
            contribute(second, swapLastAxes(first), gradient);
        });
        return result.withUnitAxes(lowering.shape);
    }
};

} // namespace

void addMatMulOps(OpTable& table) {
    table["MatMul"] = std::make_shared<MatMul>();
}

} // namespace jostle
