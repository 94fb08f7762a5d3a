#pragma once

#include "core/error.h"

#include <nlohmann/json.hpp>

/// Private to the readers. `readModel` turns the library's exceptions into refusals.
namespace jostle::formats {

using Json = nlohmann::json;

/// Also takes Python's NaN and Infinity, as null and ±1e38. `name` is for the message.
Json parseJson(std::string_view text, std::string_view name);
Json readJson(const std::string& path);

/// Null if it is missing, or `object` is no object.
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
