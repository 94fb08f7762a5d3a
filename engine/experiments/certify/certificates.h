#pragma once

#include "bounds/branching.h"
#include "experiments/common/proof_choice.h"
#include "experiments/curve/attack_curve.h"

namespace jostle {

struct CertifyRequest {
    const Norm* norm = linfNorm();
    std::vector<double> eps;
    ProofChoice proof;
    uint64_t seed = 0;
    std::optional<CurveSubject> subject;

    /// Returns "Proven", or for smoothing "Certified by vote".
    std::string title() const;
    bool operator==(const CertifyRequest&) const = default;
};

Fields fieldsOf(CertifyRequest& request);

/// Returns "certified", "broken" or "undecided".
std::string_view nameOf(Decision decision);

struct Certificates {
    static constexpr double nothingProven = -1;

    /// This has the share of the samples that are certified at each ε that was asked for.
    Curve proven;
    /// For each sample of the set, this has the largest ε that is proven. It is NaN until the sample is
    /// scored.
    std::vector<double> provenUpTo;
    /// This has the least ε at which the sample is known to break. It is 0 for one that is wrong when clean.
    std::vector<double> brokenFrom;
    /// These go by sample, and then by the request's ε. They are NaN where no bound was worked out.
    std::vector<float> margins;
    size_t samples = 0;
    double done = 0;
    Warnings warnings;

    bool isEmpty() const { return proven.isEmpty(); }
    void forgetScores() { proven.forgetScores(); }
    bool isScored(size_t sample) const {
        return sample < provenUpTo.size() && !std::isnan(provenUpTo[sample]);
    }
    Decision decisionOn(size_t sample, double eps) const;
    double shareOf(Decision decision, double eps) const;
};

template <class Io>
void storedKeys(Io& io, Certificates& certificates) {
    storeProgress(io, certificates);
    io("samples", certificates.samples);
    io("proven", certificates.proven);
    io("proven_up_to", certificates.provenUpTo);
    io("broken_from", certificates.brokenFrom);
    io("margins", Packed<std::vector<float>>{certificates.margins});
}

/// Refuses a model that has no bounds before any work, and says that smoothing takes it.
Certificates certify(const Study& study, const CertifyRequest& request, const Control& control = {},
                     const Observer<Certificates>& observer = {});

/// Whether the certificates are about the same question as the attack's curve, and so are a floor under it.
bool isFloorOf(const CertifyRequest& proofs, const AttackCurveRequest& attack);

/// Returns the message of the fault, in which an attack has broken a sample within its proven ε.
std::string describeFalseProof(const std::string& sample, const Norm* norm, double provenEps);

/// Returns a sample that the curve of a set breaks within its proven ε, if there is one.
std::optional<size_t> falselyProven(const Curve& attacked, const Certificates& certificates);

/// Returns the message about such a sample, and else an empty text.
std::string findFalseProof(const Study& study, const Norm* norm, const Curve& attacked,
                           const Certificates& certificates);

struct CertifyKind : KindDefaults {
    using Request = CertifyRequest;
    using Result = Certificates;
    static constexpr std::string_view name = "certify";
    static constexpr std::string_view title = "Certificates";
    static constexpr std::string_view help = "Prove that no attack within ε changes the answer";

    /// Returns nothing while the view's norm has no certificates.
    static std::optional<Request> requestFor(const Study& study, const View& view, const Ranges& ranges);
    /// Returns the request that finds the proven radius of the view's image.
    static std::optional<Request> requestForImage(const View& view, const Ranges& ranges);

    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const Result& certificates);
    static Result compute(const Study& study, const Request& request, const RunContext& context,
                          const Observer<Result>& observer);
    static Table table(const Study& study, const Request& request, const Result& certificates);
    static Json json(const Study& study, const Request& request, const Result& certificates);
    static ComparedNumbers numbers(const Result& certificates) { return curveNumbers(certificates.proven); }

    static void validatePin(const Result& certificates);
    static std::string pinTitle(const Request& request);
    static Table pinTable(const Request& request, const Result& certificates);

    static bool isShared(const Request& request) { return !request.subject; }
    static bool sharePlace(const Request& first, const Request& second) {
        return first.subject.has_value() == second.subject.has_value();
    }
};

} // namespace jostle
