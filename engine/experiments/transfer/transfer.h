#pragma once

#include "experiments/common/curve_results.h"

namespace jostle {

/// A model with the way to read it, and what a legend calls it.
struct NamedModel {
    std::string name;
    StudyRequest study;

    bool operator==(const NamedModel&) const = default;
};

/// An untargeted attack on the experiment's own model, whose images are scored on each of `models`.
struct TransferRequest {
    AttackChoice attack;
    std::vector<double> eps;
    uint64_t seed = 0;
    std::vector<NamedModel> models;
    size_t source = 0; ///< This is the place of the attacked model among `models`.
    /// `TransferKind::load` opens the models. They are neither stored nor compared.
    std::shared_ptr<const std::vector<Study>> opened;

    bool operator==(const TransferRequest& other) const {
        return attack == other.attack && eps == other.eps && seed == other.seed && models == other.models &&
               source == other.source;
    }
};

Fields fieldsOf(TransferRequest& request);

struct Transfer {
    std::vector<Curve> curves; ///< There is one for each model that scores the images.
    size_t samples = 0;
    double done = 0;
    Warnings warnings;

    bool isEmpty() const { return curves.empty(); }
};

/// Gives every sample the whole attack at each ε, since an image that has only just fooled its own model
/// seldom fools another. A sample counts for a model if that model is right on it both clean and attacked.
Transfer transferAttack(const Study& study, const TransferRequest& request, const Control& control = {},
                        const Observer<Transfer>& observer = {});

/// Refuses a pair of models of which one can't read what an attack on the other makes.
void validateTransfer(const InputSpec& source, const InputSpec& target, const std::string& targetName);

template <class Io>
void storedKeys(Io& io, Transfer& transfer) {
    storeProgress(io, transfer);
    io("samples", transfer.samples);
    io("curves", transfer.curves);
}

struct TransferKind : KindDefaults {
    using Request = TransferRequest;
    using Result = Transfer;
    static constexpr std::string_view name = "transfer";
    static constexpr std::string_view title = "Transfer";
    static constexpr std::string_view help = "Compare models and attacks on the same samples";

    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const Transfer& transfer);
    /// Refuses a request and a result that don't fit each other, which needs no study.
    static void validateShape(const Request& request, const std::optional<Transfer>& transfer);
    static Transfer compute(const Study& study, const Request& request, const RunContext& context,
                            const Observer<Transfer>& observer);
    static Table table(const Study& study, const Request& request, const Transfer& transfer);
    static Json json(const Study& study, const Request& request, const Transfer& transfer);
    static ComparedNumbers numbers(const Transfer& transfer);

    static void validatePin(const Transfer& transfer);
    static std::string pinTitle(const Request& request) { return request.attack.title() + " transfer"; }
    static Table pinTable(const Request& request, const Transfer& transfer);

    static void load(const Study& study, Request& request, const Control& control);
    static void lighten(Request& request, Transfer* /*transfer*/) { request.opened.reset(); }
    static std::optional<Fingerprint> fingerprint(const Request& request, const Control& control);
    static bool goesSampleBySample(const Request&) { return true; }
};

} // namespace jostle
