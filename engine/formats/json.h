#pragma once

#include "core/error.h"

#include <cmath>
#include <concepts>
#include <limits>
#include <nlohmann/json.hpp>

/// This header is private to the readers. `readModel` turns the library's exceptions into refusals.
namespace jostle::formats {

/// The library casts any real to the integer that is asked for, which is undefined if it doesn't fit.
template <class Type, class = void>
struct CheckedSerializer : nlohmann::adl_serializer<Type> {};

template <std::integral Type>
struct CheckedSerializer<Type> : nlohmann::adl_serializer<Type> {
    template <class Value>
    static void from_json(const Value& json, Type& result) { // NOLINT(readability-identifier-naming)
        using Limits = std::numeric_limits<Type>;
        if (json.is_number_float()) {
            const auto real = json.template get<double>();
            if (real < static_cast<double>(Limits::min()) || real >= std::ldexp(1.0, Limits::digits))
                refuse("It has {} where a whole number belongs, and that is out of range.", real);
        }
        // Python takes any number for a flag, and so Keras may have stored one.
        if (std::is_same_v<Type, bool> && json.is_number())
            result = json != 0;
        else
            nlohmann::from_json(json, result);
    }
};

using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, int64_t, uint64_t, double,
                                  std::allocator, CheckedSerializer>;

/// Parses JSON, and takes Python's NaN and Infinity as null and ±1e38. A refusal calls the text `name`.
Json parseJson(std::string_view text, std::string_view name);
Json readJson(const std::string& path);

/// Returns a JSON null if the key is missing, or if `object` is not an object.
const Json& member(const Json& object, const std::string& key);

template <class Type>
Type valueOr(const Json& object, const std::string& key, const Type& otherwise) {
    const Json& value = member(object, key);
    return value.is_null() ? otherwise : value.get<Type>();
}

inline std::string textOf(const Json& object, const std::string& key, const std::string& otherwise = {}) {
    return valueOr(object, key, otherwise);
}

} // namespace jostle::formats
