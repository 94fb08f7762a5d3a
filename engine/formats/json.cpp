#include "formats/json.h"

#include "core/limits.h"
#include "io/files.h"
#include "io/text.h"

namespace jostle::formats {

Json parseJson(std::string_view text, std::string_view name) {
    constexpr int deepest = limits::jsonNesting;
    std::string strict;
    bool quoted = false;
    int depth = 0;
    for (size_t at = 0; at < text.size(); ++at) {
        const std::string_view rest = text.substr(at);
        if (quoted && rest[0] == '\\') {
            strict += rest.substr(0, 2);
            ++at;
        } else if (!quoted && (rest.starts_with("NaN") || rest.starts_with("Infinity"))) {
            strict += rest[0] == 'N' ? "null" : "1e38";
            at += rest[0] == 'N' ? 2 : 7;
        } else {
            if (rest[0] == '"')
                quoted = !quoted;
            else if (!quoted && (rest[0] == '[' || rest[0] == '{'))
                ++depth;
            else if (!quoted && (rest[0] == ']' || rest[0] == '}'))
                --depth;
            if (depth > deepest)
                refuse("Its {} is nested more than {} deep.", name, deepest);
            strict += rest[0];
        }
    }
    Json parsed = Json::parse(strict, nullptr, false);
    if (parsed.is_discarded())
        refuse("Its {} is not valid JSON: it may be damaged, or cut short.", name);
    return parsed;
}

Json readJson(const std::string& path) {
    return parseJson(readTextFile(path), fileName(path));
}

const Json& member(const Json& object, const std::string& key) {
    static const Json none;
    const auto found = object.find(key);
    return found == object.end() ? none : *found;
}

} // namespace jostle::formats
