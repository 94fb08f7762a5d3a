#pragma once

#include "settings/setting.h"

namespace jostle {

/// The settings of plain training, or of a client's own.
const std::vector<Setting>& trainingSettings(bool federated);

/// Those settings, checked and with their defaults.
struct Recipe {
    Recipe(const SettingValues& chosen, bool federated);

    SettingValues values;
    size_t epochs;
    size_t batch; ///< 0 is all samples.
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
