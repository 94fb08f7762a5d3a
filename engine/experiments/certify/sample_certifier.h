#pragma once

#include "experiments/certify/certificates.h"
#include "experiments/common/sample_prover.h"

namespace jostle {

/// What is known about one sample. `Certificates` says what the members mean.
struct SampleProofs {
    double provenUpTo = Certificates::nothingProven;
    double brokenFrom = 0;
    std::vector<float> margins;

    static SampleProofs ofCleanAnswer(bool isRight, size_t epsCount);
    /// Returns the part of a rising list that is neither proven nor broken.
    std::span<const double> openEps(std::span<const double> eps) const;
};

/// One pass over the samples that are still open.
struct ProofStage {
    enum class Work { OneBound, Smoothing, QuickBounds, TunedBounds, Branching };

    Work work;
    std::string name; ///< Journals know its units by this.
};

std::vector<ProofStage> proofStagesOf(const ProofChoice& proof);

/// One worker's means of taking a sample through the stages.
class SampleCertifier {
public:
    /// `eps` is rising. `model` is null for smoothing. All the references must outlive it.
    SampleCertifier(const Study& study, const CertifyRequest& request, const std::vector<double>& eps,
                    const std::shared_ptr<const LayeredModel>& model, const Control& control);

    void advance(const ProofStage& stage, size_t sample, int label, SampleProofs& proofs);

private:
    void boundEverywhere(SampleProofs& proofs);
    void smooth(SampleProofs& proofs);
    void attack(const AttackChoice& choice, SampleProofs& proofs, uint64_t restarts = 1);
    void boundQuickly(SampleProofs& proofs);
    void tune(SampleProofs& proofs);
    void branch(SampleProofs& proofs);
    /// Keeps a bound on the margin at one ε, and with it a proof if it is positive.
    void note(double eps, double margin, SampleProofs& proofs) const;
    std::span<const float> mask() const;

    const Study& study_;
    const CertifyRequest& request_;
    const std::vector<double>& eps_;
    const Control& control_;
    std::optional<SampleProver> prover_;
    std::optional<Attacker> attacker_;
    std::optional<Session> voter_;

    size_t sample_ = 0;
    int label_ = 0;
    std::shared_ptr<const Image> image_;
};

} // namespace jostle
