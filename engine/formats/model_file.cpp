#include "formats/model_file.h"

#include "formats/json.h"
#include "formats/onnx/reader.h"
#include "formats/readers.h"
#include "formats/sidecars.h"
#include "formats/state_dict.h"
#include "io/files.h"
#include "io/text.h"
#include "ops/op.h"
#include "ops/roles.h"

#include <algorithm>
#include <filesystem>

namespace jostle {
namespace {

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

std::vector<std::string> filesMatching(const std::string& folder, const std::vector<std::string>& patterns) {
    std::vector<std::string> files;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
        if (const std::string name = lowerCase(entry.path().filename().string());
            !name.starts_with('.') && std::ranges::any_of(patterns, [&](const std::string& pattern) {
                return matchesGlob(pattern, name);
            }))
            files.push_back(entry.path().string());
    std::ranges::sort(files, naturalLess);
    return files;
}

/// The file that stands for a folder which is laid out as one model; empty if it isn't.
std::string mainFileOf(const std::string& folder) {
    for (const char* pattern : {"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin",
                                "model.json", "model.weights.h5", "checkpoint", "*.meta", "saved_model.pb"})
        if (const std::vector<std::string> files = filesMatching(folder, {pattern});
            !files.empty() && !std::filesystem::is_directory(files.back()))
            return files.back();
    return {};
}

ModelFile readOnnx(const std::string& path, const ReadOptions& options) {
    // The hub keeps ONNX files beside their config, or in onnx/ below it.
    std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    if (folder.filename() == "onnx" && !std::filesystem::exists(folder / "config.json"))
        folder = folder.parent_path();
    ModelFile stated;
    std::optional<ImageSize> size;
    try {
        size = formats::noteHubConfig(folder, stated);
    } catch (const formats::Json::exception&) {
        refuse("The config.json or preprocessor_config.json beside it is not well formed.");
    }
    ModelFile model =
        onnxformat::read(path, options.sizeIsChosen ? options.size : size.value_or(options.size));
    if (model.freeSize && !size) {
        size = formats::ultralyticsSize(model);
        if (size && !options.sizeIsChosen)
            model = onnxformat::read(path, *size);
    }
    model.freeSize = model.freeSize && !size;
    // A file that Jostle saved, or that states its own, knows better.
    if (std::ranges::none_of(model.metadata,
                             [](const auto& entry) { return entry.first.starts_with("jostle."); })) {
        model.metadata.merge(stated.metadata);
        append(model.warnings, stated.warnings);
    }
    return model;
}

ModelFile readFormat(const std::string& path, std::string_view start, const ReadOptions& options) {
    if (start.empty())
        refuse("The file is empty.");
    if (const std::string foreign = formats::explainForeign(path, start); !foreign.empty())
        throw InputError(foreign);
    std::vector<std::string> names;
    for (const ModelFormat& format : modelFormats()) {
        names.push_back(format.name);
        try {
            if (format.probe(path, start))
                return format.read(path, options);
        } catch (const formats::Json::exception& error) {
            const std::string_view cause = error.what();
            refuse("It is not a well-formed {} model: {}.", format.name, cause.substr(cause.find("] ") + 2));
        } catch (const std::out_of_range&) {
            refuse("It is not a well-formed {} model: it refers to a part that it doesn't have.",
                   format.name);
        }
    }
    refuse("It is not a model in a format that Jostle reads ({}).", join(names));
}

} // namespace

const std::vector<ModelFormat>& modelFormats() {
    static const std::vector<ModelFormat> all = {
        formats::tensorFlowLiteFormat(),
        formats::kerasFormat(),
        formats::safetensorsFormat(),
        formats::pyTorchFormat(),
        formats::tensorFlowJsFormat(),
        formats::tensorFlowFormat(),
        {"ONNX",
         {"*.onnx"},
         [](const std::string&, std::string_view start) { return onnxformat::probe(start); },
         readOnnx}};
    return all;
}

std::string modelFileFor(const std::string& path) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(path, ignored))
        return !std::filesystem::exists(path, ignored) && std::filesystem::exists(path + ".index", ignored)
                   ? path + ".index"
                   : path;
    if (std::string main = mainFileOf(path); !main.empty())
        return main;
    std::vector<std::string> files = filesMatching(
        path, {"*.onnx", "*.keras", "*.h5", "*.hdf5", "*.pb", "*.safetensors", "*.pt2", "*.index"});
    if (files.empty())
        files = filesMatching(path, {"*.pt", "*.pth", "*.ckpt", "*.tflite"});
    if (files.size() == 1)
        return files.front();
    std::ranges::transform(files, files.begin(), fileName);
    refuse("The folder {} holds {}", path,
           files.empty() ? "no model." : "several models. Open one of them: " + joinSome(files, 6) + ".");
}

bool looksLikeModel(const std::string& path) {
    try {
        if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
            return !mainFileOf(path).empty();
        const std::string name = lowerCase(fileName(path));
        const auto isNamed = [&](const std::string& pattern) { return matchesGlob(pattern, name); };
        if (std::ranges::any_of(modelFormats(), [&](const ModelFormat& format) {
                return std::ranges::any_of(format.patterns, isNamed);
            }))
            return true;
        const std::string file = modelFileFor(path);
        const std::string start = readFile(file, 0, probeBytes);
        return std::ranges::any_of(modelFormats(),
                                   [&](const ModelFormat& format) { return format.probe(file, start); });
    } catch (const InputError&) {
        return false;
    }
}

ModelFile readModel(const std::string& path, const ReadOptions& options) {
    const std::string file = modelFileFor(path);
    const std::string start = readFile(file, 0, probeBytes);
    try {
        ModelFile model = readFormat(file, start, options);
        if (!model.hasChoosableEnds && (!options.input.empty() || !options.outputs.empty()))
            refuse("Only a TensorFlow graph lets its input and output nodes be chosen.");
        if (options.step && model.steps.empty())
            refuse("Only a TensorFlow checkpoint with numbered files has steps to choose from.");
        if (model.graph.outputs.empty())
            refuse("It has no outputs.");
        takeOneSample(model);
        formats::noteSidecars(file, model);
        model.dataFiles.push_back(file);
        assignRoles(model.graph);
        return model;
    } catch (const WeightsOnly& error) {
        throw WeightsOnly(fmt::format("Can't open {}. {}", fileName(path), error.what()));
    } catch (const InputError& error) {
        refuse("Can't open {}. {}", fileName(path), error.what());
    }
}

} // namespace jostle
