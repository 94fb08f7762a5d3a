#include "presenters/certificates.h"

#include "io/text.h"
#include "presenters/curves.h"
#include "results/run_names.h"

namespace jostle {
namespace {

/// The band goes up to the share that nothing has broken. `attacked` may know of more that are broken.
Series floorSeries(const Run<CertifyKind>& run, const Curve& attacked) {
    const Certificates& certificates = run.resultSoFar();
    Curve curve = certificates.proven;
    for (CurvePoint& point : curve.points) {
        double ceiling = 1 - certificates.shareOf(Decision::Broken, point.x);
        if (const CurvePoint* above = pointAt(attacked, point.x);
            above != nullptr && !run.request.proof.smooths())
            ceiling = above->value;
        point.band = {point.value, std::max(ceiling, point.value)};
    }
    return {qt(run.request.title()), curve, Series::Style::Floor};
}

Plot plotOfCertificates(const Study& study, const Run<CertifyKind>& run) {
    const CertifyRequest& request = run.request;
    Plot plot = provenPlot(measureOf(study, std::nullopt), request, study.samples.areFeatures);
    plot.subtitle = qt(fmt::format("{}, {} · {}", request.norm->title(), request.proof.description(),
                                   describeSamples(study, request.subject, run.resultSoFar().proven)));
    plot.series = {floorSeries(run, {})};
    plot.series.front().name += qt(" · " + shortModelName(study.request));
    plot.notes = {
        {MarkNote::Mark::Band, "undecided", "Band: the samples that are neither certified nor broken"}};
    return plot;
}

} // namespace

Plot provenPlot(Curve::Measure measure, const CertifyRequest& request, bool areFeatures) {
    Plot plot = epsPlot(measure, request.norm, request.eps, areFeatures);
    plot.title = request.proof.smooths()
                     ? "Certified " + measureTitle(measure).toLower() + " of the vote vs ε"
                     : "Proven " + measureTitle(measure).toLower() + " vs ε";
    return plot;
}

void addFloor(Plot& plot, const Run<CertifyKind>& proofs) {
    if (!proofs.result)
        return;
    Series floor = floorSeries(proofs, plot.series.front().curve);
    if (proofs.result->samples != plot.series.front().curve.samples)
        floor.name += qt(fmt::format(" (of {})", proofs.result->samples));
    else if (proofs.result->done < 1)
        floor.name += " so far";
    addSeries(plot, floor);
    if (!proofs.request.proof.smooths())
        for (MarkNote& note : plot.notes)
            if (note.mark == MarkNote::Mark::Band)
                note.meaning +=
                    ". The true accuracy lies in the band between the attack's curve and the proven one";
}

bool isProofFor(const CertifyRequest& proofs, const ComparisonRequest& request) {
    const CurveSubject subject{.sample = request.sample, .label = request.label, .mask = request.mask};
    return proofs.subject == subject && proofs.norm == request.attack.norm && !proofs.proof.smooths();
}

bool isProven(const Comparison& comparison, const Run<CertifyKind>& proofs) {
    const ComparisonRequest& request = comparison.request;
    const bool isAttackAlone = request.eps > 0 && request.level == 0 && !request.corruption.isOn();
    return isAttackAlone && isProofFor(proofs.request, request) &&
           proofs.resultSoFar().decisionOn(request.sample, request.eps) == Decision::Certified;
}

Triptych withProof(Triptych triptych, const Comparison& comparison, const Run<CertifyKind>& proofs) {
    if (comparison.verdict != Verdict::Held || !isProven(comparison, proofs))
        return triptych;
    triptych.verdictWord = "PROVEN";
    triptych.verdictSentence +=
        qt(fmt::format(" No attack up to ε = {} can change it.",
                       proofs.request.norm->format(proofs.result->provenUpTo[comparison.request.sample])));
    return triptych;
}

Charts chartsOf(const Scene& scene, const Run<CertifyKind>& run) {
    return {plotOfCertificates(scene.study, run)};
}

Summary summaryOf(const Scene& scene, const Run<CertifyKind>& run) {
    const Plot plot = plotOfCertificates(scene.study, run);
    const Certificates& certificates = *run.result;
    Table table{{"eps", "certified", "undecided", "broken"}};
    for (const CurvePoint& point : certificates.proven.points)
        table.push_back({run.request.norm->format(point.x), percent(point.value),
                         percent(certificates.shareOf(Decision::Undecided, point.x)),
                         percent(certificates.shareOf(Decision::Broken, point.x))});
    return {.title = plot.title, .subtitle = plot.subtitle, .roundedTable = table};
}

} // namespace jostle
