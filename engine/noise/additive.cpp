#include "kernels/kernels.h"
#include "noise/noise_model.h"

#include <cmath>

// The noise models of the form w + level · direction.

namespace jostle {
namespace {

using Kind = LevelUnit::Kind;

TensorNoise along(const TensorPtr& tensor, std::vector<float> direction, double scale) {
    return [tensor, scale, direction = std::move(direction)](double level) {
        // The result is made in pieces, which stay in cache between being zeroed and being filled.
        constexpr size_t piece = 4096;
        Tensor noisy{tensor->shape, {}};
        noisy.values.reserve(direction.size());
        for (size_t at = 0; at < direction.size(); at += piece) {
            noisy.values.resize(std::min(at + piece, direction.size()));
            kernels::addScaled(std::span(tensor->values).subspan(at), static_cast<float>(level * scale),
                               std::span(direction).subspan(at), std::span(noisy.values).subspan(at));
        }
        return noisy;
    };
}

std::vector<float> normals(const TensorPtr& tensor, const RandomKey& key) {
    std::vector<float> values(tensor->values.size());
    key.fillNormal(values);
    return values;
}

double rootMeanSquare(const TensorPtr& tensor) {
    return std::sqrt(kernels::sumOfSquares(tensor->values) / static_cast<double>(tensor->values.size()));
}

} // namespace

NoiseModel gaussianNoise() {
    return {"gaussian",
            "Gaussian",
            "Adds normal noise, with σ as a share of each tensor's root mean square.",
            {Kind::Share, "σ", "a share of each tensor's RMS"},
            [](const TensorPtr& tensor, const RandomKey& key, const SettingValues&, const TensorPlace&) {
                return along(tensor, normals(tensor, key), rootMeanSquare(tensor));
            }};
}

NoiseModel absoluteGaussianNoise() {
    return {"gaussian-absolute",
            "Gaussian, absolute",
            "Adds normal noise with the same σ for every tensor.",
            {Kind::Amount, "σ", "in the weights' own units"},
            [](const TensorPtr& tensor, const RandomKey& key, const SettingValues&, const TensorPlace&) {
                return along(tensor, normals(tensor, key), 1);
            }};
}

NoiseModel multiplicativeNoise() {
    return {"multiplicative",
            "Multiplicative",
            "Multiplies each weight by 1 plus normal noise.",
            {Kind::Share, "σ", "a share of each weight"},
            [](const TensorPtr& tensor, const RandomKey& key, const SettingValues&, const TensorPlace&) {
                std::vector<float> direction = normals(tensor, key);
                kernels::binary(kernels::Binary::Multiply, {direction.data(), 1}, {tensor->values.data(), 1},
                                direction.data(), direction.size());
                return along(tensor, std::move(direction), 1);
            }};
}

NoiseModel uniformNoise() {
    return {"uniform",
            "Uniform",
            "Adds uniform noise, up to a share of each tensor's root mean square.",
            {Kind::Share, "±", "the largest change as a share of each tensor's RMS"},
            [](const TensorPtr& tensor, const RandomKey& key, const SettingValues&, const TensorPlace&) {
                std::vector<float> direction(tensor->values.size());
                key.fillSymmetric(direction);
                return along(tensor, std::move(direction), rootMeanSquare(tensor));
            }};
}

NoiseModel shiftNoise() {
    return {.name = "shift",
            .title = "Shift",
            .help = "Adds the same number to every weight.",
            .unit = {.kind = Kind::Amount,
                     .symbol = "+",
                     .meaning = "what is added to every weight",
                     .least = -1e9},
            .draw =
                [](const TensorPtr& tensor, const RandomKey&, const SettingValues&, const TensorPlace&) {
                    return along(tensor, std::vector<float>(tensor->values.size(), 1), 1);
                },
            .isRandom = false};
}

} // namespace jostle
