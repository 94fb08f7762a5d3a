#pragma once

#include "document/training_setup.h"

#include <QWidget>

namespace jostle {

/// The Train page's presets. It marks the one that the settings match, and explains it.
class PresetList : public QWidget {
public:
    explicit PresetList(TrainingSetup& setup);
};

} // namespace jostle
