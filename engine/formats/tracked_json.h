#pragma once

#include "formats/json.h"

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace jostle::formats {

/// A JSON object that remembers which keys were asked for, so that a reader can name the rest.
class TrackedJson {
public:
    /// `object` must outlive this.
    explicit TrackedJson(const Json& object) : object_(object) {}

    /// Returns a JSON null if the key is missing.
    const Json& operator[](const std::string& key);
    /// Throws the JSON library's exception if the key is missing.
    const Json& at(const std::string& key);
    bool contains(const std::string& key) const { return object_.contains(key); }

    template <class Type>
    Type valueOr(const std::string& key, const Type& otherwise) {
        consumed_.insert(key);
        return formats::valueOr(object_, key, otherwise);
    }

    std::string text(const std::string& key, const std::string& otherwise = {}) {
        return valueOr(key, otherwise);
    }

    /// The keys that nobody asked for, without those that are null or that `harmless` lists for `isListed`.
    std::vector<std::string> leftOver(std::string_view harmless) const;

private:
    const Json& object_;
    std::set<std::string> consumed_;
};

} // namespace jostle::formats
