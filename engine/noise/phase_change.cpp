#include "noise/noise_model.h"

#include <algorithm>
#include <cmath>

// The statistical model of Nandakumar et al. Conductances are in µS, and times in seconds.

namespace jostle {
namespace {

constexpr float fullConductance = 25;
constexpr double firstRead = 20;
constexpr double readTime = 250e-9;

struct Device {
    float programmed;
    float driftExponent;
    float readNoise; ///< This is a share of the conductance, before it grows with time.

    Device(float target, std::span<const float, 3> normals) {
        const float x = target / fullConductance;
        programmed = std::max(0.0F, target + (0.26348F + 1.9650F * x - 1.1731F * x * x) * normals[0]);
        const float logarithm = std::log(std::max(x, 1e-7F));
        driftExponent = std::abs(std::clamp(0.0244F - 0.0155F * logarithm, 0.049F, 0.1F) +
                                 std::clamp(-0.0059F - 0.0125F * logarithm, 0.008F, 0.045F) * normals[1]);
        readNoise = std::min(0.2F, 0.0088F / std::max(std::pow(programmed / fullConductance, 0.65F), 1e-3F)) *
                    normals[2];
    }

    float read(float logAge, float noiseGrowth) const {
        return std::max(0.0F, programmed * std::exp(-driftExponent * logAge) * (1 + readNoise * noiseGrowth));
    }
};

TensorNoise draw(const TensorPtr& tensor, const RandomKey& key, const SettingValues& settings,
                 const TensorPlace&) {
    const auto [least, most] = std::ranges::minmax(tensor->values);
    const float unit = std::max(-least, most) / fullConductance;
    std::vector<Device> devices; // Each weight has a positive device and then a negative one.
    devices.reserve(2 * tensor->values.size());
    double programmedSum = 0;
    for (size_t i = 0; i < tensor->values.size(); ++i) {
        float normals[6];
        key.with(i).fillNormal(normals);
        const float target = unit > 0 ? tensor->values[i] / unit : 0;
        devices.emplace_back(std::max(target, 0.0F), std::span(normals).first<3>());
        devices.emplace_back(std::max(-target, 0.0F), std::span(normals).last<3>());
        programmedSum += std::abs(devices[2 * i].programmed - devices[2 * i + 1].programmed);
    }

    const bool compensated = settings.at("compensation") != 0;
    return [=, shape = tensor->shape, devices = std::move(devices)](double level) {
        const double time = level + firstRead;
        const auto logAge = static_cast<float>(std::log(time / firstRead));
        const auto growth = static_cast<float>(std::sqrt(std::log((time + readTime) / (2 * readTime))));
        Tensor result = Tensor::filled(shape, 0);
        double sum = 0;
        for (size_t i = 0; i < result.values.size(); ++i) {
            result.values[i] = devices[2 * i].read(logAge, growth) - devices[2 * i + 1].read(logAge, growth);
            sum += std::abs(result.values[i]);
        }
        const auto scale = static_cast<float>(unit * (compensated && sum > 0 ? programmedSum / sum : 1));
        for (float& value : result.values)
            value *= scale;
        return result;
    };
}

} // namespace

NoiseModel phaseChangeMemory() {
    constexpr double day = 86400;
    return {.name = "pcm",
            .title = "Phase-change memory",
            .help = "Stores the weights in analogue devices with programming noise, drift and read noise.",
            .unit = {.kind = LevelUnit::Kind::Seconds,
                     .symbol = "t",
                     .meaning = "the time since programming",
                     .grid = {1, 10, 60, 600, 3600, day, 7 * day, 30 * day, 365 * day, 3650 * day},
                     .most = 1e12},
            .draw = draw,
            .settings = {{"compensation", "Drift compensation",
                          "Rescale each tensor to its mean magnitude at programming.", Setting::Kind::Flag, 1,
                          0, 1}}};
}

} // namespace jostle
