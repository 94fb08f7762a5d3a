#include "pages/proof_controls.h"

#include "experiments/common/sample_prover.h"
#include "presenters/certificates.h"
#include "results/false_proofs.h"
#include "widgets/controls.h"
#include "widgets/icons.h"
#include "widgets/messages.h"
#include "widgets/scale_slider.h"

#include <QToolButton>

namespace jostle {
namespace {

const QString proofTopic = "proofs";

} // namespace

ProofControls::ProofControls(Workspace& work, Messages& messages, ScaleSlider& slider)
    : QObject(&slider), work_(work), document_(work.document), messages_(messages), slider_(slider),
      button_(new QToolButton) {
    nameControl(button_, "prove", "Seek certificates");
    button_->setText("Prove");
    button_->setIcon(iconNamed("shield"));
    button_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button_->setToolTip(
        "<p>Prove that no attack within ε can change the answer. The proven curve goes under the "
        "attack's, and the slider marks how far this image is proven.");
    button_->setCheckable(true);
    connect(button_, &QToolButton::clicked, this, [this](bool on) {
        messages_.dismiss(proofTopic);
        document_.changeView([on](View& view) { view.proves = on; });
    });
    connect(&document_, &Document::viewChanged, this, &ProofControls::refresh);
    connect(&document_, &Document::opened, this, [this] { messages_.dismiss(proofTopic); });
    connect(&work.imageProofs(), &LiveJob::changed, this, &ProofControls::markSlider);
    // The curve along ε also tells of every change in the certificates under it.
    for (const LiveExperiment* job : {&work.imageProofs(), &work.live<CurveKind>()})
        connect(job, &LiveJob::changed, this, &ProofControls::checkAgainstAttacks);
    connect(&work.runs, &RunList::changed, this, &ProofControls::checkAgainstAttacks);
    connect(&work.comparison, &LiveComparison::changed, this, &ProofControls::checkAgainstAttacks);
    for (const LiveExperiment* job : {&work.imageProofs(), &work.live<CertifyKind>()})
        connect(job, &LiveJob::ended, this, &ProofControls::offerSmoothing);
}

QString ProofControls::whyNoProofs() const {
    const View& view = document_.view();
    if (!document_.canExplore())
        return document_.whyNotExplore();
    if (view.comparison.corruption.isOn())
        return "Certificates are about attacks, not about corruptions.";
    if (view.proof.smooths() && view.comparison.attack.norm != l2Norm())
        return "Smoothing certifies in L2 alone.";
    return hasBounds(view.comparison.attack.norm) ? "" : "Certificates are in L∞ or L2.";
}

void ProofControls::refresh() {
    const QString excuse = whyNoProofs();
    // A switch that is on can always be turned off.
    setExcuse(button_, document_.view().proves ? "" : excuse);
    button_->setChecked(document_.view().proves);
    if (document_.view().proves && !excuse.isEmpty())
        messages_.file("proofs-wait", {Notice::Level::Warning, excuse});
    else
        messages_.dismiss("proofs-wait");
    markSlider();
}

void ProofControls::markSlider() {
    const ComparisonRequest& sliders = document_.view().comparison;
    const Run<CertifyKind>& proofs = work_.imageProofs().run<CertifyKind>();
    std::optional<double> proven;
    std::optional<double> broken;
    QStringList sentences;
    if (document_.view().proves && isProofFor(proofs.request, sliders) &&
        proofs.resultSoFar().isScored(sliders.sample)) {
        if (const double eps = proofs.result->provenUpTo[sliders.sample]; eps > 0) {
            proven = eps;
            sentences << qt(fmt::format("Blue: proven up to {}.", proofs.request.norm->format(eps)));
        }
        if (const double eps = proofs.result->brokenFrom[sliders.sample]; std::isfinite(eps)) {
            broken = eps;
            sentences << qt(fmt::format("Orange: broken from {}.", proofs.request.norm->format(eps)));
        }
    }
    slider_.showLimits(proven, broken);
    slider_.setToolTip(sentences.join(' '));
}

void ProofControls::offerSmoothing() {
    QString failure = work_.live<CertifyKind>().state() == LiveJob::State::Failed
                          ? work_.live<CertifyKind>().failure()
                          : "";
    if (work_.imageProofs().state() == LiveJob::State::Failed)
        failure = work_.imageProofs().failure();
    if (failure.isEmpty())
        return;
    const QString advice = ": --method smoothing";
    Notice notice{Notice::Level::Error, QString(failure).remove(advice)};
    if (failure.contains(advice) && document_.study()->samples.size() > 1) {
        notice.remedy = "Use smoothing";
        notice.apply = [this] {
            document_.changeView([](View& view) {
                // The command line's default would take minutes for each image of such a model.
                constexpr size_t fewDraws = 1000;
                view.proof.method = ProofChoice::Method::Smoothing;
                view.proof.draws = std::min(view.proof.draws, fewDraws);
                if (!attackNamed(view.comparison.attack.name).takes(l2Norm()))
                    view.comparison.attack = {"pgd"};
                view.comparison.attack.norm = l2Norm();
            });
        };
    }
    messages_.post(proofTopic, notice);
}

void ProofControls::checkAgainstAttacks() {
    std::string fault;
    const LiveExperiment& attack = work_.live<CurveKind>();
    const LiveExperiment& ofSet = work_.live<CertifyKind>();
    if (attack.hasResult() && ofSet.hasResult() && attack.study() == ofSet.study()) {
        const Run<CertifyKind>& proofs = ofSet.run<CertifyKind>();
        if (!proofs.request.proof.smooths() && isFloorOf(proofs.request, attack.run<CurveKind>().request))
            fault = findFalseProof(*ofSet.study(), proofs.request.norm, *attack.run<CurveKind>().result,
                                   *proofs.result);
    }
    const Run<CertifyKind>& ofImage = work_.imageProofs().run<CertifyKind>();
    if (const auto& shown = work_.comparison.result(); shown && shown->study == work_.imageProofs().study() &&
                                                       shown->comparison.verdict == Verdict::Fooled &&
                                                       isProven(shown->comparison, ofImage)) {
        const size_t sample = shown->comparison.request.sample;
        fault = describeFalseProof(shown->study->samples.name(sample), ofImage.request.norm,
                                   ofImage.result->provenUpTo[sample]);
    }
    if (fault.empty())
        fault = findFalseProof(work_.runs.all());
    if (!fault.empty())
        messages_.post(proofTopic, {Notice::Level::Error, qt(fault)});
}

} // namespace jostle
