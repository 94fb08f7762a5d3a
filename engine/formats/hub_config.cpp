#include "formats/json.h"
#include "formats/readers.h"
#include "io/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

// What config.json and preprocessor_config.json say about a model's images and classes.
namespace jostle::formats {
namespace {

std::vector<double> perChannel(const Json& value, double otherwise) {
    return value.is_array() ? value.get<std::vector<double>>()
                            : std::vector{value.is_null() ? otherwise : value.get<double>()};
}

/// The library multiplies levels of 0..255 by `rescale`, and then normalises.
void noteNormalisation(std::vector<double> mean, std::vector<double> deviation, double rescale,
                       ModelFile& model) {
    for (std::vector<double>* values : {&mean, &deviation})
        for (double& value : *values)
            value /= 255 * rescale;
    model.metadata["jostle.mean"] = fmt::format("{:.8g}", fmt::join(mean, ","));
    model.metadata["jostle.std"] = fmt::format("{:.8g}", fmt::join(deviation, ","));
}

/// Reads a size that is one number, a pair, or an object with the height and width or the shortest edge.
std::optional<ImageSize> sizeIn(const Json& value) {
    const Json& side = value.is_object() ? member(value, "shortest_edge") : value;
    if (side.is_number())
        return ImageSize{side, side};
    if (side.is_array() && side.size() >= 2)
        return ImageSize{side[side.size() - 2], side.back()};
    return value.contains("height") ? std::optional(ImageSize{value.at("height"), value.at("width")})
                                    : std::nullopt;
}

std::optional<ImageSize> fromTimm(const Json& stated, ModelFile& model) {
    noteNormalisation(perChannel(member(stated, "mean"), 0), perChannel(member(stated, "std"), 1), 1.0 / 255,
                      model);
    model.metadata["jostle.crop"] = textOf(stated, "crop_mode") == "squash"
                                        ? "none"
                                        : fmt::format("{}", valueOr(stated, "crop_pct", 0.875));
    return sizeIn(member(stated, "input_size"));
}

/// Each processor has its own defaults and steps. One that is not known here leaves the preprocessing to be
/// guessed.
void noteProcessorValues(const Json& stated, ModelFile& model) {
    const std::string type = textOf(stated, "image_processor_type", textOf(stated, "feature_extractor_type"));
    const auto isOf = [&](std::initializer_list<const char*> families) {
        return std::ranges::any_of(families, [&](const char* family) { return type.starts_with(family); });
    };
    const double rescale =
        valueOr(stated, "do_rescale", true) ? valueOr(stated, "rescale_factor", 1.0 / 255) : 1;
    if (isOf({"MobileViT"})) {
        noteNormalisation({0}, {1}, rescale, model);
        // The preset "caffe" stands for blue coming first.
        if (valueOr(stated, "do_flip_channel_order", valueOr(stated, "do_flip_channels", true)))
            model.metadata["jostle.preprocess"] = "caffe";
        return;
    }
    const bool halves = isOf({"ViT", "DeiT", "Beit", "ConvNext", "MobileNet", "EfficientNet"});
    const bool plain = type.empty() || isOf({"Bit", "CLIP", "Levit", "PoolFormer", "Siglip"});
    if (!(halves || (plain && stated.contains("image_mean"))) || valueOr(stated, "rescale_offset", false))
        return;
    const bool normalises = valueOr(stated, "do_normalize", true);
    const std::vector<double> spread = perChannel(member(stated, "image_std"), 0.5);
    std::vector<double> deviation = normalises ? spread : std::vector(spread.size(), 1.0);
    if (isOf({"EfficientNet"}) && valueOr(stated, "include_top", true))
        std::ranges::transform(deviation, spread, deviation.begin(), std::multiplies());
    noteNormalisation(normalises ? perChannel(member(stated, "image_mean"), 0.5) : std::vector{0.0},
                      deviation, rescale, model);
}

std::optional<ImageSize> fromProcessor(const Json& stated, ModelFile& model) {
    noteProcessorValues(stated, model);
    const std::optional<ImageSize> size = sizeIn(member(stated, "size"));
    const std::optional<ImageSize> crop =
        valueOr(stated, "do_center_crop", false) ? sizeIn(member(stated, "crop_size")) : std::nullopt;
    if (size && crop && !stated.contains("crop_pct"))
        model.metadata["jostle.crop"] = fmt::format(
            "{}", std::min(static_cast<double>(crop->height) / static_cast<double>(size->height), 1.0));
    else if (size) // ConvNeXt's processor, which ResNet shares, crops only below 384 pixels.
        model.metadata["jostle.crop"] = member(stated, "crop_pct").is_number() && size->height < 384
                                            ? stated.at("crop_pct").dump()
                                            : "none";
    return crop ? crop : size;
}

/// Reads class names from a list, or from an object whose keys are the classes' numbers.
std::vector<std::string> namesIn(const Json& listed) {
    std::vector<std::string> names;
    while (listed.is_array() ? names.size() < listed.size() : listed.contains(std::to_string(names.size()))) {
        const Json& name = listed.is_array() ? listed[names.size()] : listed.at(std::to_string(names.size()));
        names.push_back(name.is_string() ? name.get<std::string>() : name.dump());
    }
    return names;
}

void noteClasses(const Json& config, ModelFile& model) {
    if (textOf(config, "problem_type") == "multi_label_classification" ||
        (member(config, "id2label").size() == 1 && textOf(config, "problem_type") != "regression"))
        model.metadata["jostle.losses"] = R"({"logits": {"loss": "binary"}})";
    std::vector<std::string> names;
    for (const Json* listed :
         {&member(config, "label_names"), &member(member(config, "pretrained_cfg"), "label_names"),
          &member(config, "labels"), &member(config, "id2label")})
        if (names.empty())
            names = namesIn(*listed);
    for (std::string& name : names)
        if (const Json& described = member(member(config, "label_descriptions"), name); described.is_string())
            name = matchesGlob("n????????", name) ? fmt::format("{} {}", name, described.get<std::string>())
                                                  : described.get<std::string>();
    // The bundled list of ImageNet's classes also knows their WordNet ids.
    const bool isImageNet =
        (names.size() == 1000 || names.size() == 1001) && names[names.size() - 1000].starts_with("tench");
    if (!names.empty() && !isImageNet && names[0] != "LABEL_0")
        model.metadata["jostle.classes"] = Json(names).dump();
}

} // namespace

std::optional<ImageSize> noteHubConfig(const std::string& folder, ModelFile& model) {
    const auto read = [&](const char* name) {
        const std::filesystem::path path = std::filesystem::path(folder) / name;
        return std::filesystem::exists(path) ? readJson(path) : Json();
    };
    Json config;
    try {
        config = read("config.json");
    } catch (const InputError&) {
        return std::nullopt; // Many other programs have a config.json too.
    }
    const bool isTimm = config.contains("pretrained_cfg") || config.contains("architecture");
    if (!isTimm && !config.contains("model_type"))
        return std::nullopt;
    noteClasses(config, model);
    if (const Json& stated = config.contains("pretrained_cfg") ? config.at("pretrained_cfg") : config; isTimm)
        return stated.contains("mean") ? fromTimm(stated, model) : std::nullopt;
    const std::optional<ImageSize> size = fromProcessor(read("preprocessor_config.json"), model);
    return size ? size : sizeIn(member(config, "image_size"));
}

} // namespace jostle::formats
