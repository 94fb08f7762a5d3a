#include "model/network.h"

#include "core/random.h"
#include "model/metadata.h"
#include "ops/op.h"
#include "runtime/executor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>

namespace jostle {
namespace {

bool isChannelCount(int64_t extent) {
    return extent == 1 || extent == 3;
}

InputSpec flatInput(const Shape& shape, std::optional<ImageSize> size, ModelFile& file) {
    constexpr int64_t smallestSide = 8;
    const int64_t count = elementCount(shape);
    for (const int64_t channels : {1, 3}) {
        const int64_t side =
            std::llround(std::sqrt(static_cast<double>(count) / static_cast<double>(channels)));
        const ImageSize image = size.value_or(ImageSize{side, side});
        if (image.height * image.width * channels != count || (!size && side < smallestSide))
            continue;
        if (channels == 3)
            file.warnings.push_back(
                {"layout-guessed",
                 fmt::format(
                     "The model takes a flat row of {} values, read as a colour image with its channels {}.",
                     count, file.fromTensorFlow ? "last" : "first")});
        return {.shape = shape,
                .height = image.height,
                .width = image.width,
                .channels = channels,
                .channelsFirst = !file.fromTensorFlow,
                .isImage = true};
    }
    return {.shape = shape, .width = count};
}

InputSpec inputOf(ModelFile& file, std::optional<ImageSize> flatSize) {
    const Shape shape(file.graph.inputShape.begin() + 1, file.graph.inputShape.end());
    Shape wide = shape;
    std::erase(wide, 1);
    if (wide.size() == 2)
        return {.shape = shape, .height = wide[0], .width = wide[1], .isImage = true};
    if (wide.size() == 3 && isChannelCount(wide[0]) && !(file.fromTensorFlow && isChannelCount(wide[2])))
        return {.shape = shape,
                .height = wide[1],
                .width = wide[2],
                .channels = wide[0],
                .channelsFirst = true,
                .isImage = true};
    if (wide.size() == 3 && isChannelCount(wide[2]))
        return {.shape = shape, .height = wide[0], .width = wide[1], .channels = wide[2], .isImage = true};
    if (wide.size() == 1)
        return flatInput(shape, flatSize, file);
    return {.shape = shape, .width = elementCount(shape)};
}

/// Puts views ahead of the model, so that it takes height × width × channels whatever its own layout.
void takePixels(Graph& graph, const InputSpec& input) {
    const std::string pixels = graph.input + " (pixels)";
    const std::string ordered = graph.input + " (in the model's order)";
    Shape shape = graph.inputShape;
    shape[0] = -1;
    graph.nodes.insert(graph.nodes.begin(),
                       {{"Transpose",
                         {pixels},
                         ordered,
                         {{"perm", input.channelsFirst ? Shape{0, 3, 1, 2} : Shape{0, 1, 2, 3}}}},
                        {"Reshape", {ordered}, graph.input, {{"shape", shape}}}});
    graph.input = pixels;
    graph.inputShape = {1, input.height, input.width, input.channels};
}

bool keepsScores(const Node& node) {
    // Keras clips probabilities just short of 0 and 1, to keep their logarithm finite.
    const bool guardsLogarithm =
        node.op == "Clip" && node.real("min") <= 1e-5F && node.real("max", 1) >= 1 - 1e-5F;
    return guardsLogarithm || node.op == "Reshape" || node.op == "Transpose" || node.op == "Identity" ||
           node.op == "Dropout";
}

bool isScalarArithmetic(const Node& node, const ShapeTable& shapes) {
    const bool binary = node.op == "Add" || node.op == "Sub" || node.op == "Mul" || node.op == "Div";
    return node.op == "Clip" ||
           (binary && !shapes.at(node.inputs[1]).varies && shapes.at(node.inputs[1]).shape.empty());
}

/// Finds heads that give probabilities without ending in a softmax, as an ensemble's mean does. Their
/// logarithm is then the logits; else a softmax would be applied twice.
void takeLogOfProbabilities(ModelFile& file, std::vector<Head>& heads) {
    Graph& graph = file.graph;
    const auto isOpen = [](const Head& head) { return head.ending == Head::Ending::None && head.width > 1; };
    if (std::ranges::none_of(heads, isOpen) || std::ranges::none_of(graph.nodes, [](const Node& node) {
            return node.op == "Softmax" || node.op == "Exp";
        }))
        return;
    const auto plan = compile(graph, {});
    Executor executor(plan, plan->bind(file.weights));
    RandomKey(0).fillSymmetric(executor.input());
    executor.forward();
    for (size_t i = 0; i < heads.size(); ++i) {
        const std::span<const float> scores = executor.output(i);
        if (!isOpen(heads[i]) || std::ranges::min(scores) < 0 ||
            !(std::abs(std::accumulate(scores.begin(), scores.end(), 0.0) - 1) < 1e-4))
            continue;
        const std::string floored = fmt::format("{} (floored for head {})", graph.outputs[i], i);
        graph.nodes.push_back({"Clip", {graph.outputs[i]}, floored, {{"min", 1e-30F}}});
        graph.outputs[i] = floored + " (logarithm)";
        graph.nodes.push_back({"Log", {floored}, graph.outputs[i], {}});
        heads[i].ending = Head::Ending::Softmax;
    }
}

/// Takes a final softmax or sigmoid off `output`, and says which it was.
Head::Ending takeOffEnding(const Graph& graph, const ShapeTable& shapes, std::string& output) {
    const int64_t width = elementCount(shapes.at(output).shape);
    std::string value = output;
    bool sawLog = false;
    // A quantised model scales, shifts and clips its probabilities only to round them.
    bool sawRounding = false;
    bool sawArithmetic = false;
    for (const Node& node : std::views::reverse(graph.nodes)) {
        if (node.output != value)
            continue;
        const bool softmax = node.op == "Softmax" || node.op == "LogSoftmax";
        if (sawArithmetic && !sawRounding && (softmax || node.op == "Sigmoid"))
            break;
        if ((softmax && width > 1 &&
             shapes.at(value).shape[static_cast<size_t>(node.integer("axis"))] == width) ||
            (node.op == "Sigmoid" && !sawLog)) {
            output = node.inputs[0];
            if (!softmax)
                return Head::Ending::Sigmoid;
            return sawLog || node.op == "LogSoftmax" ? Head::Ending::LogSoftmax : Head::Ending::Softmax;
        }
        if (node.op == "Log" && !sawLog)
            sawLog = true;
        else if (node.op == "Round")
            sawRounding = true;
        else if (!keepsScores(node) && isScalarArithmetic(node, shapes))
            sawArithmetic = true;
        else if (!keepsScores(node))
            break;
        value = node.inputs[0];
    }
    return Head::Ending::None;
}

Head makeHead(const Graph& graph, const ShapeTable& shapes, const std::string& name, std::string& output) {
    const Operand& scores = shapes.at(output);
    if (std::ranges::count_if(scores.shape, [](int64_t extent) { return extent > 1; }) > 1)
        refuse("It is not a classifier: its output \"{}\" has the shape {}, not one score for each class.",
               name, describe(scores.shape));
    if (!scores.varies)
        refuse("It is not a classifier: its output \"{}\" doesn't depend on the input.", name);
    Head head{.name = name, .width = static_cast<size_t>(elementCount(scores.shape))};
    head.ending = takeOffEnding(graph, shapes, output);
    if (head.ending == Head::Ending::Sigmoid)
        head.kind = Head::Kind::Sigmoid;
    else if (head.width == 1)
        head.kind = Head::Kind::Regression;
    else
        head.kind = Head::Kind::Softmax;
    head.classes = ClassNames::numbered(head.classCount());
    return head;
}

} // namespace

Network::Network(ModelFile file, std::optional<ImageSize> flatSize)
    : stored_(file), file_(std::move(file)), input_(inputOf(file_, flatSize)) {
    Graph& graph = file_.graph;
    takePixels(graph, input_);
    const ShapeTable shapes = inferShapes(graph, 1);
    for (size_t i = 0; i < graph.outputs.size(); ++i)
        heads_.push_back(makeHead(graph, shapes, file_.outputNames[i], graph.outputs[i]));
    for (Head& head : heads_)
        takeStatedLoss(stored_, head, file_.warnings);
    pruneUnused(graph, file_.weights);
    takeLogOfProbabilities(file_, heads_);
    measure();
}

void Network::measure() {
    const ShapeTable shapes = inferShapes(graph(), 1);
    int64_t largest = 1;
    for (const Node& node : graph().nodes) {
        const Operand& output = shapes.at(node.output);
        if (!output.varies)
            continue;
        largest = std::max(largest, elementCount(output.shape));
        if (const LayerOp* layer = layerOf(node))
            multiplyAdds_ += static_cast<double>(layer->multiplyAdds(operandsOf(node, shapes), output.shape));
    }
    // A batch has as many samples as keep the largest activation within a core's own cache.
    constexpr int64_t cachedValues = 128 << 10;
    constexpr int64_t largestBatch = 32;
    if (keepsSamplesApart(graph()))
        streamBatch_ = static_cast<int64_t>(std::bit_floor(
            static_cast<uint64_t>(std::clamp<int64_t>(cachedValues / largest, 1, largestBatch))));
}

int Network::threadsForOneSample(int available) const {
    constexpr double multiplyAddsPerThread = 15e6;
    return static_cast<int>(std::clamp<double>(multiplyAdds_ / multiplyAddsPerThread, 1, available));
}

size_t Network::parameterCount() const {
    size_t count = 0;
    for (const TensorPtr& tensor : weights())
        count += tensor->values.size();
    return count;
}

Network::Compiled Network::compiled(const PlanOptions& options) const {
    std::unique_lock tableLock(mutex_);
    Slot& slot = plans_[options];
    tableLock.unlock();

    const std::scoped_lock lock(slot.mutex);
    if (!slot.compiled.plan) {
        const auto plan = compile(graph(), options);
        slot.compiled = {plan, plan->bind(weights())};
    }
    return slot.compiled;
}

} // namespace jostle
