#include "experiments/certify/sample_certifier.h"

#include "bounds/smoothing.h"

#include <algorithm>
#include <ctime>
#include <ranges>

namespace jostle {
namespace {

/// A limit on the thread's own time gives the same depth of search on a busy machine, and while a job is
/// paused.
double threadSeconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

} // namespace

SampleProofs SampleProofs::ofCleanAnswer(bool isRight, size_t epsCount) {
    return {isRight ? 0 : Certificates::nothingProven, isRight ? INFINITY : 0,
            std::vector<float>(epsCount, NAN)};
}

std::span<const double> SampleProofs::openEps(std::span<const double> eps) const {
    const auto first = std::ranges::upper_bound(eps, provenUpTo);
    return {first, std::lower_bound(first, eps.end(), brokenFrom)};
}

std::vector<ProofStage> proofStagesOf(const ProofChoice& proof) {
    using enum ProofStage::Work;
    if (proof.smooths())
        return {{Smoothing, "votes"}};
    if (proof.method != ProofChoice::Method::Complete)
        return {{OneBound, "bounds"}};
    std::vector<ProofStage> stages{{QuickBounds, "quick bounds"}, {TunedBounds, "tuned bounds"}};
    if (proof.timeout > 0)
        stages.push_back({Branching, "branches"});
    return stages;
}

SampleCertifier::SampleCertifier(const Study& study, const CertifyRequest& request,
                                 const std::vector<double>& eps,
                                 const std::shared_ptr<const LayeredModel>& model, const Control& control)
    : study_(study), request_(request), eps_(eps), control_(control) {
    if (model)
        prover_.emplace(study, model, request.norm, control);
}

std::span<const float> SampleCertifier::mask() const {
    const bool hasMask = request_.subject && request_.subject->mask;
    return hasMask ? std::span<const float>(request_.subject->mask->pixels) : std::span<const float>();
}

void SampleCertifier::advance(const ProofStage& stage, size_t sample, int label, SampleProofs& proofs) {
    sample_ = sample;
    label_ = label;
    image_ = std::make_shared<const Image>(study_.samples.image(sample));
    if (prover_)
        prover_->select(image_->pixels, label, mask());
    switch (stage.work) {
    case ProofStage::Work::OneBound:
        boundEverywhere(proofs);
        break;
    case ProofStage::Work::Smoothing:
        smooth(proofs);
        break;
    case ProofStage::Work::QuickBounds:
        attack({"pgd", request_.norm}, proofs);
        boundQuickly(proofs);
        break;
    case ProofStage::Work::TunedBounds:
        attack({"apgd-t", request_.norm}, proofs);
        tune(proofs);
        break;
    case ProofStage::Work::Branching:
        attack({"pgd", request_.norm, {{"steps", 100}}}, proofs, 30);
        branch(proofs);
        break;
    }
}

void SampleCertifier::note(double eps, double margin, SampleProofs& proofs) const {
    float& kept = proofs.margins[static_cast<size_t>(std::ranges::lower_bound(eps_, eps) - eps_.begin())];
    kept = std::fmax(kept, static_cast<float>(margin));
    if (margin <= 0)
        return;
    if (eps >= proofs.brokenFrom)
        throw std::logic_error(describeFalseProof(study_.samples.name(sample_), request_.norm, eps));
    proofs.provenUpTo = std::max(proofs.provenUpTo, eps);
}

void SampleCertifier::boundEverywhere(SampleProofs& proofs) {
    const ProofChoice::Method method = request_.proof.method;
    for (const double eps : eps_) {
        note(eps,
             prover_->margin(eps, method == ProofChoice::Method::Ibp ? BoundMethod::Ibp : BoundMethod::Crown),
             proofs);
        if (method == ProofChoice::Method::Alpha)
            note(eps, prover_->margin(eps, BoundMethod::Alpha), proofs);
    }
}

/// The voting classifier has answers of its own, so the model's clean answer counts for nothing.
void SampleCertifier::smooth(SampleProofs& proofs) {
    if (!voter_)
        voter_.emplace(study_.classifier, PlanOptions{.batch = study_.network().streamBatch()});
    const SmoothedAnswer answer = smoothedAnswer(
        *voter_, study_.classifier, study_.headIndex, image_->pixels, request_.proof.sigma,
        request_.proof.draws, attackKey(study_, request_.seed, sample_).with("smoothing"), control_);
    const bool isWrong = answer.predicted >= 0 && answer.predicted != label_;
    proofs.provenUpTo = answer.predicted == label_ ? answer.radius : Certificates::nothingProven;
    proofs.brokenFrom = isWrong ? 0 : INFINITY;
}

/// A success ends within a few steps and a failure takes them all, so it goes down from the largest ε.
void SampleCertifier::attack(const AttackChoice& choice, SampleProofs& proofs, uint64_t restarts) {
    if (!attacker_)
        attacker_.emplace(study_, 1, Precision::Fp32);
    const Prediction clean = Session(study_.classifier, {}).predict(image_->pixels);
    const Goal goal = goalFor(study_, sample_, clean, false, label_);
    const RandomKey key = attackKey(study_, request_.seed, sample_);
    for (uint64_t restart = 0; restart < restarts; ++restart) {
        attacker_->begin({image_, choice, goal, key.with(restart), true, mask()});
        for (const double eps : proofs.openEps(eps_) | std::views::reverse) {
            if (!attacker_->breaksAt(eps, [this](double) { control_.checkpoint(); }))
                break;
            proofs.brokenFrom = eps;
        }
    }
}

void SampleCertifier::boundQuickly(SampleProofs& proofs) {
    const std::span<const double> open = proofs.openEps(eps_);
    prover_->countProven(open, [&](size_t place, double margin) { note(open[place], margin, proofs); });
}

void SampleCertifier::tune(SampleProofs& proofs) {
    for (const double eps : proofs.openEps(eps_)) {
        note(eps, prover_->margin(eps, BoundMethod::Alpha, 0), proofs);
        if (proofs.provenUpTo < eps)
            return;
    }
}

void SampleCertifier::branch(SampleProofs& proofs) {
    const double deadline = threadSeconds() + request_.proof.timeout;
    const auto isOutOfTime = [deadline] { return threadSeconds() >= deadline; };
    for (const double eps : proofs.openEps(eps_)) {
        const Decision decision = isOutOfTime() ? Decision::Undecided : prover_->branch(eps, isOutOfTime);
        if (decision == Decision::Broken)
            proofs.brokenFrom = eps;
        if (decision != Decision::Certified)
            return;
        // Branching shows that the margin is positive, but not by how much.
        note(eps, 0, proofs);
        proofs.provenUpTo = eps;
    }
}

} // namespace jostle
