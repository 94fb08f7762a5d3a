#include "formats/model_file.h"

#include "core/files.h"
#include "core/text.h"
#include "formats/onnx/reader.h"
#include "ops/op.h"

#include <algorithm>

namespace jostle {
namespace {

constexpr uint64_t probeBytes = 64;

bool runsOnOneSample(const Graph& graph) {
    if (graph.inputShape.size() < 2)
        return false;
    try {
        inferShapes(graph, 1);
        return graph.inputShape[0] == 1 || keepsSamplesApart(graph);
    } catch (const InputError&) {
        return false;
    }
}

/// A fixed batch whose rows don't mix shrinks to one row. Otherwise the whole input is one sample.
void takeOneSample(ModelFile& model) {
    Graph& graph = model.graph;
    if (runsOnOneSample(graph)) {
        graph.inputShape[0] = 1;
        return;
    }
    const std::string batched = graph.input + " (as a batch)";
    graph.nodes.insert(graph.nodes.begin(),
                       {"Reshape", {batched}, graph.input, {{"shape", graph.inputShape}}});
    graph.input = batched;
    model.batchAxisAdded = true;
    graph.inputShape.insert(graph.inputShape.begin(), 1);
}

std::string explainUnknown(std::string_view start) {
    if (start.empty())
        return "The file is empty.";
    if (start.starts_with("version https://git-lfs"))
        return "It is a Git LFS pointer, not the model; fetch the model with \"git lfs pull\".";
    std::vector<std::string> names;
    for (const ModelFormat& format : modelFormats())
        names.push_back(format.name);
    return fmt::format("It is not a model in a format that Jostle reads ({}).", join(names));
}

} // namespace

const std::vector<ModelFormat>& modelFormats() {
    static const std::vector<ModelFormat> formats = {
        {"ONNX", {"*.onnx"}, onnxformat::probe, onnxformat::read}};
    return formats;
}

bool looksLikeModel(const std::string& path) {
    return std::ranges::any_of(modelFormats(), [&](const ModelFormat& format) {
        try {
            return std::ranges::any_of(
                       format.patterns,
                       [&](const auto& pattern) { return matchesGlob(pattern, lowerCase(path)); }) ||
                   format.probe(readFile(path, 0, probeBytes));
        } catch (const InputError&) {
            return false;
        }
    });
}

ModelFile readModel(const std::string& path, ImageSize size) {
    const std::string start = readFile(path, 0, probeBytes);
    try {
        const auto format =
            std::ranges::find_if(modelFormats(), [&](const ModelFormat& each) { return each.probe(start); });
        if (format == modelFormats().end())
            throw InputError(explainUnknown(start));
        ModelFile model = format->read(path, size);
        takeOneSample(model);
        assignRoles(model.graph);
        return model;
    } catch (const InputError& error) {
        refuse("Can't open {}. {}", fileName(path), error.what());
    }
}

} // namespace jostle
