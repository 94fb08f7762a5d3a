#pragma once

#include "core/error.h"

#include <cstring>
#include <span>
#include <type_traits>

/// Results as bytes, on their way to another rank or to a journal.
namespace jostle {

template <class Value>
concept Plain = std::is_trivially_copyable_v<Value> && !std::ranges::range<Value>;

class Packer {
public:
    template <Plain Value>
    Packer& add(const Value& value) {
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
        return *this;
    }

    template <std::ranges::contiguous_range List>
    Packer& add(const List& list) {
        static_assert(Plain<std::ranges::range_value_t<List>>);
        add(static_cast<uint64_t>(list.size()));
        if (!list.empty())
            bytes_.append(reinterpret_cast<const char*>(list.data()), std::span(list).size_bytes());
        return *this;
    }

    std::string release() { return std::move(bytes_); }

private:
    std::string bytes_;
};

/// Takes things out in the order in which they were added.
class Unpacker {
public:
    explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

    bool atEnd() const { return rest_.empty(); }

    template <Plain Value>
    Value take() {
        const std::string_view bytes = cut(1, sizeof(Value));
        Value value;
        std::memcpy(&value, bytes.data(), bytes.size());
        return value;
    }

    template <Plain Value>
    std::vector<Value> takeList() {
        const std::string_view bytes = cut(take<uint64_t>(), sizeof(Value));
        std::vector<Value> list(bytes.size() / sizeof(Value));
        if (!list.empty())
            std::memcpy(list.data(), bytes.data(), bytes.size());
        return list;
    }

    std::string_view takeText() { return cut(take<uint64_t>(), 1); }

private:
    std::string_view cut(uint64_t count, size_t width) {
        if (count > rest_.size() / width)
            refuse("A stored result is cut short.");
        const std::string_view taken = rest_.substr(0, count * width);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::string_view rest_;
};

} // namespace jostle
