#include "study/mask.h"

#include "io/files.h"

#include <algorithm>

namespace jostle {

std::shared_ptr<const Image> readMask(const Study& study, const std::string& path) {
    study.requireSamples();
    InputSpec plane = study.classifier.input();
    plane.channels = 1;
    Image mask = fitImage(readImage(path), plane, study.samples.store->fit());
    for (size_t i = 0; i < mask.pixels.size(); ++i)
        mask.pixels[i] = mask.pixels[i] * (mask.alpha.empty() ? 1 : mask.alpha[i]) < 0.5F ? 0 : 1;
    mask.alpha.clear();
    if (std::ranges::max(mask.pixels) == 0)
        refuse("The mask {} has no white where the model looks, so the attack could change nothing.",
               fileName(path));
    return std::make_shared<const Image>(std::move(mask));
}

} // namespace jostle
