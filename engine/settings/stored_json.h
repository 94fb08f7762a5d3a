#pragma once

#include "settings/field.h"
#include "settings/stored_keys.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <span>

/// Writes and reads any struct that has `fieldsOf` or `storedKeys`, and containers of such structs.
namespace jostle {

std::string toBase64(std::string_view bytes);
std::optional<std::string> fromBase64(std::string_view text);

template <class Type, template <class...> class Template>
constexpr bool isA = false;
template <template <class...> class Template, class... Arguments>
constexpr bool isA<Template<Arguments...>, Template> = true;

template <class Value>
concept HasFields = requires(Value& value) { fieldsOf(value); };

class JsonWriter {
public:
    static constexpr bool reads = false;

    template <class Value>
    void operator()(const std::string& key, const Value& value) {
        object_[key] = jsonOf(value);
    }

    void include(const Fields& fields);

    template <class Value>
    static Json jsonOf(const Value& value) {
        if constexpr (std::is_floating_point_v<Value>) {
            return jsonOfReal(value);
        } else if constexpr (std::is_integral_v<Value> || std::is_same_v<Value, std::string> ||
                             std::is_same_v<Value, Json>) {
            return value;
        } else if constexpr (isA<Value, Named>) {
            return value.names[static_cast<size_t>(value.value)];
        } else if constexpr (isA<Value, Packed>) {
            return toBase64(
                {reinterpret_cast<const char*>(value.list.data()), std::span(value.list).size_bytes()});
        } else if constexpr (isA<Value, std::optional> || isA<Value, std::shared_ptr>) {
            return value ? jsonOf(*value) : Json();
        } else if constexpr (isA<Value, std::vector>) {
            Json list = Json::array();
            for (const auto& each : value)
                list.push_back(jsonOf(each));
            return list;
        } else if constexpr (isA<Value, std::map>) {
            Json byName = Json::object();
            for (const auto& [name, each] : value)
                byName[name] = jsonOf(each);
            return byName;
        } else {
            // The lists of keys take members that can be changed, but a writer only looks at them.
            auto& members = const_cast<Value&>(value);
            JsonWriter inner;
            if constexpr (HasFields<Value>)
                inner.include(fieldsOf(members));
            else
                storedKeys(inner, members);
            return std::move(inner.object_);
        }
    }

private:
    /// JSON has no numbers that aren't finite, so those become the texts "nan", "inf" and "-inf".
    static Json jsonOfReal(double value);

    Json object_ = Json::object();
};

/// A key that is left out keeps its default. One that is unknown is refused, since it is probably mistyped.
class JsonReader {
public:
    static constexpr bool reads = true;

    template <class Value>
    void operator()(const std::string& key, Value&& value) {
        known_.insert(key);
        if (has(key))
            read(object_.at(key), value, placeOf(key));
    }

    void include(const Fields& fields);

    bool has(const std::string& key) const { return object_.contains(key) && !object_.at(key).is_null(); }
    /// Refuses the object unless `condition` holds. `what` completes the sentence "It must be".
    void require(bool condition, std::string_view what) const { expect(condition, place_, what); }

    template <class Value>
    static void read(const Json& json, Value& value, const std::string& place) {
        if constexpr (std::is_same_v<Value, Json>) {
            value = json;
        } else if constexpr (std::is_same_v<Value, bool>) {
            expect(json.is_boolean(), place, "true or false");
            value = json.get<bool>();
        } else if constexpr (std::is_floating_point_v<Value>) {
            value = static_cast<Value>(readReal(json, place));
        } else if constexpr (std::is_integral_v<Value>) {
            const bool fits = json.is_number_unsigned()
                                  ? std::in_range<Value>(json.get<uint64_t>())
                                  : json.is_number_integer() && std::in_range<Value>(json.get<int64_t>());
            expect(fits, place, std::is_signed_v<Value> ? "a whole number" : "a whole number from 0 up");
            value = json.get<Value>();
        } else if constexpr (std::is_same_v<Value, std::string>) {
            expect(json.is_string(), place, "a text");
            value = json.get<std::string>();
        } else if constexpr (isA<Value, Named>) {
            using Enum = std::remove_reference_t<decltype(value.value)>;
            value.value = static_cast<Enum>(readName(json, value.names, place));
        } else if constexpr (isA<Value, Packed>) {
            const std::string bytes = readBytes(json, sizeof value.list[0], place);
            value.list.resize(bytes.size() / sizeof value.list[0]);
            std::ranges::copy(bytes, reinterpret_cast<char*>(value.list.data()));
        } else if constexpr (isA<Value, std::optional>) {
            value.reset();
            if (!json.is_null())
                read(json, value.emplace(), place);
        } else if constexpr (isA<Value, std::shared_ptr>) {
            std::optional<std::remove_const_t<typename Value::element_type>> own;
            read(json, own, place);
            value = own ? std::make_shared<typename Value::element_type>(std::move(*own)) : nullptr;
        } else if constexpr (isA<Value, std::vector>) {
            expect(json.is_array(), place, "a list");
            value.clear();
            for (const Json& each : json) {
                const std::string item = fmt::format("{}[{}]", place, value.size());
                read(each, value.emplace_back(), item);
            }
        } else if constexpr (isA<Value, std::map>) {
            expect(json.is_object(), place, "an object");
            value.clear();
            for (const auto& [name, each] : json.items())
                read(each, value[name], fmt::format("{}.{}", place, name));
        } else {
            JsonReader inner(json, place);
            if constexpr (HasFields<Value>)
                inner.include(fieldsOf(value));
            else
                storedKeys(inner, value);
            inner.refuseUnknownKeys();
        }
    }

private:
    JsonReader(const Json& object, std::string place);

    static void expect(bool condition, const std::string& place, std::string_view what);
    static double readReal(const Json& json, const std::string& place);
    static size_t readName(const Json& json, const std::vector<std::string_view>& names,
                           const std::string& place);
    static std::string readBytes(const Json& json, size_t bytesEach, const std::string& place);
    std::string placeOf(const std::string& key) const;
    void refuseUnknownKeys() const;

    const Json& object_;
    std::string place_;
    std::set<std::string> known_;
};

/// Stores a member of any type. The field has a flag only if the description says how to parse one.
template <class Member>
Field storedField(Member& member, Field description) {
    if (!description.store)
        description.store = [&member] { return JsonWriter::jsonOf(member); };
    if (!description.load)
        description.load = [&member](const Json& json, const std::string& place) {
            JsonReader::read(json, member, place);
        };
    return description;
}

/// Stores a struct as one object under `key`, while its fields keep their own flags.
template <HasFields Member>
Fields nestedFields(Member& member, const std::string& key) {
    Fields fields = fieldsOf(member);
    for (Field& inner : fields)
        inner.key.clear();
    fields.push_back(storedField(member, {.key = key}));
    return fields;
}

} // namespace jostle
