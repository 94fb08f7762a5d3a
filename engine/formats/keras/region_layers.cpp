#include "formats/keras/region_layers.h"

#include <algorithm>

namespace jostle::keras {
namespace {

using formats::member;

/// The index of a call, with one entry for each part between its commas.
Json indexOf(const Json& arguments) {
    // Keras 2 passes it as a keyword beside the tensor, and Keras 3 as the second argument.
    const Json& first = arguments.is_array() && arguments.at(0).is_array() ? arguments.at(0) : arguments;
    const Json& index = first.is_array() ? first.at(3).at("slice_spec") : first.at("args").at(1);
    return index.is_array() ? index : Json::array({index});
}

bool isEllipsis(const Json& entry) {
    return member(entry, "class_name") == "__ellipsis__";
}

std::string sliced(Call& call, const std::string& value, int64_t axis, const Json& entry) {
    const Json& range = member(entry, "class_name") == "__slice__" ? entry.at("config") : entry;
    const auto isPlain = [&](const char* key) {
        return range.contains(key) && (range.at(key).is_null() || range.at(key).is_number_integer());
    };
    if (!isPlain("start") || !isPlain("stop") || !isPlain("step"))
        refuse("Only whole numbers, slices of them, None and an ellipsis are supported as indices.");
    const auto step = formats::valueOr<int64_t>(range, "step", 1);
    const int64_t far = step > 0 ? INT32_MAX : -INT32_MAX;
    return call.emit.slice(value, axis, formats::valueOr(range, "start", -far),
                           formats::valueOr(range, "stop", far), step);
}

/// The layer's input with its channels first.
std::string imagesOf(Call& call) {
    if (call.emit.shape(call.input()).size() != 4)
        refuse("It needs a batch of images.");
    if (call.config.text("data_format", "channels_last") != "channels_last")
        refuse("It is supported only with the channels last.");
    return call.last.toFirst(call.input());
}

ImageSize statedSize(Call& call) {
    return {call.config.at("height").get<int64_t>(), call.config.at("width").get<int64_t>()};
}

} // namespace

std::string indexingLayer(Call& call) {
    if (call.arguments == nullptr ||
        (call.type == "SlicingOpLambda" && call.config.text("function") != "__operators__.getitem"))
        refuse("Only indexing with square brackets is supported.");
    const Json index = indexOf(*call.arguments);
    // The numbers of the index are among the inputs too.
    std::string value = call.allInputs().at(0);
    const auto named = std::count_if(
        index.begin(), index.end(), [](const Json& entry) { return !entry.is_null() && !isEllipsis(entry); });
    const int64_t unnamed = std::ssize(call.emit.shape(value)) - named;
    int64_t axis = 0;
    for (const Json& entry : index) {
        if (isEllipsis(entry)) {
            axis += std::max<int64_t>(unnamed, 0);
        } else if (entry.is_null()) {
            value = call.emit.op("Unsqueeze", {value, call.emit.integers({axis++})});
        } else if (entry.is_number_integer()) {
            value = call.emit.op("Gather", {value, call.emit.constant({{}, {entry.get<double>()}, true})},
                                 {{"axis", axis}});
        } else {
            value = sliced(call, value, axis++, entry);
        }
    }
    return value;
}

std::string resizingLayer(Call& call) {
    const Shape shape = call.emit.shape(imagesOf(call));
    const ImageSize size = statedSize(call);
    const bool keepsProportions = static_cast<double>(size.height) * static_cast<double>(shape[3]) ==
                                  static_cast<double>(size.width) * static_cast<double>(shape[2]);
    for (const char* setting : {"crop_to_aspect_ratio", "pad_to_aspect_ratio"})
        if (call.config.valueOr(setting, false) && !keepsProportions)
            refuse("Its setting \"{}\" is supported only for an input of its own proportions. If the model "
                   "leaves "
                   "that open, give --input-size {}x{}.",
                   setting, size.height, size.width);
    const std::string filter = call.config.text("interpolation", "bilinear");
    const bool antialias = call.config.valueOr("antialias", false);
    // All filters but these two leave an image of the right size as it is.
    if (size == ImageSize{shape[2], shape[3]} && filter != "gaussian" && filter != "mitchellcubic")
        return call.input();
    return call.last.resize(call.input(), size, {.filter = filter, .antialias = antialias});
}

std::string upSamplingLayer(Call& call) {
    const Shape shape = call.emit.shape(imagesOf(call));
    const Json& factors = call.config.at("size");
    const ImageSize size{elementCount({shape[2], factors.at(0).get<int64_t>()}),
                         elementCount({shape[3], factors.at(1).get<int64_t>()})};
    return call.last.resize(call.input(), size, {.filter = call.config.text("interpolation", "nearest")});
}

std::string centreCropLayer(Call& call) {
    std::string value = imagesOf(call);
    const Shape shape = call.emit.shape(value);
    const ImageSize size = statedSize(call);
    if (size == ImageSize{shape[2], shape[3]})
        return call.input();
    // Versions of Keras differ in what RandomCrop does at inference, and in how they enlarge a small image.
    if (call.type == "RandomCrop" || std::min(size.height, size.width) < 1 || size.height > shape[2] ||
        size.width > shape[3])
        refuse("It needs an input of its size. If the model leaves that open, give --input-size {}x{}.",
               size.height, size.width);
    for (const auto& [axis, extent] : {std::pair(2, size.height), std::pair(3, size.width)}) {
        const int64_t start = (shape[static_cast<size_t>(axis)] - extent) / 2;
        value = call.emit.slice(value, axis, start, start + extent);
    }
    return call.last.toLast(value);
}

} // namespace jostle::keras
