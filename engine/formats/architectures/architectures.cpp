#include "formats/architectures/architectures.h"

#include "formats/architectures/config_keys.h"
#include "formats/architectures/families.h"
#include "formats/consumption.h"
#include "formats/image_processor.h"
#include "formats/readers.h"
#include "io/text.h"

#include <algorithm>
#include <filesystem>

namespace jostle::architectures {
namespace {

Build buildOf(const Json& config) {
    for (const auto fromConfig : {resNetFromConfig, mobileNetFromConfig, convNextFromConfig, vitFromConfig})
        if (Build build = fromConfig(config))
            return build;
    const Json& classes = formats::member(config, "architectures");
    throw WeightsOnly(fmt::format(
        "Its architecture, {}, is not one that Jostle builds: timm's and Transformers' ResNet, MobileNet, "
        "ConvNeXt and ViT classifiers, and timm's EfficientNet. {}",
        formats::textOf(config, "architecture",
                        classes.empty() ? formats::textOf(config, "model_type", "unnamed")
                                        : classes.at(0).get<std::string>()),
        exportAdvice));
}

[[noreturn]] void refuseAsWeightsOnly(std::string_view cause) {
    throw WeightsOnly(
        fmt::format("It holds weights only. {} {} --weights puts other checkpoints into that model.", cause,
                    exportAdvice));
}

/// A network of another family may share a few names with this one, and then lack a layer or an axis.
Match tryFamily(Match (*match)(const Tensors&), const Tensors& tensors) {
    try {
        return match(tensors);
    } catch (const InputError&) {
        return {};
    } catch (const std::out_of_range&) {
        return {};
    }
}

Match matchOf(const Tensors& tensors) {
    for (const auto match :
         {matchPreActResNet, matchResNet, matchMobileNet, matchVgg, matchDenseNet, matchConvNext, matchVit})
        if (Match found = tryFamily(match, tensors); !found.variants.empty())
            return found;
    refuseAsWeightsOnly("Their names and shapes are not those of an architecture that Jostle knows.");
}

void assemble(const Tensors& tensors, const Build& build, const Shape& input, ModelFile& model) {
    Layers net(tensors, input);
    net.finish(build(net), model);
}

const Variant& chooseVariant(const Match& match, const std::string& stated, ModelFile& model) {
    std::vector<std::string> names(match.variants.size());
    std::ranges::transform(match.variants, names.begin(), &Variant::name);
    const auto chosen =
        stated.empty() ? match.variants.begin() : std::ranges::find(match.variants, stated, &Variant::name);
    if (chosen == match.variants.end())
        refuse("Its tensors don't fit the architecture \"{}\". They fit: {}.", stated, join(names));
    model.assumptions.push_back(settled(
        {.name = "architecture",
         .value = chosen->name,
         .source = Assumption::Source::Evidence,
         .evidence = fmt::format("The file holds only weights. Their names and shapes are those of {}, but "
                                 "they don't show {}.",
                                 match.family, match.hidden),
         .alternatives = names},
        stated));
    if (stated.empty())
        model.warnings.push_back(
            {"architecture-guessed",
             fmt::format("The file holds only weights, and is run as \"{}\". A variant that differs only in "
                         "layers without weights, such as one with blur pooling or dilation, has the same "
                         "tensors and would give wrong results. Confirm the architecture (--architecture), "
                         "or export the model as .pt2.",
                         chosen->name)});
    return *chosen;
}

ImageSize chooseSize(const Match& match, const Variant& variant, const ReadOptions& options,
                     ModelFile& model) {
    const ImageSize size = options.sizeIsChosen ? options.size : ImageSize{variant.side, variant.side};
    const std::string text = fmt::format("{}x{}", size.height, size.width);
    if (!match.fixesSize)
        model.assumptions.push_back(settled(
            {.name = "input-size",
             .value = text,
             .evidence = "The weights leave it open, and it is usual for this architecture.",
             .alternatives = {"32x32", "64x64", "128x128", "224x224", "256x256", "288x288", "384x384"}},
            options.sizeIsChosen ? text : ""));
    return size;
}

} // namespace

std::string timmName(const Json& config, const std::string& pooling) {
    // Other arguments can change what no tensor shows, such as the strides.
    for (const auto& [key, value] : formats::member(config, "model_args").items())
        if (!formats::isListed(key, "depth depths dims drop_* img_size in_chans num_classes") &&
            (key != "global_pool" || value != pooling))
            return {};
    if (formats::textOf(config, "global_pool", pooling) != pooling)
        return {};
    return formats::textOf(config, "architecture").substr(0, 100);
}

std::string transformersType(const Json& config) {
    const Json& classes = formats::member(config, "architectures");
    const bool classifies =
        classes.empty() || classes.at(0).get<std::string>().ends_with("ForImageClassification");
    return classifies && !config.contains("architecture") ? formats::textOf(config, "model_type") : "";
}

bool buildFromConfig(const StateDict& state, const std::string& path, const ReadOptions& options,
                     ModelFile& model) {
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    if (!std::filesystem::exists(folder / "config.json"))
        return false;
    const Json config = formats::parseJson(formats::readCompanion(path, "config.json", model), "config.json");
    if (!config.contains("architecture") && !config.contains("architectures") &&
        !config.contains("model_type"))
        return false;
    const Build build = buildOf(config);
    const std::optional<ImageSize> stated = formats::noteHubConfig(folder, model);
    const ImageSize size = options.sizeIsChosen ? options.size : stated.value_or(ImageSize{224, 224});
    consumeConfig(config, model);
    assemble(Tensors(state), build, {1, formats::channelsIn(config), size.height, size.width}, model);
    return true;
}

void buildFromNames(const StateDict& state, const ReadOptions& options, ModelFile& model) {
    const Tensors tensors(state);
    const Match match = matchOf(tensors);
    const Variant& variant = chooseVariant(match, options.architecture, model);
    const ImageSize size = chooseSize(match, variant, options, model);
    try {
        const int64_t channels = tensors.kernel(match.firstLayer).at(1);
        assemble(tensors, variant.build, {1, channels, size.height, size.width}, model);
    } catch (const InputError& error) {
        refuseAsWeightsOnly(fmt::format("They resemble {}. {}", match.family, error.what()));
    }
}

} // namespace jostle::architectures

namespace jostle {

std::string whyNotBuildable(const std::string& configPath) {
    try {
        architectures::buildOf(formats::readJson(configPath));
        return {};
    } catch (const InputError& error) {
        return error.what();
    } catch (const formats::Json::exception&) {
        return "Its config.json is not well formed.";
    }
}

} // namespace jostle
