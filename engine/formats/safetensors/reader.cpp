#include "formats/image_processor.h"
#include "formats/readers.h"
#include "formats/safetensors/config_keys.h"
#include "formats/safetensors/state.h"
#include "io/files.h"

#include <filesystem>

namespace jostle::safetensors {
namespace {

Architecture architectureOf(const Json& config) {
    if (const Architecture found =
            config.contains("architecture") ? timmArchitecture(config) : transformersArchitecture(config))
        return found;
    const Json& classes = formats::member(config, "architectures");
    refuse("Its architecture, {}, is not one that Jostle builds: timm's ResNet, MobileNetV2, MobileNetV3 and "
           "EfficientNet, and Transformers' "
           "ResNet, MobileNet and ViT classifiers. In PyTorch, torch.onnx.export(model.eval(), (example,), "
           "\"model.onnx\") converts it.",
           formats::textOf(config, "architecture",
                           classes.empty() ? formats::textOf(config, "model_type", "unnamed")
                                           : classes.at(0).get<std::string>()));
}

bool isShardIndex(const std::string& path) {
    return path.ends_with(".safetensors.index.json");
}

StateDict readState(const std::string& path, ModelFile& model) {
    if (!isShardIndex(path))
        return parseTensors(readFile(path));
    std::set<std::string> shards;
    for (const Json index = formats::readJson(path); const Json& shard : index.at("weight_map"))
        shards.insert(shard.get<std::string>());
    StateDict state;
    for (const std::string& shard : shards) {
        StateDict part = parseTensors(formats::readCompanion(path, shard, model));
        // Merging leaves behind the tensors whose names are taken.
        state.merge(part);
        if (!part.empty())
            refuse("Its tensor \"{}\" is in more than one shard.", part.begin()->first);
    }
    return state;
}

ModelFile readFolder(const std::string& path, const ReadOptions& options) {
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    if (!std::filesystem::exists(folder / "config.json"))
        refuse("It holds weights only. The config.json that names its architecture belongs beside it.");
    ModelFile model;
    const Json config = formats::parseJson(formats::readCompanion(path, "config.json", model), "config.json");
    const Architecture build = architectureOf(config);
    const std::optional<ImageSize> stated = formats::noteHubConfig(folder, model);
    const ImageSize size = options.sizeIsChosen ? options.size : stated.value_or(ImageSize{224, 224});
    consumeConfig(config, model);
    Layers layers(readState(path, model), {1, formats::channelsIn(config), size.height, size.width});
    const std::string logits = build(layers, config, "pixel_values");
    layers.requireAllUsed();
    layers.emit.finish({{"logits", logits}}, model);
    return model;
}

} // namespace
} // namespace jostle::safetensors

namespace jostle {

std::string whyNotBuildable(const std::string& configPath) {
    try {
        safetensors::architectureOf(formats::readJson(configPath));
        return {};
    } catch (const InputError& error) {
        return error.what();
    } catch (const formats::Json::exception&) {
        return "Its config.json is not well formed.";
    }
}

ModelFormat formats::safetensorsFormat() {
    return {"safetensors",
            {"*.safetensors"},
            [](const std::string& path, std::string_view start) {
                return safetensors::isShardIndex(path) ||
                       (start.size() > 9 && start.substr(4, 5) == std::string_view("\0\0\0\0{", 5));
            },
            safetensors::readFolder};
}

} // namespace jostle
