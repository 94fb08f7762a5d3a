#pragma once

#include <string_view>

namespace jostle {

/// The precision of the products in heavy convolutions. Sums, and all other work, are always fp32.
enum class Precision { Fp32, Bf16 };

inline std::string_view nameOf(Precision precision) {
    return precision == Precision::Fp32 ? "fp32" : "bf16";
}

} // namespace jostle
