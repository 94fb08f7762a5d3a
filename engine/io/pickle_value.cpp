#include "io/pickle.h"

#include <algorithm>
#include <ranges>

// What a reader asks of the values in a pickle.
namespace jostle::pickle {
namespace {

[[noreturn]] void refuseKind(std::string_view wanted) {
    refuse("Its pickle has something else where {} belongs.", wanted);
}

} // namespace

const Value* Value::find(std::string_view key) const {
    // As in Python, the last entry under a key counts.
    for (const auto& [name, value] : std::views::reverse(entries))
        if (name->isString() && name->text == key)
            return value;
    return nullptr;
}

const Value& Value::item(size_t index) const {
    if (index >= items.size())
        refuseKind("a longer list");
    return *items[index];
}

int64_t Value::asInteger() const {
    if (kind != Kind::Integer)
        refuseKind("a whole number");
    return integer;
}

double Value::asReal() const {
    return kind == Kind::Real ? real : static_cast<double>(asInteger());
}

std::string_view Value::asString() const {
    if (!isString())
        refuseKind("a string");
    return text;
}

std::vector<int64_t> Value::asIntegers() const {
    if (kind != Kind::List)
        refuseKind("a list");
    std::vector<int64_t> numbers(items.size());
    std::ranges::transform(items, numbers.begin(), &Value::asInteger);
    return numbers;
}

std::string Value::asBytes() const {
    if (!isObject("_codecs.encode"))
        return std::string(asString());
    if (item(1).asString() != "latin1")
        refuseKind("a string of bytes");
    // Each byte is the character of that number, which UTF-8 spells with two bytes from 128 on.
    std::string bytes;
    int high = 0;
    for (const char unit : item(0).asString()) {
        const int code = static_cast<uint8_t>(unit);
        if (code >= 0xc0)
            high = (code & 3) << 6;
        else
            bytes += static_cast<char>(code < 0x80 ? code : high | (code & 0x3f));
    }
    return bytes;
}

} // namespace jostle::pickle
