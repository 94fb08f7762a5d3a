#include "study/hub_models.h"

#include "formats/model_file.h"
#include "hub/repository.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>

namespace jostle {
namespace {

/// The first that matches, by the order of the patterns and then by length.
std::string firstMatching(const hub::Repository& repository, std::initializer_list<const char*> patterns) {
    std::vector<std::string> files = repository.files();
    std::ranges::sort(files, {}, [](const std::string& name) { return std::pair(name.size(), name); });
    for (const char* pattern : patterns)
        if (const auto found = std::ranges::find_if(
                files, [&](const std::string& name) { return matchesGlob(pattern, name); });
            found != files.end())
            return *found;
    return {};
}

/// Looks at the config before any large file is fetched.
std::string chooseFile(hub::Repository& repository) {
    std::string obstacle = "It holds no weights with a config.json, no ONNX and no Keras model.";
    std::string tensors = firstMatching(repository, {"model.safetensors", "model.safetensors.index.json"});
    if (!tensors.empty() && repository.has("config.json"))
        obstacle = whyNotBuildable(repository.fetch("config.json"));
    if (obstacle.empty())
        return tensors;
    std::string other = firstMatching(repository, {"model.onnx", "onnx/model.onnx", "*/model.onnx",
                                                   "*fp32.onnx", "*fp16.onnx", "*quantized.onnx",
                                                   "*int8.onnx", "*.onnx", "*.keras", "model.weights.h5"});
    if (other.empty() && tensors.empty() && repository.has("pytorch_model.bin") &&
        repository.has("config.json")) {
        obstacle = whyNotBuildable(repository.fetch("config.json"));
        if (obstacle.empty())
            return "pytorch_model.bin";
    }
    if (other.empty())
        throw InputError(obstacle);
    return other;
}

/// Empty if the cache can't give a model.
std::string cachedFile(hub::Repository& cached, const hub::Address& address) {
    try {
        if (address.file.empty())
            return chooseFile(cached);
        return cached.has(address.file) ? address.file : "";
    } catch (const InputError&) {
        return {};
    }
}

std::string fetchFrom(hub::Repository& repository, const std::string& file) {
    const std::string folder = file.substr(0, file.rfind('/') + 1);
    std::vector<std::string> companions{"config.json", "preprocessor_config.json", "metadata.json"};
    if (file.ends_with(".onnx"))
        companions.insert(companions.end(), {fileName(file) + "?data*", "weights.*"});
    if (file.ends_with(".json"))
        companions.insert(companions.end(), {"model-*.safetensors", "group*-shard*"});
    for (const std::string& other : repository.files())
        if (std::ranges::any_of(
                companions, [&](const std::string& pattern) { return matchesGlob(folder + pattern, other); }))
            repository.fetch(other);
    std::string path = repository.fetch(file);

    repository.fetchIfThere("config.json");
    repository.fetchIfThere("preprocessor_config.json");
    repository.remember();
    return path;
}

} // namespace

const std::vector<HubModel>& offeredModels() {
    static const std::vector<HubModel> models = {
        {"hub:timm/mobilenetv2_100.ra_in1k", "MobileNetV2", 14},
        {"hub:timm/mobilenetv3_large_100.ra_in1k", "MobileNetV3 Large", 22},
        {"hub:timm/efficientnet_b0.ra_in1k", "EfficientNet-B0", 21},
        {"hub:timm/resnet18.a1_in1k", "ResNet-18", 47},
        {"hub:microsoft/resnet-50", "ResNet-50", 102},
        {"hub:google/vit-base-patch16-224", "ViT-Base/16", 346}};
    return models;
}

bool isHubName(const std::string& name) {
    return hub::isAddress(name);
}

std::string fetchHubModel(const std::string& name, const Control& control) {
    const hub::Address address(name);

    try {
        hub::Repository cached(address, false, control);
        const std::string held = cachedFile(cached, address);
        if (hub::isOffline() && held.empty())
            refuse("It is not in the cache, and HF_HUB_OFFLINE forbids the network.");
        // Other tools cache only the files that they need, and another ONNX file may be the better one.
        const bool isWhole = held == "model.safetensors" && cached.has("config.json") &&
                             cached.knowsOf("preprocessor_config.json");
        if (!held.empty() && (isWhole || hub::isOffline()))
            return cached.fetch(held);
        std::optional<hub::Repository> online;
        try {
            online.emplace(address, true, control);
        } catch (const InputError&) {
            if (held.empty())
                throw;
            return cached.fetch(held);
        }
        return fetchFrom(*online, address.file.empty() ? chooseFile(*online) : address.file);
    } catch (const InputError& error) {
        refuse("Can't get {}. {}", address.repository, error.what());
    } catch (const std::filesystem::filesystem_error& error) {
        refuse("Can't keep {} in {}: {}. HF_HUB_CACHE names another folder.", address.repository,
               error.path1().string(), error.code().message());
    }
}

} // namespace jostle
