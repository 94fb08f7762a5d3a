#pragma once

#include "experiments/check/requirement.h"
#include "experiments/gallery/gallery.h"

namespace jostle {

struct CheckRequest {
    std::vector<std::string> requirements; ///< They are as typed.
    size_t trials = defaultTrials;
    uint64_t seed = 0;

    bool operator==(const CheckRequest&) const = default;
};

Fields fieldsOf(CheckRequest& request);

/// What was measured for one requirement.
struct Finding {
    double value = 0;
    Interval interval;
    size_t samples = 0;
    std::string detail;
    /// This is the value if every sample that couldn't be read or tested is wrong.
    double assured = 0;
};

struct WeakClass {
    int index = 0;
    size_t samples = 0;
    double clean = 0;
    double stressed = 0; ///< This is its accuracy under the check's `focus`.
};

struct Check {
    std::vector<Finding> findings; ///< They belong to the first requirements, as far as the check has come.
    /// The weakest classes and the examples are taken under this requirement, or else from the clean samples.
    std::optional<size_t> focus;
    std::vector<WeakClass> weakestClasses;
    std::vector<GalleryPair> examples; ///< The model gets these wrong.
    size_t samples = 0;                ///< This many could be scored.
    double done = 0;
    Warnings warnings;

    /// Even a check that has measured nothing has a verdict: it has not passed.
    static bool isEmpty() { return false; }
};

/// One requirement beside what was found for it.
struct Judgement {
    std::string text;
    Requirement requirement;
    std::optional<Finding> finding;

    bool passed() const { return finding && requirement.isMetBy(finding->assured); }
    /// Whether the value reaches the share only thanks to samples that were not put to the test.
    bool isInDoubt() const { return finding && requirement.isMetBy(finding->value) && !passed(); }
    bool isClose() const { return finding && requirement.isCloseTo(finding->interval); }
};

std::vector<Judgement> judgementsOf(const CheckRequest& request, const Check& check);

/// Whether the check came to its end, and met every requirement.
bool hasPassed(const CheckRequest& request, const Check& check);

Check runCheck(const Study& study, const CheckRequest& request, const RunContext& context,
               const Observer<Check>& observer = {});

template <class Io>
void storedKeys(Io& io, Finding& finding) {
    io("value", finding.value);
    storedKeys(io, finding.interval);
    io("samples", finding.samples);
    io("detail", finding.detail);
    io("assured", finding.assured);
}

template <class Io>
void storedKeys(Io& io, WeakClass& weak) {
    io("index", weak.index);
    io("samples", weak.samples);
    io("clean", weak.clean);
    io("stressed", weak.stressed);
}

template <class Io>
void storedKeys(Io& io, Check& check) {
    storeProgress(io, check);
    io("samples", check.samples);
    io("findings", check.findings);
    io("focus", check.focus);
    io("weakest_classes", check.weakestClasses);
    io("examples", check.examples);
}

struct CheckKind : KindDefaults {
    using Request = CheckRequest;
    using Result = Check;
    static constexpr std::string_view name = "check";
    static constexpr std::string_view title = "Check";
    static constexpr std::string_view help = "Pass or fail a model by a list of requirements";

    static std::optional<Request> requestFor(const Study& study, const View& view, const Ranges& ranges);
    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const Check& check);
    static Check compute(const Study& study, const Request& request, const RunContext& context,
                         const Observer<Check>& observer);
    static Table table(const Study& study, const Request& request, const Check& check);
    static Json json(const Study& study, const Request& request, const Check& check);
    static ComparedNumbers numbers(const Check& check);
};

} // namespace jostle
