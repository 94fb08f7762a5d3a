#include "corruptions/families.h"
#include "corruptions/pictures.h"
#include "corruptions/severity.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

namespace jostle {
namespace {

constexpr SeverityTable gaussianDeviations{{.08, .12, .18, .26, .38}, {.04, .06, .08, .09, .1}};
constexpr SeverityTable photonsInWhite{{60, 25, 12, 5, 3}, {500, 250, 100, 75, 50}};
constexpr SeverityTable impulseShares{{.03, .06, .09, .17, .27}, {.01, .02, .03, .05, .07}};

cv::Mat addGaussianNoise(const cv::Mat& picture, const Severity& severity, const RandomKey& key) {
    return picture +
           severity.of(gaussianDeviations, 0) * normalField(picture.size(), picture.channels(), key);
}

/// Has a row for each 8-bit level, with Poisson's distribution function at the counts under `photons`.
cv::Mat1f poissonTable(int photons) {
    cv::Mat1f table(256, photons);
    for (int level = 0; level < table.rows; ++level) {
        const double mean = photons * level / 255.0;
        double probability = std::exp(-mean);
        double total = 0;
        for (int count = 0; count < photons; ++count) {
            total += probability;
            table(level, count) = static_cast<float>(total);
            probability *= mean / (count + 1);
        }
    }
    return table;
}

std::map<int, cv::Mat1f> allPoissonTables() {
    std::map<int, cv::Mat1f> tables;
    for (const auto& row : {photonsInWhite.large, photonsInWhite.small})
        for (const double photons : row)
            tables[cvRound(photons)] = poissonTable(cvRound(photons));
    return tables;
}

/// Each count comes from inverting the distribution at one draw, so a value errs the same way at every
/// severity.
cv::Mat addShotNoise(const cv::Mat& picture, const Severity& severity, const RandomKey& key) {
    static const std::map<int, cv::Mat1f> tables = allPoissonTables();
    const int photons = cvRound(severity.of(photonsInWhite));
    const cv::Mat1f& table = tables.at(photons);
    const std::span<const float> clean = valuesOf(picture);
    cv::Mat noisy = symmetricField(picture.size(), picture.channels(), key);
    for (size_t i = 0; float& value : valuesOf(noisy)) {
        const float* totals = table[toLevel(clean[i++])];
        const float draw = (value + 1) / 2;
        const auto count = std::lower_bound(totals, totals + photons, draw) - totals;
        value = static_cast<float>(count) / static_cast<float>(photons);
    }
    return noisy;
}

cv::Mat addImpulseNoise(const cv::Mat& picture, const Severity& severity, const RandomKey& key) {
    const double share = severity.of(impulseShares, 0);
    const std::span<const float> clean = valuesOf(picture);
    cv::Mat noisy = symmetricField(picture.size(), picture.channels(), key);
    for (size_t i = 0; float& value : valuesOf(noisy)) {
        const float impulse = value > 0 ? 1 : 0;
        value = std::abs(value) < share ? impulse : clean[i];
        ++i;
    }
    return noisy;
}

} // namespace

Corruption gaussianNoiseCorruption() {
    return {.name = "gaussian-noise",
            .title = "Gaussian noise",
            .family = "Noise",
            .help = "Adds normal noise to every value, as a sensor does in poor light.",
            .scale = severityScale(),
            .isRandom = true,
            .apply = atAnySeverity<addGaussianNoise>};
}

Corruption shotNoiseCorruption() {
    return {.name = "shot-noise",
            .title = "Shot noise",
            .family = "Noise",
            .help = "Counts few photons for each value, so that bright parts are the noisiest.",
            .scale = severityScale(),
            .isRandom = true,
            .apply = fadingBetweenSeverities<addShotNoise>};
}

Corruption impulseNoiseCorruption() {
    return {.name = "impulse-noise",
            .title = "Impulse noise",
            .family = "Noise",
            .help = "Sets a share of the values to black or white, as bit errors do.",
            .scale = severityScale(),
            .isRandom = true,
            .apply = atAnySeverity<addImpulseNoise>};
}

} // namespace jostle
