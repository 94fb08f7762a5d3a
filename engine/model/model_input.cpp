#include "model/model_input.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace jostle {
namespace {

bool isChannelCount(int64_t extent) {
    return extent == 1 || extent == 3;
}

/// Says whether the channels come first, where the input's shape leaves that open.
bool settleInputLayout(ModelFile& file, const InputChoice& choice, const std::string& doubt) {
    const Assumption& layout = file.assumptions.emplace_back(
        settled({.name = "input-layout",
                 .value = file.fromTensorFlow ? "hwc" : "chw",
                 .evidence = file.fromTensorFlow ? "TensorFlow's models usually have their channels last."
                                                 : "PyTorch's models have their channels first.",
                 .alternatives = {"chw", "hwc"}},
                choice.layout));
    const bool first = layout.value == "chw";
    if (layout.isGuess())
        file.warnings.push_back(
            {"layout-guessed", fmt::format("{} with its channels {}.", doubt, first ? "first" : "last")});
    return first;
}

/// `sides` are the three extents of the input that are above 1.
bool hasChannelsFirst(const Shape& sides, const InputChoice& choice, ModelFile& file) {
    const bool firstFits = isChannelCount(sides[0]);
    const bool lastFits = isChannelCount(sides[2]);
    if (choice.layout.empty() && (firstFits || lastFits))
        return firstFits && !(file.fromTensorFlow && lastFits);
    // Most images are square, which leaves the channels as the odd one out.
    if (choice.layout.empty() && (sides[0] == sides[1]) != (sides[1] == sides[2]))
        return sides[1] == sides[2];
    return settleInputLayout(file, choice,
                             fmt::format("The model's input of {} is read as an image", describe(sides)));
}

/// The mean of a weight's values, or nothing if `name` is not a weight with a value for each channel at most.
std::optional<double> smallConstant(const ModelFile& file, const std::string& name) {
    constexpr size_t mostChannels = 4;
    const auto found = std::ranges::find(file.graph.weights, name, &WeightInfo::name);
    if (found == file.graph.weights.end())
        return std::nullopt;
    const std::vector<float>& values =
        file.weights[static_cast<size_t>(found - file.graph.weights.begin())]->values;
    if (values.empty() || values.size() > mostChannels)
        return std::nullopt;
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The function input · scale + shift, averaged over the channels.
struct Normalisation {
    double scale = 1;
    double shift = 0;

    /// Takes in a node that gets the value `data`. Returns false if the node is no part of a normalisation.
    bool follow(const Node& node, const std::string& data, const ModelFile& file) {
        static const std::set<std::string> movers{"Transpose", "Reshape", "Identity", "Gather",
                                                  "Slice",     "Clip",    "Resize"};
        if (movers.contains(node.op))
            return true;
        if (node.inputs.size() != 2)
            return false;
        const bool dataIsFirst = node.inputs[0] == data;
        const std::optional<double> constant = smallConstant(file, node.inputs[dataIsFirst ? 1 : 0]);
        if (!constant)
            return false;
        if (node.op == "Add") {
            shift += *constant;
        } else if (node.op == "Sub" && dataIsFirst) {
            shift -= *constant;
        } else if (node.op == "Mul" || (node.op == "Div" && dataIsFirst)) {
            const double factor = node.op == "Mul" ? *constant : 1 / *constant;
            scale *= factor;
            shift *= factor;
        } else {
            return false;
        }
        return true;
    }
};

InputSpec flatInput(const Shape& shape, const InputChoice& choice, ModelFile& file) {
    const std::optional<ImageSize>& size = choice.flatSize;
    constexpr int64_t smallestSide = 8;
    const int64_t count = elementCount(shape);
    for (const int64_t channels : {1, 3}) {
        const int64_t side =
            std::llround(std::sqrt(static_cast<double>(count) / static_cast<double>(channels)));
        const ImageSize image = size.value_or(ImageSize{side, side});
        if (image.height * image.width * channels != count || (!size && side < smallestSide))
            continue;
        const std::string doubt =
            fmt::format("The model takes a flat row of {} values, read as a colour image", count);
        return {.shape = shape,
                .height = image.height,
                .width = image.width,
                .channels = channels,
                .channelsFirst =
                    channels == 1 ? !file.fromTensorFlow : settleInputLayout(file, choice, doubt),
                .isImage = true};
    }
    return {.shape = shape, .width = count};
}

} // namespace

InputSpec inputOf(ModelFile& file, const InputChoice& choice) {
    const Shape shape(file.graph.inputShape.begin() + 1, file.graph.inputShape.end());
    Shape wide = shape;
    std::erase(wide, 1);
    if (wide.size() == 2)
        return {.shape = shape, .height = wide[0], .width = wide[1], .isImage = true};
    if (wide.size() == 3 && hasChannelsFirst(wide, choice, file))
        return {.shape = shape,
                .height = wide[1],
                .width = wide[2],
                .channels = wide[0],
                .channelsFirst = true,
                .isImage = true};
    if (wide.size() == 3)
        return {.shape = shape, .height = wide[0], .width = wide[1], .channels = wide[2], .isImage = true};
    if (wide.size() == 1)
        return flatInput(shape, choice, file);
    return {.shape = shape, .width = elementCount(shape)};
}

std::string rangeNormalisedInside(const ModelFile& file) {
    const std::vector<Node>& nodes = file.graph.nodes;
    Normalisation inside;
    std::string value = file.graph.input;
    const auto readsValue = [&](const Node& node) { return std::ranges::count(node.inputs, value) > 0; };
    while (std::ranges::count_if(nodes, readsValue) == 1) {
        const Node& node = *std::ranges::find_if(nodes, readsValue);
        if (!inside.follow(node, value, file))
            break;
        value = node.output;
    }
    const double mean = -inside.shift / inside.scale;
    const double deviation = 1 / inside.scale;
    const auto isWithin = [](double number, double low, double high) {
        return number >= low && number <= high;
    };
    if (isWithin(mean, 0.05, 0.8) && isWithin(deviation, 0.05, 1))
        return "unit";
    const bool dividesLevels = mean == 0 && isWithin(deviation, 254, 257);
    if (dividesLevels || (isWithin(mean, 12, 200) && isWithin(deviation, 1, 257)))
        return "bytes";
    return {};
}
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

} // namespace jostle
