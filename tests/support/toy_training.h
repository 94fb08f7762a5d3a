#pragma once

#include "experiments/training/training_run.h"
#include "support/support.h"

namespace jostle::testing {

/// An untrained network on 8×8 grey images, with a sigmoid head "bright" and a three-class head "side".
std::string twoHeadLearner(const Scratch& scratch, bool withNormAndDropout = false);

/// Pictures that it can learn, with a labels.csv that also has the column "client". Returns their folder.
/// With `gaps`, every third sample lacks its label for "bright".
std::string learnablePictures(const Scratch& scratch, const std::string& name, size_t count,
                              bool gaps = false);

/// That network on 60 training and 30 test pictures.
std::shared_ptr<const TrainingData> toyTrainingData(const Scratch& scratch, int threads = 2,
                                                    bool withNormAndDropout = false);

bool sameWeights(const WeightSet& first, const WeightSet& second);

} // namespace jostle::testing
