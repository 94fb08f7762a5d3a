#include "io/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace jostle {
namespace {

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

std::string_view takeDigits(std::string_view& text) {
    const auto length = static_cast<size_t>(std::ranges::find_if_not(text, isDigit) - text.begin());
    std::string_view digits = text.substr(0, length);
    text.remove_prefix(length);
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
    return digits;
}

} // namespace

std::string_view trim(std::string_view text) {
    for (size_t before = 0; before != text.size();) {
        before = text.size();
        for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0"}) {
            if (text.starts_with(space))
                text.remove_prefix(space.size());
            if (text.ends_with(space))
                text.remove_suffix(space.size());
        }
    }
    return text;
}

std::string lowerCase(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower)
        if (letter >= 'A' && letter <= 'Z')
            letter = static_cast<char>(letter - 'A' + 'a');
    return lower;
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts;
    for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.emplace_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.emplace_back(text);
    return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
    for (size_t i = 0; i < parts.size(); ++i)
        text.append(i == 0 ? "" : separator).append(parts[i]);
    return text;
}

std::string joinSome(const std::vector<std::string>& parts, size_t most) {
    if (parts.size() <= most)
        return join(parts);
    return fmt::format("{} and {} more", join({parts.begin(), parts.begin() + static_cast<ptrdiff_t>(most)}),
                       parts.size() - most);
}

std::string counted(size_t count, std::string_view noun) {
    std::string digits = std::to_string(count);
    for (auto at = static_cast<ptrdiff_t>(digits.size()) - 3; at > 0; at -= 3)
        digits.insert(static_cast<size_t>(at), ",");
    if (count == 1)
        return fmt::format("{} {}", digits, noun);
    if (noun.ends_with("gy"))
        return fmt::format("{} {}ies", digits, noun.substr(0, noun.size() - 1));
    return fmt::format("{} {}{}", digits, noun, noun.ends_with('s') ? "es" : "s");
}

std::optional<double> parseDecimal(std::string_view text) {
    text = trim(text);
    if (text.starts_with('+'))
        text.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
        return std::nullopt;
    return value;
}

std::optional<double> parseNumber(std::string_view text) {
    text = trim(text);
    const bool percent = text.ends_with('%');
    const size_t end = percent ? text.size() - 1 : text.find('/');
    if (end == std::string_view::npos)
        return parseDecimal(text);
    const auto numerator = parseDecimal(text.substr(0, end));
    const auto denominator = percent ? 100.0 : parseDecimal(text.substr(end + 1));
    if (!numerator || !denominator || !std::isfinite(*numerator / *denominator))
        return std::nullopt;
    return *numerator / *denominator;
}

bool naturalLess(std::string_view first, std::string_view second) {
    std::string_view left = first;
    std::string_view right = second;
    while (!left.empty() && !right.empty()) {
        if (isDigit(left[0]) && isDigit(right[0])) {
            const std::string_view a = takeDigits(left);
            const std::string_view b = takeDigits(right);
            if (a != b)
                return a.size() != b.size() ? a.size() < b.size() : a < b;
        } else if (left[0] != right[0]) {
            return left < right;
        } else {
            left.remove_prefix(1);
            right.remove_prefix(1);
        }
    }
    return left.empty() && right.empty() ? first < second : left.empty();
}

bool matchesGlob(std::string_view pattern, std::string_view text) {
    size_t inPattern = 0;
    size_t inText = 0;
    size_t star = std::string_view::npos;
    size_t starText = 0;
    while (inText < text.size()) {
        if (inPattern < pattern.size() && pattern[inPattern] == '*') {
            star = inPattern++;
            starText = inText;
        } else if (inPattern < pattern.size() &&
                   (pattern[inPattern] == '?' || pattern[inPattern] == text[inText])) {
            ++inPattern;
            ++inText;
        } else if (star != std::string_view::npos) {
            inPattern = star + 1;
            inText = ++starText;
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*', inPattern) == std::string_view::npos;
}

} // namespace jostle
