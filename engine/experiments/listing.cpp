#include "experiments/listing.h"

#include "io/digest.h"
#include "io/files.h"

#include <filesystem>

namespace jostle {

Listing listingOf(const Study& study) {
    Digest names;
    for (size_t sample = 0; sample < study.samples.size(); ++sample)
        names.add(fileName(study.samples.name(sample)));
    return {.noun = std::string(study.samples.noun()), .sampleNames = names.hex()};
}

std::vector<std::string> dataPathsOf(const StudyRequest& request) {
    std::vector<std::string> paths = request.data;
    if (paths.empty())
        paths = {isSampleName(request.model) ? request.model : samplePhotos};
    for (std::string& path : paths) {
        // The sample models share one set.
        if (std::ranges::count(sampleModels(), path, &SampleModel::name) > 0)
            path = sampleModels().front().name;
        else if (!isSampleName(path))
            path = (std::filesystem::absolute(path) / "").lexically_normal().parent_path();
    }
    return paths;
}

} // namespace jostle
