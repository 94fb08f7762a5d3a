#pragma once

#include "study/study.h"

/// What the user has confirmed about a model is kept in the window's settings, under the model's hash. The
/// command line never reads it.
namespace jostle {

/// Keeps what the study's request states about its model, in place of what was kept before.
void rememberChoices(const Study& study);
void forgetChoices(const Study& study);

/// Whether this flag's value is kept for the study's model. Without a flag, it says whether any is.
bool isRemembered(const Study& study, const std::string& flag = {});

/// Returns the study's request without the kept choices.
StudyRequest withoutRememberedChoices(const Study& study);

/// Returns the study's request with the kept choices, wherever the request makes none of its own.
StudyRequest withRememberedChoices(const Study& study);

} // namespace jostle
