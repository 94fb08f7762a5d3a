#pragma once

#include "settings/setting.h"

namespace jostle {

/// The settings of plain training, or of a federated client's local training.
const std::vector<Setting>& trainingSettings(bool federated);

/// The values of the training settings, checked and completed with their defaults.
struct Recipe {
    Recipe(const SettingValues& chosen, bool federated);

    SettingValues values;
    size_t epochs;
    size_t batch; ///< A batch of 0 stands for all the samples.
    bool adam;
    double rate;
    double momentum;
    double weightDecay;
    bool cosine;
    bool reinitialize;
    double attackEps;
    size_t attackSteps;
};

} // namespace jostle
