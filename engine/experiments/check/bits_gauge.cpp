#include "experiments/check/requirement.h"
#include "experiments/worst_bits/worst_bits.h"
#include "io/text.h"

#include <algorithm>

namespace jostle {

std::optional<Gauge> worstBitsGauge(const std::string& text) {
    if (lowerCase(trim(text.substr(0, text.find_first_of(":@")))) != "bits")
        return std::nullopt;
    const size_t at = text.rfind('@');
    if (at == std::string::npos)
        refuse("Say how many bits may flip, as in bits@10.");
    WorstBitsRequest request{.until = 0, .trials = 0};
    fieldWithKey(fieldsOf(request), "most").parse({std::string(trim(text.substr(at + 1)))}, nullptr);
    if (const size_t colon = text.find(':'); colon < at) {
        const std::string option(trim(text.substr(colon + 1, at - colon - 1)));
        const std::string_view key = "tensors=";
        if (!option.starts_with(key))
            refuse("Only :tensors=PATTERN may follow the name, as in bits:tensors=conv*@10.");
        request.tensors = {option.substr(key.size())};
    }

    const auto measure = [request](const Measuring& measuring) {
        const WorstBits result =
            worstBits(measuring.study, request, measuring.control,
                      [&](const WorstBits& partial) { measuring.onProgress(partial.done); });
        // A flip that raises the loss may still raise the accuracy, so the lowest point need not be the last.
        const CurvePoint lowest = std::ranges::min(result.curve.points, {}, &CurvePoint::value);
        const bool lostItsWay = result.flips.size() < request.most && !result.reaches(0);
        return Measurement{.value = lowest.value,
                           .interval = lowest.band,
                           .samples = result.samples,
                           .warnings = result.warnings,
                           .untested = lostItsWay ? result.samples : 0,
                           .scores = lowest.scores};
    };
    const std::string place = request.tensors.empty() ? "" : " in " + request.tensors.front();
    return Gauge{fmt::format("with up to {} of the worst bits{} flipped", request.most, place),
                 [request](const Study& study) { WorstBitsKind::validate(study, request); }, measure};
}

} // namespace jostle
