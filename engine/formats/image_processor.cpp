#include "formats/image_processor.h"

#include "formats/consumption.h"
#include "formats/readers.h"
#include "formats/tracked_json.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace jostle::formats {
namespace {

using PerChannel = std::vector<double>;

struct Normalisation {
    PerChannel mean;
    PerChannel deviation;
};

Normalisation imageNetNormalisation() {
    return {{0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
}

PerChannel perChannel(const Json& value, const PerChannel& otherwise) {
    if (value.is_null())
        return otherwise;
    return value.is_array() ? value.get<PerChannel>() : PerChannel{value.get<double>()};
}

/// The library multiplies levels of 0..255 by `rescale`, and then normalises.
void noteNormalisation(Normalisation stated, double rescale, ModelFile& model) {
    for (PerChannel* values : {&stated.mean, &stated.deviation})
        for (double& value : *values)
            value /= 255 * rescale;
    model.metadata["jostle.mean"] = fmt::format("{:.8g}", fmt::join(stated.mean, ","));
    model.metadata["jostle.std"] = fmt::format("{:.8g}", fmt::join(stated.deviation, ","));
}

void warnOfResizing(const std::string& asked, std::string_view done, ModelFile& model) {
    model.warnings.push_back(
        {"resizing-differs", fmt::format("The model's config asks for {}, but Jostle {}.", asked, done)});
}

void noteFilter(const std::string& filter, ModelFile& model) {
    model.metadata["jostle.interpolation"] = filter == "bicubic" ? "bicubic" : "bilinear";
    if (filter != "bicubic" && filter != "bilinear")
        warnOfResizing(fmt::format("the filter \"{}\"", filter), "resizes bilinearly", model);
}

/// `squashes` says that the image is stretched to the input's proportions before its centre is cut out.
void noteCrop(double share, bool squashes, ModelFile& model) {
    if (share > 1)
        warnOfResizing("a crop that is larger than the resized image", "adds no border", model);
    if (squashes && share >= 1) {
        model.metadata["jostle.crop"] = "none";
        return;
    }
    model.metadata["jostle.crop"] = fmt::format("{}", std::min(share, 1.0));
    if (squashes)
        model.metadata["jostle.squash"] = "true";
}

/// Reads a size that is one number, a pair, or an object with the height and width or the shortest edge.
std::optional<ImageSize> sizeIn(const Json& value) {
    const Json& side = value.is_object() ? member(value, "shortest_edge") : value;
    if (side.is_number())
        return ImageSize{side, side};
    if (side.is_array() && side.size() >= 2)
        return ImageSize{side[side.size() - 2], side.back()};
    if (value.contains("height"))
        return ImageSize{value.at("height"), value.at("width")};
    return std::nullopt;
}

/// Early files of timm have these settings at the top.
Json timmSettingsIn(const Json& config) {
    return config.contains("pretrained_cfg") ? config.at("pretrained_cfg") : config;
}

/// One of Transformers' image processors, with what it does where its file is silent.
struct Processor {
    std::string_view classes;
    /// The model types that get this processor if the file names none.
    std::string_view modelTypes;
    int filter = 0;
    int64_t size = 0;
    /// A size of one number is the shortest edge, and not a square.
    bool keepsProportions = false;
    bool crops = false;
    int64_t cropSize = 0;
    std::optional<double> cropShare;
    std::optional<Normalisation> normalisation;
};

// These are Pillow's numbers for its filters.
constexpr int nearestFilter = 0;
constexpr int bilinearFilter = 2;
constexpr int bicubicFilter = 3;

const std::vector<Processor>& knownProcessors() {
    const Normalisation halves{{0.5}, {0.5}};
    const Normalisation clip{{0.48145466, 0.4578275, 0.40821073}, {0.26862954, 0.26130258, 0.27577711}};
    static const std::vector<Processor> table = {{.classes = "ViTImage* ViTFeature*",
                                                  .modelTypes = "vit swin swinv2",
                                                  .filter = bilinearFilter,
                                                  .size = 224,
                                                  .normalisation = halves},
                                                 {.classes = "Siglip*",
                                                  .modelTypes = "siglip",
                                                  .filter = bicubicFilter,
                                                  .size = 224,
                                                  .normalisation = halves},
                                                 {.classes = "DeiT* Beit*",
                                                  .modelTypes = "deit beit",
                                                  .filter = bicubicFilter,
                                                  .size = 256,
                                                  .crops = true,
                                                  .cropSize = 224,
                                                  .normalisation = halves},
                                                 {.classes = "ConvNext*",
                                                  .modelTypes = "convnext convnextv2 cvt regnet resnet",
                                                  .filter = bilinearFilter,
                                                  .size = 384,
                                                  .keepsProportions = true,
                                                  .cropShare = 0.875,
                                                  .normalisation = halves},
                                                 {.classes = "MobileNet*",
                                                  .modelTypes = "mobilenet_v1 mobilenet_v2",
                                                  .filter = bilinearFilter,
                                                  .size = 256,
                                                  .keepsProportions = true,
                                                  .crops = true,
                                                  .cropSize = 224,
                                                  .normalisation = halves},
                                                 {.classes = "MobileViT*",
                                                  .modelTypes = "mobilevit mobilevitv2",
                                                  .filter = bilinearFilter,
                                                  .size = 224,
                                                  .keepsProportions = true,
                                                  .crops = true,
                                                  .cropSize = 256},
                                                 {.classes = "EfficientNet*",
                                                  .modelTypes = "efficientnet",
                                                  .filter = nearestFilter,
                                                  .size = 346,
                                                  .cropSize = 289,
                                                  .normalisation = halves},
                                                 {.classes = "Bit* CLIP*",
                                                  .modelTypes = "bit clip dinov2",
                                                  .filter = bicubicFilter,
                                                  .size = 224,
                                                  .keepsProportions = true,
                                                  .crops = true,
                                                  .cropSize = 224,
                                                  .normalisation = clip},
                                                 {.classes = "Levit*",
                                                  .modelTypes = "levit",
                                                  .filter = bicubicFilter,
                                                  .size = 224,
                                                  .keepsProportions = true,
                                                  .crops = true,
                                                  .cropSize = 224,
                                                  .normalisation = imageNetNormalisation()},
                                                 {.classes = "PoolFormer*",
                                                  .modelTypes = "poolformer",
                                                  .filter = bicubicFilter,
                                                  .size = 224,
                                                  .keepsProportions = true,
                                                  .crops = true,
                                                  .cropSize = 224,
                                                  .cropShare = 0.9,
                                                  .normalisation = imageNetNormalisation()}};
    return table;
}

/// A processor that is not known has no defaults, and leaves the normalisation to be guessed.
Processor processorOf(TrackedJson& stated, const std::string& modelType) {
    const std::string type = stated.text("image_processor_type", stated.text("feature_extractor_type"));
    for (const Processor& known : knownProcessors())
        if (type.empty() ? isListed(modelType, known.modelTypes) : isListed(type, known.classes))
            return known;
    Processor unknown{.filter = bilinearFilter};
    if (type.empty() && stated.contains("image_mean"))
        unknown.normalisation = Normalisation{{0.5}, {0.5}};
    return unknown;
}

void noteProcessorValues(TrackedJson& stated, const Processor& processor, ModelFile& model) {
    const double factor = stated.valueOr("rescale_factor", 1.0 / 255);
    const double rescale = stated.valueOr("do_rescale", true) ? factor : 1;
    const bool normalises = stated.valueOr("do_normalize", true);
    const Json& mean = stated["image_mean"];
    const Json& deviation = stated["image_std"];
    if (processor.classes == "MobileViT*") {
        noteNormalisation({{0}, {1}}, rescale, model);
        // The preset "caffe" stands for blue coming first.
        if (stated.valueOr("do_flip_channel_order", stated.valueOr("do_flip_channels", true)))
            model.metadata["jostle.preprocess"] = "caffe";
        return;
    }
    const bool dividesAgain = processor.classes == "EfficientNet*" && stated.valueOr("include_top", true);
    if (stated.valueOr("rescale_offset", false) || !processor.normalisation)
        return;
    const PerChannel spread = perChannel(deviation, processor.normalisation->deviation);
    Normalisation applied{{0}, PerChannel(spread.size(), 1)};
    if (normalises)
        applied = {perChannel(mean, processor.normalisation->mean), spread};
    if (dividesAgain)
        std::ranges::transform(applied.deviation, spread, applied.deviation.begin(), std::multiplies());
    noteNormalisation(applied, rescale, model);
}

std::string nameOfFilter(int number) {
    static const std::vector<std::string> names = {"nearest", "lanczos", "bilinear",
                                                   "bicubic", "box",     "hamming"};
    if (number < 0 || number >= std::ssize(names))
        return std::to_string(number);
    return names[static_cast<size_t>(number)];
}

std::optional<ImageSize> sizeOr(const Json& stated, int64_t side) {
    if (stated.is_null() && side > 0)
        return ImageSize{side, side};
    return sizeIn(stated);
}

std::optional<ImageSize> noteProcessorGeometry(TrackedJson& stated, const Processor& processor,
                                               ModelFile& model) {
    const Json& statedSize = stated["size"];
    const std::optional<ImageSize> size = sizeOr(statedSize, processor.size);
    std::optional<ImageSize> crop = sizeOr(stated["crop_size"], processor.cropSize);
    if (!stated.valueOr("do_center_crop", processor.crops))
        crop.reset();
    std::optional<double> share = processor.cropShare;
    if (stated["crop_pct"].is_number())
        share = stated["crop_pct"].get<double>();
    const bool resizes = stated.valueOr("do_resize", true);
    if (!resizes && crop)
        warnOfResizing("a crop without resizing", "resizes each image first", model);
    if (!size || size->height <= 0)
        return crop;

    bool keepsProportions = processor.keepsProportions;
    if (statedSize.is_structured())
        keepsProportions = statedSize.contains("shortest_edge");
    else if (processor.classes.empty())
        keepsProportions = true;
    if (!crop) {
        // ConvNeXt's processor, which ResNet shares, crops by a share, and only below 384 pixels.
        model.metadata["jostle.crop_offset"] = "down";
        if (share && size->height < 384)
            noteCrop(*share, false, model);
        else
            noteCrop(1, true, model);
        return size;
    }
    auto resized = static_cast<double>(size->height);
    if (share) {
        resized = std::floor(resized / *share);
        keepsProportions = true;
    } else if (processor.classes == "Levit*" && keepsProportions) {
        resized = std::floor(resized * 256 / 224);
    }
    noteCrop(static_cast<double>(crop->height) / resized, !keepsProportions, model);
    model.metadata["jostle.crop_offset"] = "down";
    return crop;
}

} // namespace

int64_t channelsIn(const Json& config) {
    if (const Json& chosen = member(member(config, "model_args"), "in_chans"); !chosen.is_null())
        return chosen.get<int64_t>();
    if (const Json size = member(timmSettingsIn(config), "input_size"); size.is_array())
        return size.at(0).get<int64_t>();
    return valueOr<int64_t>(config, "num_channels", 3);
}

std::optional<ImageSize> noteTimmProcessing(const Json& config, ModelFile& model) {
    const Json settings = timmSettingsIn(config);
    TrackedJson stated(settings);
    if (!stated.contains("mean"))
        return std::nullopt;
    Normalisation normalisation{perChannel(stated["mean"], imageNetNormalisation().mean),
                                perChannel(stated["std"], imageNetNormalisation().deviation)};
    // timm averages the statistics of three channels for a model that was given another number.
    for (PerChannel* values : {&normalisation.mean, &normalisation.deviation})
        if (values->size() > 1 && std::ssize(*values) != channelsIn(config))
            *values = {std::accumulate(values->begin(), values->end(), 0.0) /
                       static_cast<double>(values->size())};
    noteNormalisation(normalisation, 1.0 / 255, model);
    noteFilter(stated.text("interpolation", "bicubic"), model);
    const std::string mode = stated.text("crop_mode", "center");
    noteCrop(stated.valueOr("crop_pct", 0.875), mode == "squash", model);
    model.metadata["jostle.crop_offset"] = "even";
    if (mode != "center" && mode != "squash")
        warnOfResizing(fmt::format("the crop mode \"{}\"", mode), "crops the centre", model);
    const std::optional<ImageSize> size = sizeIn(stated["input_size"]);
    if (config.contains("pretrained_cfg"))
        warnOfUnreadKeys(
            stated.leftOver("architecture classifier custom_load description file first_conv "
                            "fixed_input_size hf_hub* label_descriptions label_names license "
                            "min_input_size notes num_classes origin_url paper_* pool_size source "
                            "tag tags test_* url"),
            "config.json", model);
    return size;
}

std::optional<ImageSize> noteTransformersProcessing(const Json& processor, const Json& config,
                                                    ModelFile& model) {
    std::optional<ImageSize> size;
    if (processor.is_object()) {
        TrackedJson stated(processor);
        const Processor known = processorOf(stated, textOf(config, "model_type"));
        noteProcessorValues(stated, known, model);
        noteFilter(nameOfFilter(stated.valueOr("resample", known.filter)), model);
        size = noteProcessorGeometry(stated, known, model);
        warnOfUnreadKeys(
            stated.leftOver("_* data_format default_to_square device disable_grouping do_convert_rgb "
                            "*reduce_labels input_data_format processor_class return_tensors"),
            "preprocessor_config.json", model);
    }
    return size ? size : sizeIn(member(config, "image_size"));
}

} // namespace jostle::formats
