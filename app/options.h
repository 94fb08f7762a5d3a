#pragma once

#include "core/precision.h"
#include "settings/field.h"
#include "study/study_request.h"

namespace jostle {

/// The flags that the window and every command on a study take.
struct StudyOptions {
    StudyRequest study;
    std::string input;

    // A command that has no use for these three still takes them, so that a script can give all commands the
    // same.
    uint64_t seed = 0;
    Precision precision = Precision::Fp32;
    std::vector<std::string> assignments;

    /// Given both flags, a command that `wantsSet` takes --data, and any other takes --input.
    StudyRequest request(bool wantsSet) const;
};

Fields fieldsOf(StudyOptions& options);

} // namespace jostle
