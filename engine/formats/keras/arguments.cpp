#include "formats/keras/arguments.h"

#include "formats/consumption.h"

#include <algorithm>
#include <utility>

namespace jostle::keras {
namespace {

/// Reads a number, or nested lists of numbers. Returns nothing for any other value.
std::optional<formats::Constant> constantOf(const Json& value) {
    if (value.is_number())
        return formats::Constant{{}, {value.get<double>()}};
    if (!value.is_array() || value.empty())
        return std::nullopt;
    formats::Constant whole;
    for (const Json& each : value) {
        const std::optional<formats::Constant> part = constantOf(each);
        if (!part || (!whole.values.empty() && part->shape != whole.shape))
            return std::nullopt;
        whole.shape = part->shape;
        whole.values.insert(whole.values.end(), part->values.begin(), part->values.end());
    }
    whole.shape.insert(whole.shape.begin(), std::ssize(value));
    return whole;
}

/// Finds the tensors and plain numbers among a call's arguments, in any of Keras's spellings.
void collectArguments(const Json& value, std::vector<Argument>& found) {
    if (value.is_array() && value.size() >= 3 && value[0].is_string() && value[1].is_number_integer()) {
        if (value[0] == "_CONSTANT_VALUE")
            collectArguments(value[2], found);
        else
            found.emplace_back(Reference{value[0], value[1], value[2]});
        if (value.size() > 3)
            collectArguments(value[3], found);
    } else if (value.is_object() && formats::member(value, "class_name") == "__keras_tensor__") {
        collectArguments(value.at("config").at("keras_history"), found);
    } else if (std::optional<formats::Constant> constant = constantOf(value)) {
        found.emplace_back(std::move(*constant));
    } else if (value.is_structured()) {
        // The keys come in alphabetical order, but attention takes its key after its query and its value.
        const Json& key = formats::member(value, "key");
        for (const Json& part : value)
            if (&part != &key)
                collectArguments(part, found);
        if (!key.is_null())
            collectArguments(key, found);
    }
}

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
    constexpr std::string_view operands = "inputs x y x1 x2 xs bias query value key slice_spec";
    if (isNone(value) || keyword == "name" || formats::isListed(keyword, operands))
        return true;
    if (keyword == "training" || keyword == "use_causal_mask")
        return value.is_boolean();
    if (formats::isListed(keyword, "approximate return_attention_scores"))
        return value == false;
    return keyword == "data_format" && value.is_string() && value.get<std::string>().ends_with('C');
}

} // namespace

std::vector<Argument> argumentsOf(const Json& value) {
    std::vector<Argument> found;
    collectArguments(value, found);
    return found;
}

std::vector<Reference> referencesOf(const Json& value) {
    std::vector<Reference> references;
    for (const Argument& argument : argumentsOf(value))
        if (const auto* reference = std::get_if<Reference>(&argument))
            references.push_back(*reference);
    return references;
}

Json keywordsOf(const Json& call) {
    Json keywords = Json::object();
    collectKeywords(call, keywords);
    return keywords;
}

std::optional<bool> consumeKeywords(const Json& call, const std::string& layer) {
    const Json keywords = keywordsOf(call);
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
