#pragma once

#include "io/text.h"

#include <fmt/format.h>

namespace jostle {

/// Rounds to significant decimal digits. It goes through text, so that the result equals the number as typed.
inline double roundToDigits(double value, int digits) {
    return parseDecimal(fmt::format("{:.{}e}", value, digits - 1)).value_or(value);
}

} // namespace jostle
