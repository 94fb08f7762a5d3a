#include "settings/stored_json.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>

namespace jostle {
namespace {

// The library counts in ints. This many groups of three bytes and four letters go at once.
constexpr size_t groupsAtOnce = 1 << 20;

} // namespace

std::string toBase64(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4, '\0');
    for (size_t group = 0; 3 * group < bytes.size(); group += groupsAtOnce) {
        const std::string_view piece = bytes.substr(3 * group, 3 * groupsAtOnce);
        EVP_EncodeBlock(reinterpret_cast<uint8_t*>(&text[4 * group]),
                        reinterpret_cast<const uint8_t*>(piece.data()), static_cast<int>(piece.size()));
    }
    return text;
}

std::optional<std::string> fromBase64(std::string_view text) {
    if (text.size() % 4 != 0)
        return std::nullopt;
    std::string bytes(text.size() / 4 * 3, '\0');
    for (size_t group = 0; 4 * group < text.size(); group += groupsAtOnce) {
        const std::string_view piece = text.substr(4 * group, 4 * groupsAtOnce);
        if (EVP_DecodeBlock(reinterpret_cast<uint8_t*>(&bytes[3 * group]),
                            reinterpret_cast<const uint8_t*>(piece.data()),
                            static_cast<int>(piece.size())) != static_cast<int>(piece.size() / 4 * 3))
            return std::nullopt;
    }
    bytes.resize(bytes.size() - (text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0));
    return bytes;
}

void JsonWriter::include(const Fields& fields) {
    for (const Field& field : fields)
        if (isStored(field))
            object_[field.key] = field.store();
}

Json JsonWriter::jsonOfReal(double value) {
    if (std::isnan(value))
        return "nan";
    if (std::isinf(value))
        return value > 0 ? "inf" : "-inf";
    return value;
}

JsonReader::JsonReader(const Json& object, std::string place) : object_(object), place_(std::move(place)) {
    require(object_.is_object(), "an object");
}

void JsonReader::include(const Fields& fields) {
    for (const Field& field : fields) {
        if (field.key.empty())
            continue;
        known_.insert(field.key);
        if (has(field.key))
            field.load(object_.at(field.key), placeOf(field.key));
    }
}

void JsonReader::expect(bool condition, const std::string& place, std::string_view what) {
    if (!condition)
        refuse("Its \"{}\" must be {}.", place, what);
}

double JsonReader::readReal(const Json& json, const std::string& place) {
    if (json.is_number())
        return json.get<double>();
    expect(json == "nan" || json == "inf" || json == "-inf", place, "a number");
    return std::stod(json.get<std::string>());
}

size_t JsonReader::readName(const Json& json, const std::vector<std::string_view>& names,
                            const std::string& place) {
    const auto found = std::ranges::find(names, json.is_string() ? json.get<std::string>() : "");
    if (found == names.end())
        refuse("Its \"{}\" must be one of \"{}\".", place, fmt::join(names, "\", \""));
    return static_cast<size_t>(found - names.begin());
}

std::string JsonReader::readBytes(const Json& json, size_t bytesEach, const std::string& place) {
    expect(json.is_string(), place, "base64");
    std::optional<std::string> bytes = fromBase64(json.get_ref<const std::string&>());
    expect(bytes && bytes->size() % bytesEach == 0, place, "base64");
    return std::move(*bytes);
}

std::string JsonReader::placeOf(const std::string& key) const {
    return place_.empty() ? key : place_ + '.' + key;
}

void JsonReader::refuseUnknownKeys() const {
    for (const auto& [name, value] : object_.items())
        if (!known_.contains(name))
            refuse("Its key \"{}\" is unknown.", placeOf(name));
}

} // namespace jostle
