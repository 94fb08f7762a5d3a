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
        Tensor noisy = *tensor;
        kernels::addScaled(noisy.values, static_cast<float>(level * rms), normals, noisy.values);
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
