#include "core/kernels.h"
#include "noise/noise.h"

#include <cmath>

namespace jostle {
namespace {

TensorNoise draw(const TensorPtr& tensor, const RandomKey& key, const SettingValues&) {
    std::vector<float> normals(tensor->values.size());
    key.fillNormal(normals);
    const double rms = std::sqrt(kernels::sumOfSquares(tensor->values) / static_cast<double>(normals.size()));
    return [tensor, rms, normals = std::move(normals)](double level) {
        // In pieces that stay in cache between being zeroed and being filled.
        constexpr size_t piece = 4096;
        Tensor noisy{tensor->shape, {}};
        noisy.values.reserve(normals.size());
        for (size_t at = 0; at < normals.size(); at += piece) {
            noisy.values.resize(std::min(at + piece, normals.size()));
            kernels::addScaled(std::span(tensor->values).subspan(at), static_cast<float>(level * rms),
                               std::span(normals).subspan(at), std::span(noisy.values).subspan(at));
        }
        return noisy;
    };
}

} // namespace

NoiseModel gaussianNoise() {
    return {"gaussian",
            "Gaussian",
            "Adds normal noise, with σ as a share of each tensor's root mean square.",
            {},
            draw};
}

} // namespace jostle
