#pragma once

#include "attacks/attack.h"
#include "experiments/progress.h"
#include "experiments/statistics.h"
#include "experiments/study.h"
#include "noise/noise.h"

namespace jostle {

/// Accuracy over trials of weight noise, with a column for each level.
struct AccuracyMap {
    size_t columns = 0;
    std::vector<std::optional<Spread>> cells; ///< Row by row; none until it is measured.
    double clean = 0;
    size_t samples = 0; ///< The most that any cell has scored.
    double done = 0;
    Warnings warnings;

    bool isEmpty() const { return samples == 0; }
    const std::optional<Spread>& at(size_t row, size_t column) const { return cells[row * columns + column]; }
};

/// Counts right answers by cell and trial, on the way to a map.
class MapCounts {
public:
    MapCounts(size_t rows, size_t columns, size_t trials)
        : columns_(columns), trials_(trials), counts_(rows * columns * trials) {}

    void add(size_t row, size_t column, size_t trial, size_t right, size_t scored);
    AccuracyMap snapshot(double clean, double totalWork) const;

private:
    struct Count {
        size_t right = 0;
        size_t scored = 0;
    };

    size_t columns_;
    size_t trials_;
    std::vector<Count> counts_;
};

struct LayerRequest {
    NoiseChoice noise;
    std::vector<double> levels;
    size_t trials = 10;
    uint64_t seed = 0;

    bool operator==(const LayerRequest&) const = default;
};

/// A row for each chosen tensor, perturbed alone. Layers ahead of it are not computed again.
AccuracyMap layerSensitivity(const Study& study, const LayerRequest& request, const Control& control = {},
                             const Observer<AccuracyMap>& observer = {});

struct GridRequest {
    AttackChoice attack;
    std::vector<double> eps;
    NoiseChoice noise;
    std::vector<double> levels;
    size_t trials = 10;
    bool attackerSeesNoise = false;
    uint64_t seed = 0;

    bool operator==(const GridRequest&) const = default;
};

/// A row for each ε: the share of samples that the noisy model gets right both before and after the attack.
AccuracyMap attackNoiseGrid(const Study& study, const GridRequest& request, const Control& control = {},
                            const Observer<AccuracyMap>& observer = {});

} // namespace jostle
