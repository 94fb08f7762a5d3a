#pragma once

#include "corruptions/corruption.h"

namespace jostle {

Corruption gaussianNoiseCorruption();
Corruption shotNoiseCorruption();
Corruption impulseNoiseCorruption();

Corruption defocusBlurCorruption();
Corruption glassBlurCorruption();
Corruption motionBlurCorruption();
Corruption zoomBlurCorruption();

Corruption snowCorruption();
Corruption frostCorruption();
Corruption fogCorruption();
Corruption brightnessCorruption();

Corruption contrastCorruption();
Corruption elasticCorruption();
Corruption pixelateCorruption();
Corruption jpegCorruption();

Corruption rotateCorruption();
Corruption shiftCorruption();
Corruption scaleCorruption();

} // namespace jostle
