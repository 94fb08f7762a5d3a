#include "noise/edits.h"

#include "core/error.h"
#include "graph/selection.h"
#include "io/text.h"
#include "noise/rules.h"

#include <cfloat>
#include <cmath>

namespace jostle {
namespace {

int64_t wholeNumber(std::string_view text, std::string_view what) {
    const std::optional<double> number = parseDecimal(trim(text));
    if (!number || *number < 0 || *number > 1e15 || *number != std::round(*number))
        refuse("{} is a whole number from 0 up, not \"{}\".", what, text);
    return static_cast<int64_t>(*number);
}

void readFlip(WeightEdit& edit, const std::string& text) {
    const std::vector<std::string> parts = split(text, ',');
    edit.format = formatIn(parseTrailingSettings(parts, {formatSetting()}, "A flip"));
    const int64_t bit = wholeNumber(parts.empty() ? "" : parts.front(), "A bit");
    if (bit >= bitsOf(edit.format))
        refuse("The bits of {} run from 0 to {}.", nameOf(edit.format), bitsOf(edit.format) - 1);
    edit.flippedBit = static_cast<int>(bit);
}

WeightEdit readEdit(const std::string& text) {
    const size_t close = text.rfind("]=");
    const size_t open = text.rfind('[', close);
    if (close == std::string::npos || open == std::string::npos || open == 0)
        refuse("Write TENSOR[INDEX]=VALUE, such as conv1.weight[3,0,1,1]=0.5.");
    WeightEdit edit{.tensor = text.substr(0, open)};
    if (close > open + 1)
        for (const std::string& part : split(text.substr(open + 1, close - open - 1), ','))
            edit.index.push_back(trim(part) == ":" ? std::nullopt
                                                   : std::optional(wholeNumber(part, "An index")));

    constexpr std::string_view flip = "flip:";
    const std::string action = text.substr(close + 2);
    if (action.starts_with(flip)) {
        readFlip(edit, action.substr(flip.size()));
        return edit;
    }
    const std::optional<double> value = parseNumber(trim(action));
    if (!value || std::abs(*value) > FLT_MAX)
        refuse("\"{}\" is neither a number that a weight can have, nor flip:BIT.", action);
    edit.value = static_cast<float>(*value);
    return edit;
}

size_t tensorOf(const Graph& graph, const WeightEdit& edit) {
    const std::vector<size_t> matches = selectWeights(graph, {edit.tensor});
    if (matches.size() > 1)
        refuse("It matches {} tensors, and an edit is for one.", matches.size());
    return matches.front();
}

/// Returns the places of the slice's weights in row-major order.
std::vector<int64_t> placesOf(const WeightEdit::Index& index, const Shape& shape) {
    if (index.size() > shape.size())
        refuse("It has {} indices, and the tensor's shape is {}.", index.size(), describe(shape));
    std::vector<int64_t> places{0};
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const std::optional<int64_t> only = axis < index.size() ? index[axis] : std::nullopt;
        if (only && *only >= shape[axis])
            refuse("The index {} is out of range: axis {} of {} runs from 0 to {}.", *only, axis,
                   describe(shape), shape[axis] - 1);
        std::vector<int64_t> longer;
        for (const int64_t outer : places)
            for (int64_t at = only.value_or(0); at <= only.value_or(shape[axis] - 1); ++at)
                longer.push_back(outer * shape[axis] + at);
        places = std::move(longer);
    }
    return places;
}

void applyEdit(const WeightEdit& edit, const Tensor& unedited, Tensor& tensor) {
    const WordCodec codec(edit.format, unedited);
    const float reach = -WordCodec(NumberFormat::Int8, unedited).decode(0x80);
    for (const int64_t place : placesOf(edit.index, tensor.shape)) {
        float& value = tensor.values[static_cast<size_t>(place)];
        if (edit.flippedBit && edit.format == NumberFormat::Int8 && std::abs(value) > reach)
            refuse("An earlier edit has made the weight {:g}, which its tensor's int8 can't hold.", value);
        value = edit.flippedBit ? codec.decode(codec.encode(value) ^ 1U << *edit.flippedBit) : edit.value;
    }
}

} // namespace

WeightEdit WeightEdit::parse(const std::string& text) {
    try {
        return readEdit(text);
    } catch (const InputError& error) {
        refuse("The edit \"{}\" can't be read. {}", text, error.what());
    }
}

std::string WeightEdit::text() const {
    std::vector<std::string> places;
    places.reserve(index.size());
    for (const std::optional<int64_t>& place : index)
        places.push_back(place ? std::to_string(*place) : ":");
    const std::string action =
        flippedBit ? fmt::format("flip:{},format={}", *flippedBit, nameOf(format)) : fmt::format("{}", value);
    return fmt::format("{}[{}]={}", tensor, join(places, ","), action);
}

WeightEdit::Index WeightEdit::indexOf(const Shape& shape, size_t place) {
    const Shape strides = rowMajorStrides(shape);
    Index index(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis)
        index[axis] = static_cast<int64_t>(place) / strides[axis] % shape[axis];
    return index;
}

WeightSet applyEdits(const Graph& graph, const WeightSet& weights, const std::vector<std::string>& edits) {
    std::map<size_t, Tensor> edited;
    for (const std::string& text : edits) {
        const WeightEdit edit = WeightEdit::parse(text);
        try {
            const size_t index = tensorOf(graph, edit);
            applyEdit(edit, *weights[index], edited.try_emplace(index, *weights[index]).first->second);
        } catch (const InputError& error) {
            refuse("The edit \"{}\" can't be applied. {}", text, error.what());
        }
    }
    WeightSet result = weights;
    for (auto& [index, tensor] : edited)
        result[index] = std::make_shared<const Tensor>(std::move(tensor));
    return result;
}

} // namespace jostle
