#include "formats/tracked_json.h"

#include "formats/consumption.h"

namespace jostle::formats {

const Json& TrackedJson::operator[](const std::string& key) {
    consumed_.insert(key);
    return member(object_, key);
}

const Json& TrackedJson::at(const std::string& key) {
    consumed_.insert(key);
    return object_.at(key);
}

std::vector<std::string> TrackedJson::leftOver(std::string_view harmless) const {
    std::vector<std::string> keys;
    if (!object_.is_object())
        return keys;
    for (const auto& item : object_.items())
        if (!item.value().is_null() && !consumed_.contains(item.key()) && !isListed(item.key(), harmless))
            keys.push_back(item.key());
    return keys;
}

} // namespace jostle::formats
