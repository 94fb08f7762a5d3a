#include "bounds/bound_rules.h"
#include "experiments/certify/certificates.h"
#include "experiments/check/requirement.h"
#include "io/text.h"

namespace jostle {

std::optional<Gauge> certifiedGauge(const std::string& text) {
    const size_t at = text.rfind('@');
    const std::vector<std::string> words = split(lowerCase(text.substr(0, at)), ':');
    if (words.empty() || trim(words.front()) != "certified")
        return std::nullopt;
    const std::optional<double> eps =
        at == std::string::npos ? std::nullopt : parseNumber(text.substr(at + 1));
    if (!eps)
        refuse("Say up to which ε the samples are certified, as in certified@0.1.");
    CertifyRequest blank{.eps = {*eps}};
    Arguments flags;
    for (const std::string& word : std::span(words).subspan(1)) {
        const size_t sign = word.find('=');
        const std::string name(sign == std::string::npos ? "norm" : trim(word.substr(0, sign)));
        if (name != "norm" && std::ranges::count(fieldsOf(blank.proof), name, &Field::flag) == 0)
            refuse("A certificate has no setting \"{}\". It has method, timeout, sigma and draws.", name);
        flags.set(name, {std::string(trim(std::string_view(word).substr(sign + 1)))});
    }
    parseFields(fieldsOf(blank), flags, nullptr);

    const auto validate = [blank](const Study& study) {
        CertifyKind::validate(study, blank);
        if (!blank.proof.smooths())
            validateBounds(study.classifier, study.headIndex);
    };
    const auto measure = [blank](const Measuring& measuring) {
        CertifyRequest request = blank;
        request.seed = measuring.seed;
        const Certificates certificates =
            certify(measuring.study, request, measuring.control,
                    [&](const Certificates& partial) { measuring.onProgress(partial.done); });
        const CurvePoint& point = certificates.proven.points.front();
        Measurement measurement{.value = point.value,
                                .interval = point.band,
                                .samples = certificates.samples,
                                .warnings = certificates.warnings,
                                .scores = point.scores};
        if (!request.proof.smooths())
            measurement.provenWithin = {request.norm, point.x};
        return measurement;
    };
    return Gauge{fmt::format("{} in {} at ε = {} ({})", lowerCase(blank.title()), blank.norm->title(),
                             blank.norm->format(*eps), blank.proof.description()),
                 validate, measure};
}

} // namespace jostle
