#include "experiments/certify/certificates.h"
#include "experiments/common/sample_prover.h"
#include "experiments/common/shared_fields.h"
#include "experiments/common/validation.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

/// Smoothing has one norm, which is then the default.
Field certifiedNormField(CertifyRequest& request) {
    const auto get = [&request] { return request.norm == l2Norm() ? 1U : 0U; };
    const auto set = [&request](size_t place) { request.norm = place == 1 ? l2Norm() : linfNorm(); };
    return choiceField(get, set,
                       {.key = "norm",
                        .help = "Default: linf, and for smoothing l2.",
                        .choices = {linfNorm()->name(), l2Norm()->name()},
                        .heading = proofHeading,
                        .isAlwaysCopied = true,
                        .sinceVersion = 4});
}

std::optional<CertifyRequest> requestOfView(const View& view, std::vector<double> eps) {
    const Norm* norm = view.comparison.attack.norm;
    if (view.proof.smooths() ? norm != l2Norm() : !hasBounds(norm))
        return std::nullopt;
    return CertifyRequest{norm, std::move(eps), view.proof.essence(), view.comparison.seed};
}

} // namespace

std::string CertifyRequest::title() const {
    return proof.smooths() ? "Certified by vote" : "Proven";
}

Fields fieldsOf(CertifyRequest& request) {
    Fields proof = proofFields(request.proof);
    Field& method = proof.front();
    method.parse = [&request, parse = method.parse](const Words& words, const Study* study) {
        parse(words, study);
        request.norm = request.proof.smooths() ? l2Norm() : request.norm;
    };
    const auto suggestEps = [&request](const Study& study, const Control& control) {
        return suggestEpsScales(study, control).of(request.norm).grid;
    };
    Field eps = epsListField(request.eps, suggestEps);
    eps.help = "The radii to prove, in pixels of 0..1.";
    eps.heading = proofHeading;
    return joined({proof,
                   {certifiedNormField(request), eps, seedField(request.seed)},
                   subjectFields(request.subject, {"index", "label", "mask"})});
}

std::optional<CertifyRequest> CertifyKind::requestFor(const Study& study, const View& view,
                                                      const Ranges& ranges) {
    if (study.samples.size() == 1)
        return std::nullopt;
    return requestOfView(view, ranges.eps.of(view.comparison.attack.norm).grid);
}

std::optional<CertifyRequest> CertifyKind::requestForImage(const View& view, const Ranges& ranges) {
    constexpr int stepsInGap = 4;
    const ComparisonRequest& shown = view.comparison;
    std::optional<Request> request =
        requestOfView(view, refined(ranges.eps.of(shown.attack.norm).grid, shown.attack.norm, stepsInGap));
    // The slider's marks and the verdict are about the model itself, of which a vote says nothing.
    if (!request || view.proof.smooths())
        return std::nullopt;
    request->subject = CurveSubject{.sample = shown.sample, .label = shown.label, .mask = shown.mask};
    return request;
}

void CertifyKind::validate(const Study& study, const Request& request) {
    if (!hasBounds(request.norm))
        refuse("Certificates are in L∞ or L2, not in {}.", request.norm->title());
    if (request.proof.smooths() && request.norm != l2Norm())
        refuse("Smoothing certifies in L2 alone.");
    validateAttack(study, {"pgd", request.norm}, request.eps);
    ProofChoice proof = request.proof;
    checkRanges(fieldsOf(proof));
    if (const std::optional<CurveSubject>& subject = request.subject) {
        requireFit(!subject->target, "image");
        if (subject->mask && request.proof.smooths())
            refuse("Smoothing adds noise to the whole image, so it takes no mask.");
        validateSubject(study, subject->sample, subject->label, {}, subject->mask.get());
    }
}

void CertifyKind::validatePin(const Result& certificates) {
    validatePoints(certificates.proven);
    size_t scored = 0;
    for (size_t sample = 0; sample < certificates.provenUpTo.size(); ++sample)
        scored += certificates.isScored(sample) ? 1 : 0;
    requireFit(scored > 0 && scored == certificates.samples &&
                   certificates.provenUpTo.size() == certificates.brokenFrom.size(),
               "list of certificates");
}

void CertifyKind::validateResult(const Study& study, const Request& request, const Result& certificates) {
    validatePin(certificates);
    validateCurve(study, certificates.proven, request.eps.size());
    const size_t rows = request.subject ? 1 : study.samples.size();
    requireFit(certificates.provenUpTo.size() == study.samples.size() &&
                   certificates.margins.size() == rows * request.eps.size(),
               "list of certificates");
}

Certificates CertifyKind::compute(const Study& study, const Request& request, const RunContext& context,
                                  const Observer<Result>& observer) {
    return certify(study, request, context.control, observer);
}

std::string CertifyKind::pinTitle(const Request& request) {
    return fmt::format("{} {}, {}", request.title(), request.norm->title(), request.proof.description());
}

Table CertifyKind::pinTable(const Request& /*request*/, const Result& certificates) {
    Table table{{"eps", "certified", "low", "high", "broken", "undecided", "samples"}};
    for (const CurvePoint& point : certificates.proven.points) {
        table.push_back({fmt::format("{}", point.x)});
        for (const double value :
             {point.value, point.band.low, point.band.high, certificates.shareOf(Decision::Broken, point.x),
              certificates.shareOf(Decision::Undecided, point.x)})
            table.back().push_back(fmt::format("{:.6g}", value));
        table.back().push_back(std::to_string(certificates.samples));
    }
    return table;
}

Table CertifyKind::table(const Study& /*study*/, const Request& request, const Result& certificates) {
    return pinTable(request, certificates);
}

Json CertifyKind::json(const Study& study, const Request& request, const Result& certificates) {
    Json json = {{"samples", certificates.samples},
                 {"measure", nameOf(certificates.proven.measure)},
                 {"certifies", request.proof.smooths() ? "vote" : "model"}};
    for (const CurvePoint& point : certificates.proven.points)
        json["points"].push_back({{"eps", point.x},
                                  {"certified", point.value},
                                  {"broken", certificates.shareOf(Decision::Broken, point.x)},
                                  {"undecided", certificates.shareOf(Decision::Undecided, point.x)},
                                  {"low", point.band.low},
                                  {"high", point.band.high}});
    for (size_t sample = 0; sample < study.samples.size(); ++sample) {
        if (!certificates.isScored(sample))
            continue;
        const double radius = certificates.provenUpTo[sample];
        Json image = {{"name", study.samples.name(sample)}, {"radius", radius < 0 ? Json() : Json(radius)}};
        for (size_t place = 0; place < request.eps.size(); ++place) {
            const float margin =
                certificates.margins[(request.subject ? 0 : sample) * request.eps.size() + place];
            image["margins"].push_back(std::isfinite(margin) ? Json(margin) : Json());
            image["verdicts"].push_back(nameOf(certificates.decisionOn(sample, request.eps[place])));
        }
        json["images"].push_back(image);
    }
    return json;
}

} // namespace jostle
