#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace jostle {

/// A quick 64-bit hash that tells whether things have changed by accident. It is stored in files, so the same
/// parts always give the same value.
class Digest {
public:
    Digest& add(std::string_view bytes);
    Digest& add(uint64_t number) { return add({reinterpret_cast<const char*>(&number), sizeof number}); }
    Digest& add(std::span<const float> values) {
        return add({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    }

    uint64_t value() const { return value_; }
    std::string hex() const;

private:
    uint64_t value_ = 0;
};

} // namespace jostle
