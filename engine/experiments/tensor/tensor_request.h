#pragma once

#include "experiments/common/shared_fields.h"

namespace jostle {

/// Asks for one tensor before and after the noise. Experiment files don't keep the answer, so this is not a
/// kind of experiment.
struct TensorRequest {
    NoiseChoice noise;
    std::string shown;
    double level = 0;
    uint64_t trial = 0;
    uint64_t seed = 0;

    bool operator==(const TensorRequest&) const = default;
};

inline Fields fieldsOf(TensorRequest& request) {
    return joined(
        {noiseFields(request.noise),
         {field(request.shown, {.flag = "show",
                                .help = "The tensor to show. Default: the one that --tensors names.",
                                .placeholder = "NAME",
                                .heading = noiseHeading}),
          levelField(request.level, request.noise), trialField(request.trial), seedField(request.seed)}});
}

} // namespace jostle
