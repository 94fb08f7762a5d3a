#pragma once

#include "core/error.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>
#include <set>
#include <span>
#include <utility>

/// Writes and reads a struct from one list of its fields: `fields(io, value)`, which calls `io(key, member)`.
namespace jostle::stored {

using Json = nlohmann::ordered_json;

std::string toBase64(std::string_view bytes);
std::optional<std::string> fromBase64(std::string_view text);

/// A member that is stored as base64.
template <class List>
struct Packed {
    List& list;
};

/// An enumeration that is stored by name.
template <class Enum>
struct Named {
    Enum& value;
    std::vector<std::string_view> names;
};

template <class Type, template <class...> class Template>
constexpr bool isA = false;
template <template <class...> class Template, class... Arguments>
constexpr bool isA<Template<Arguments...>, Template> = true;

class Writer {
public:
    static constexpr bool reads = false;

    template <class Value>
    void operator()(const char* key, const Value& value) {
        object[key] = jsonOf(value);
    }

    template <class Value>
    static Json jsonOf(const Value& value) {
        if constexpr (std::is_floating_point_v<Value>) {
            return std::isfinite(value) ? Json(value)
                                        : Json(std::isnan(value) ? "nan"
                                               : value > 0       ? "inf"
                                                                 : "-inf");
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
            Writer inner;
            fields(inner, const_cast<Value&>(value)); // A writer only looks.
            return std::move(inner.object);
        }
    }

    Json object = Json::object();
};

/// A key that is left out keeps its default. One that is unknown is refused, since it is probably mistyped.
class Reader {
public:
    static constexpr bool reads = true;

    template <class Value>
    void operator()(const char* key, Value&& value) {
        known_.insert(key);
        if (has(key))
            read(object_.at(key), value, place_.empty() ? key : place_ + '.' + key);
    }

    bool has(const char* key) const { return object_.contains(key) && !object_.at(key).is_null(); }
    void require(bool condition, std::string_view what) const { expect(condition, place_, what); }

    template <class Value>
    static void read(const Json& json, Value& value, const std::string& place) {
        if constexpr (std::is_same_v<Value, Json>) {
            value = json;
        } else if constexpr (std::is_same_v<Value, bool>) {
            expect(json.is_boolean(), place, "true or false");
            value = json.get<bool>();
        } else if constexpr (std::is_floating_point_v<Value>) {
            expect(json.is_number() || json == "nan" || json == "inf" || json == "-inf", place, "a number");
            value = json.is_number() ? json.get<Value>() : std::stod(json.get<std::string>());
        } else if constexpr (std::is_integral_v<Value>) {
            expect(json.is_number_unsigned()
                       ? std::in_range<Value>(json.get<uint64_t>())
                       : json.is_number_integer() && std::in_range<Value>(json.get<int64_t>()),
                   place, std::is_signed_v<Value> ? "a whole number" : "a whole number from 0 up");
            value = json.get<Value>();
        } else if constexpr (std::is_same_v<Value, std::string>) {
            expect(json.is_string(), place, "a text");
            value = json.get<std::string>();
        } else if constexpr (isA<Value, Named>) {
            const auto name = std::ranges::find(value.names, json.is_string() ? json.get<std::string>() : "");
            std::string choices;
            for (const std::string_view each : value.names)
                choices += fmt::format("{}\"{}\"", choices.empty() ? "one of " : ", ", each);
            expect(name != value.names.end(), place, choices);
            value.value =
                static_cast<std::remove_reference_t<decltype(value.value)>>(name - value.names.begin());
        } else if constexpr (isA<Value, Packed>) {
            const auto bytes =
                json.is_string() ? fromBase64(json.get_ref<const std::string&>()) : std::nullopt;
            expect(bytes && bytes->size() % sizeof value.list[0] == 0, place, "base64");
            value.list.resize(bytes->size() / sizeof value.list[0]);
            std::ranges::copy(*bytes, reinterpret_cast<char*>(value.list.data()));
        } else if constexpr (isA<Value, std::optional>) {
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
            expect(json.is_object(), place, "an object");
            Reader inner(json, place);
            fields(inner, value);
            for (const auto& [name, each] : json.items())
                if (!inner.known_.contains(name))
                    refuse("Its key \"{}{}\" is unknown.", place.empty() ? "" : place + '.', name);
        }
    }

private:
    Reader(const Json& object, std::string place) : object_(object), place_(std::move(place)) {}

    static void expect(bool condition, const std::string& place, std::string_view what) {
        if (!condition)
            refuse("Its \"{}\" must be {}.", place, what);
    }

    const Json& object_;
    std::string place_;
    std::set<std::string> known_;
};

} // namespace jostle::stored
