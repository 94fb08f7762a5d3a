#include "formats/keras/keywords.h"

#include "formats/consumption.h"

#include <algorithm>

namespace jostle::keras {
namespace {

/// Keras 3 has the keywords under "kwargs". Keras 2 has them as the fourth entry of each input.
void collectKeywords(const Json& call, Json& keywords) {
    if (call.is_object() && formats::member(call, "kwargs").is_object()) {
        keywords.update(call.at("kwargs"));
    } else if (call.is_array() && call.size() > 3 && call[0].is_string()) {
        if (call[3].is_object())
            keywords.update(call[3]);
    } else if (call.is_structured()) {
        for (const Json& part : call)
            collectKeywords(part, keywords);
    }
}

/// A layer with several inputs gets a list with a None for each.
bool isNone(const Json& value) {
    return value.is_null() || (value.is_array() && std::all_of(value.begin(), value.end(), isNone));
}

bool isConsumed(const std::string& keyword, const Json& value) {
    // These become the layer's inputs, and the layer refuses those that it doesn't read.
    constexpr std::string_view operands = "inputs x y x1 x2 xs bias";
    if (isNone(value) || keyword == "name" || formats::isListed(keyword, operands))
        return true;
    if (keyword == "training")
        return value.is_boolean();
    if (keyword == "approximate")
        return value == false;
    return keyword == "data_format" && value.is_string() && value.get<std::string>().ends_with('C');
}

} // namespace

std::optional<bool> consumeKeywords(const Json& call, const std::string& layer) {
    Json keywords = Json::object();
    collectKeywords(call, keywords);
    for (const auto& item : keywords.items())
        if (!isConsumed(item.key(), item.value()))
            refuse("Its layer \"{}\" is called with the argument \"{}\", which is not supported.", layer,
                   item.key());
    const Json& training = formats::member(keywords, "training");
    if (!training.is_boolean())
        return std::nullopt;
    return training.get<bool>();
}

} // namespace jostle::keras
