#include "support/graph_checks.h"

#include "formats/onnx/reader.h"
#include "formats/onnx/writer.h"
#include "io/files.h"
#include "ops/compile.h"
#include "ops/op.h"
#include "runtime/executor.h"
#include "support/support.h"

#include <algorithm>
#include <cmath>

namespace jostle::testing {
namespace {

Executor executorFor(const ModelFile& model, size_t inputSize, PlanOptions options) {
    const Shape& shape = model.graph.inputShape;
    options.batch = shape.empty() ? 1 : shape[0] * static_cast<int64_t>(inputSize) / elementCount(shape);
    const auto plan = compile(model.graph, options);
    return {plan, plan->bind(model.weights)};
}

std::vector<std::vector<float>> forward(Executor& executor, const ModelFile& model,
                                        const std::vector<float>& input) {
    std::ranges::copy(input, executor.input().begin());
    executor.forward();
    std::vector<std::vector<float>> outputs;
    outputs.reserve(model.graph.outputs.size());
    for (size_t i = 0; i < model.graph.outputs.size(); ++i)
        outputs.emplace_back(executor.output(i).begin(), executor.output(i).end());
    return outputs;
}

using Outputs = std::vector<std::vector<float>>;

/// Runs the backward pass of a random mix of the outputs, and returns the mix.
Outputs backward(Executor& executor, const Outputs& centre) {
    Outputs mix;
    for (size_t i = 0; i < centre.size(); ++i) {
        mix.push_back(randomTensor({std::ssize(centre[i])}, i).values);
        std::ranges::copy(mix[i], executor.outputGradient(i).begin());
    }
    executor.backward();
    return mix;
}

QString compareWithDifference(const std::vector<float>& values, size_t at, float slope, float reach,
                              const Outputs& centre, const Outputs& mix,
                              const std::function<Outputs(const std::vector<float>&)>& outputsAt) {
    std::vector<double> slopes;
    double rounding = 0;
    for (const float side : {-1.0F, 1.0F}) {
        std::vector<float> moved = values;
        moved[at] += side * (reach + 1e-5F * std::abs(values[at]));
        const double step = moved[at] - values[at];
        const Outputs outputs = outputsAt(moved);
        double rise = 0;
        double squares = 0;
        for (size_t i = 0; i < outputs.size(); ++i) {
            for (size_t j = 0; j < outputs[i].size(); ++j) {
                rise += mix[i][j] * (static_cast<double>(outputs[i][j]) - centre[i][j]);
                squares += outputs[i][j] != centre[i][j] ? std::pow(mix[i][j] * centre[i][j], 2) : 0;
            }
        }
        slopes.push_back(rise / step);
        rounding = std::max(rounding, 1e-6 * std::sqrt(squares) / std::abs(step));
    }
    const auto [low, high] = std::ranges::minmax(slopes);
    const double slack = rounding + 2e-4 + 2e-3 * std::abs(slope);
    if (slope >= low - slack && slope <= high + slack)
        return {};
    return QString("the gradient at %1 is %2, and the finite differences %3 and %4")
        .arg(at)
        .arg(slope)
        .arg(low)
        .arg(high);
}

/// All of a few, else the last and a scattering.
std::vector<size_t> placesToCheck(size_t count, size_t most) {
    std::vector<size_t> places(std::min(count, most));
    for (size_t turn = 0; turn < places.size(); ++turn)
        places[turn] = count <= most ? turn : turn == 0 ? count - 1 : (turn - 1) * 7919 % count;
    return places;
}

} // namespace

std::vector<std::vector<float>> runGraph(const ModelFile& model, const std::vector<float>& input,
                                         int threads) {
    Executor executor = executorFor(model, input.size(), {.threads = threads});
    return forward(executor, model, input);
}

QString checkGradient(const ModelFile& model, const std::vector<float>& input, int threads, float step) {
    Executor executor = executorFor(model, input.size(), {.inputGradient = true, .threads = threads});
    const Outputs centre = forward(executor, model, input);
    const Outputs plain = runGraph(model, input);
    for (size_t i = 0; i < centre.size(); ++i)
        if (relativeError(centre[i], plain[i]) > 1e-5)
            return "the forward pass changes when a gradient is wanted";
    const Outputs mix = backward(executor, centre);
    const std::vector<float> gradient(executor.inputGradient().begin(), executor.inputGradient().end());
    backward(executor, centre);
    if (!std::ranges::equal(gradient, executor.inputGradient()))
        return "a second backward pass gives another gradient";
    const auto outputsAt = [&](const std::vector<float>& moved) { return forward(executor, model, moved); };
    for (const size_t at : placesToCheck(input.size(), 48))
        if (QString fault = compareWithDifference(input, at, gradient[at], step, centre, mix, outputsAt);
            !fault.isEmpty())
            return fault;
    return {};
}

namespace {

QString checkBatchSums(const ModelFile& model, const std::vector<float>& input, int threads) {
    const auto gradientsOf = [&](const std::vector<float>& values) {
        Executor executor = executorFor(model, values.size(), {.threads = threads, .weightGradients = true});
        const Outputs outputs = forward(executor, model, values);
        // Of half the sum of the outputs' squares.
        for (size_t i = 0; i < outputs.size(); ++i)
            std::ranges::copy(outputs[i], executor.outputGradient(i).begin());
        executor.backward();
        std::vector<float> all;
        for (size_t index = 0; index < model.weights.size(); ++index)
            all.insert(all.end(), executor.weightGradient(index).begin(),
                       executor.weightGradient(index).end());
        return all;
    };
    const std::vector<float> other(input.rbegin(), input.rend());
    std::vector<float> both = input;
    both.insert(both.end(), other.begin(), other.end());
    std::vector<float> sum = gradientsOf(input);
    std::ranges::transform(sum, gradientsOf(other), sum.begin(), std::plus());
    return relativeError(gradientsOf(both), sum) <= 1e-4
               ? ""
               : "a batch's weight gradient is not the sum of its samples'";
}

/// A lone number that meets nothing but other lone numbers, like the 2 in `x / sqrt(2)`.
bool isFoldedOnReading(const Graph& graph, const WeightInfo& weight) {
    if (!weight.shape.empty())
        return false;
    const ShapeTable shapes = inferShapes(graph, graph.inputShape.empty() ? 1 : graph.inputShape[0]);
    return std::ranges::all_of(graph.nodes, [&](const Node& node) {
        const Operand& result = shapes.at(node.output);
        return std::ranges::count(node.inputs, weight.name) == 0 || (!result.varies && result.shape.empty());
    });
}

} // namespace

QString checkWeightGradients(const ModelFile& model, const std::vector<float>& input, int threads) {
    if (model.weights.empty())
        return {};
    Executor executor = executorFor(model, input.size(), {.threads = threads, .weightGradients = true});
    const Outputs centre = forward(executor, model, input);
    const Outputs mix = backward(executor, centre);
    Outputs gradients;
    for (size_t index = 0; index < model.weights.size(); ++index) {
        gradients.emplace_back(executor.weightGradient(index).begin(), executor.weightGradient(index).end());
        gradients.back().resize(model.weights[index]->values.size(), 0);
    }
    for (size_t index = 0; index < model.weights.size(); ++index) {
        const std::vector<float>& values = model.weights[index]->values;
        const auto outputsAt = [&](const std::vector<float>& moved) {
            WeightSet weights = model.weights;
            weights[index] = std::make_shared<const Tensor>(Tensor{weights[index]->shape, moved});
            executor.bind(executor.plan().bind(weights, executor.binding().get()));
            return forward(executor, model, input);
        };
        for (const size_t at : placesToCheck(values.size(), 6)) {
            // A weight reaches every pixel, so a step can cross kinks on both sides. A shorter one then
            // crosses fewer.
            QString fault;
            for (const float reach : {2e-3F, 2e-4F})
                if (fault = compareWithDifference(values, at, gradients[index][at], reach, centre, mix,
                                                  outputsAt);
                    fault.isEmpty())
                    break;
            if (!fault.isEmpty())
                return QString::fromStdString(model.graph.weights[index].name) + ": " + fault;
        }
    }
    return !model.graph.inputShape.empty() && keepsSamplesApart(model.graph)
               ? checkBatchSums(model, input, threads)
               : "";
}

QString checkRoundTrip(const ModelFile& model, const std::vector<float>& input) {
    const Scratch scratch;
    const ModelFile again = onnxformat::read(scratch.write("again.onnx", onnxformat::encode(model)), {});
    for (size_t index = 0; index < model.weights.size(); ++index) {
        if (isFoldedOnReading(model.graph, model.graph.weights[index]))
            continue;
        const auto found =
            std::ranges::find(again.graph.weights, model.graph.weights[index].name, &WeightInfo::name);
        if (found == again.graph.weights.end() ||
            again.weights[static_cast<size_t>(found - again.graph.weights.begin())]->values !=
                model.weights[index]->values)
            return QString::fromStdString(model.graph.weights[index].name) + " is lost or changed";
    }
    const Outputs before = runGraph(model, input);
    const Outputs after = runGraph(again, input);
    for (size_t i = 0; i < before.size(); ++i)
        if (again.outputNames != model.outputNames || relativeError(after[i], before[i]) > 1e-5)
            return "the outputs differ after saving";
    return {};
}

QString checkStacking(const ModelFile& model, const std::vector<float>& input) {
    if (model.graph.inputShape.empty() || !keepsSamplesApart(model.graph))
        return {};
    const std::vector<float> other(input.rbegin(), input.rend());
    std::vector<float> both = input;
    both.insert(both.end(), other.begin(), other.end());
    const auto stacked = runGraph(model, both);
    auto expected = runGraph(model, input);
    const auto second = runGraph(model, other);
    for (size_t i = 0; i < stacked.size(); ++i) {
        expected[i].insert(expected[i].end(), second[i].begin(), second[i].end());
        if (relativeError(stacked[i], expected[i]) > 1e-5)
            return "a batch gives other outputs than its samples alone";
    }
    return {};
}

} // namespace jostle::testing
