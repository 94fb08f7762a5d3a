#include "support/graph_checks.h"

#include "ops/compile.h"
#include "ops/op.h"
#include "runtime/executor.h"
#include "support/support.h"

#include <algorithm>
#include <cmath>

namespace jostle::testing {
namespace {

Executor executorFor(const ModelFile& model, size_t inputSize, bool gradient, int threads) {
    const Shape& shape = model.graph.inputShape;
    const int64_t batch =
        shape.empty() ? 1 : shape[0] * static_cast<int64_t>(inputSize) / elementCount(shape);
    const auto plan = compile(model.graph, {.batch = batch, .inputGradient = gradient, .threads = threads});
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

} // namespace

std::vector<std::vector<float>> runGraph(const ModelFile& model, const std::vector<float>& input,
                                         int threads) {
    Executor executor = executorFor(model, input.size(), false, threads);
    return forward(executor, model, input);
}

QString checkGradient(const ModelFile& model, const std::vector<float>& input, int threads) {
    Executor executor = executorFor(model, input.size(), true, threads);
    const auto centre = forward(executor, model, input);
    const auto plain = runGraph(model, input);
    std::vector<std::vector<float>> mix;
    for (size_t i = 0; i < centre.size(); ++i) {
        if (relativeError(centre[i], plain[i]) > 1e-5)
            return "the forward pass changes when a gradient is wanted";
        mix.push_back(randomTensor({std::ssize(centre[i])}, i).values);
    }
    std::vector<float> gradient;
    for (int pass = 0; pass < 2; ++pass) {
        for (size_t i = 0; i < mix.size(); ++i)
            std::ranges::copy(mix[i], executor.outputGradient(i).begin());
        executor.backward();
        if (pass == 1 && !std::ranges::equal(gradient, executor.inputGradient()))
            return "a second backward pass gives another gradient";
        gradient.assign(executor.inputGradient().begin(), executor.inputGradient().end());
    }

    constexpr size_t mostChecked = 48;
    for (size_t turn = 0; turn < std::min(input.size(), mostChecked); ++turn) {
        const size_t at = input.size() <= mostChecked ? turn
                          : turn == 0                 ? input.size() - 1
                                                      : (turn - 1) * 7919 % input.size();
        std::vector<double> slopes;
        double rounding = 0;
        for (const float side : {-1.0F, 1.0F}) {
            std::vector<float> moved = input;
            moved[at] += side * (2e-3F + 1e-5F * std::abs(input[at]));
            const double step = moved[at] - input[at];
            const auto outputs = forward(executor, model, moved);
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
        const double slack = rounding + 2e-4 + 2e-3 * std::abs(gradient[at]);
        if (!std::isfinite(gradient[at]) || gradient[at] < low - slack || gradient[at] > high + slack)
            return QString("the gradient at %1 is %2, and the finite differences %3 and %4")
                .arg(at)
                .arg(gradient[at])
                .arg(low)
                .arg(high);
    }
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
