#include "experiments/json_fields.h"

#include <openssl/evp.h>

namespace jostle::stored {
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

} // namespace jostle::stored
