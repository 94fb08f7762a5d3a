#pragma once

#include "experiments/common/kind.h"
#include "experiments/common/shared_fields.h"

namespace jostle {

struct AttackResult {
    AttackedImage attacked;
    /// Files keep only the image, which is the costly part. The comparison is made again from that.
    std::shared_ptr<const Comparison> comparison;
    Warnings warnings;

    static AttackResult of(const Comparison& comparison);
    bool isEmpty() const { return attacked.image == nullptr; }
};

template <class Io>
void storedKeys(Io& io, AttackResult& result) {
    io("image", result.attacked.image);
    io("gradient_failed", result.attacked.gradientFailed);
    io("queries_won", result.attacked.queriesWon);
    if constexpr (Io::reads)
        io.require(!result.isEmpty(), "an image");
}

/// Returns the row of the kind's table for one version of the image, such as "saved".
std::vector<std::string> stageRow(const Study& study, const std::string& stage, const Prediction& prediction,
                                  const Distance& distance, const Norm* norm);

Json explanationJson(const Explanation& explanation);

/// An attack on one image, with or without weight noise.
struct AttackKind : KindDefaults {
    using Request = ComparisonRequest;
    using Result = AttackResult;
    static constexpr std::string_view name = "attack";
    static constexpr std::string_view title = "One image";
    static constexpr std::string_view help = "Attack one image";

    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const Result& result);
    static Result compute(const Study& study, const Request& request, const RunContext& context,
                          const Observer<Result>& observer);
    static Table table(const Study& study, const Request& request, const Result& result);
    static Json json(const Study& study, const Request& request, const Result& result);
    static ComparedNumbers numbers(const Result& result);

    static void restore(const Study& study, const Request& request, Result& result);
    static bool isShared(const Request&) { return false; }
    static double progress(const Result&) { return 1; }
};

} // namespace jostle
