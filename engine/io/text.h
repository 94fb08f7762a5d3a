#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jostle {

std::string_view trim(std::string_view text);
std::string lowerCase(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// Joins the first `most` parts, and counts the rest, as in "a, b, c and 12 more".
std::string joinSome(const std::vector<std::string>& parts, size_t most = 3);

/// Writes a count with its noun, as in "1 image" or "2 images".
std::string counted(size_t count, std::string_view noun);

/// Parses a finite decimal number with a point, whatever the locale.
std::optional<double> parseDecimal(std::string_view text);

/// Parses a decimal number, a fraction (8/255) or a percentage (5%).
std::optional<double> parseNumber(std::string_view text);

/// Orders runs of digits by their value, so that "2" comes before "10".
bool naturalLess(std::string_view first, std::string_view second);

/// `*` stands for any run of characters and `?` for one.
bool matchesGlob(std::string_view pattern, std::string_view text);

} // namespace jostle
