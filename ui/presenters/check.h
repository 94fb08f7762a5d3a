#pragma once

#include "presenters/presenters.h"

namespace jostle {

enum class CheckVerdict { Passed, Failed, Unfinished };

/// A check that was stopped has failed if it had already found a failure.
CheckVerdict verdictOf(const Run<CheckKind>& run);

/// Returns "Passed", "Failed" or "Not finished".
QString titleOf(CheckVerdict verdict);

/// Returns a sentence such as "2 of 6 requirements are not met."
QString describeVerdict(const Run<CheckKind>& run);

/// Returns a text such as "100 images", or "10 of 100 images" where some could not be scored.
std::string describeScored(const Study& study, const Check* check);

/// Returns "Pass", "Fail", "Not shown" or "Not measured", and ", close" where the interval includes the
/// share.
QString describeOutcome(const Judgement& judgement);

/// Returns a text such as "81.2% (78.7% to 83.5%)", with the weakest class or tensor where there is one.
QString describeFinding(const Judgement& judgement);

/// Returns the check as JUnit XML, with a test case for each requirement. One that was not measured is an
/// error.
std::string junitXml(const Study& study, const Run<CheckKind>& run, double seconds);

} // namespace jostle
