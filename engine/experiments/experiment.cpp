#include "experiments/experiment.h"

#include <cmath>

namespace jostle {
namespace {

double largestDifference(const std::vector<double>& first, const std::vector<double>& second) {
    if (first.size() != second.size())
        return INFINITY;
    double largest = 0;
    for (size_t i = 0; i < first.size(); ++i) {
        if (first[i] == second[i] || (std::isnan(first[i]) && std::isnan(second[i])))
            continue;
        const double difference = std::abs(first[i] - second[i]);
        if (std::isnan(difference))
            return INFINITY;
        largest = std::max(largest, difference);
    }
    return largest;
}

double differingShare(const ComparedNumbers& first, const ComparedNumbers& second) {
    if (first.answers.size() != second.answers.size())
        return INFINITY;
    double differing = 0;
    for (size_t i = 0; i < first.answers.size(); ++i)
        if (first.answers[i] != second.answers[i])
            ++differing;
    return differing / static_cast<double>(std::max<size_t>(first.answers.size(), 1));
}

ComparedNumbers numbersOf(const AnyRun& run) {
    return std::visit(
        []<class Kind>(const Run<Kind>& own) {
            return own.result ? Kind::numbers(*own.result) : ComparedNumbers();
        },
        run);
}

} // namespace

std::string_view Experiment::command() const {
    return std::visit(
        []<class Kind>(const Run<Kind>& own) {
            if constexpr (requires { Kind::command(own.request); })
                return Kind::command(own.request);
            else
                return Kind::name;
        },
        run);
}

std::string_view Experiment::title() const {
    return std::visit([]<class Kind>(const Run<Kind>&) { return Kind::title; }, run);
}

bool Experiment::isShared() const {
    return std::visit([]<class Kind>(const Run<Kind>& own) { return Kind::isShared(own.request); }, run);
}

bool Experiment::goesSampleBySample() const {
    return std::visit([]<class Kind>(const Run<Kind>& own) { return Kind::goesSampleBySample(own.request); },
                      run);
}

bool Experiment::hasLargeResults() const {
    return std::visit([]<class Kind>(const Run<Kind>&) { return Kind::hasLargeResults; }, run);
}

Fields Experiment::fields() {
    return std::visit([](auto& own) { return fieldsOf(own.request); }, run);
}

bool Experiment::hasSameRequest(const Experiment& other) const {
    const auto compare = [&]<class Kind>(const Run<Kind>& own) {
        const Run<Kind>* theirs = other.as<Kind>();
        return theirs != nullptr && theirs->request == own.request;
    };
    return std::visit(compare, run);
}

bool Experiment::sharesPlaceWith(const Experiment& other) const {
    const auto compare = [&]<class Kind>(const Run<Kind>& own) {
        const Run<Kind>* theirs = other.as<Kind>();
        return theirs != nullptr && Kind::sharePlace(own.request, theirs->request);
    };
    return std::visit(compare, run);
}

bool Experiment::hasResult() const {
    return std::visit([](const auto& own) { return own.result.has_value(); }, run);
}

double Experiment::done() const {
    return std::visit(
        []<class Kind>(const Run<Kind>& own) { return own.result ? Kind::progress(*own.result) : 0.0; }, run);
}

Warnings Experiment::warnings() const {
    return std::visit([](const auto& own) { return own.resultSoFar().warnings; }, run);
}

std::string Experiment::failure() const {
    return std::visit([]<class Kind>(const Run<Kind>& own) { return Kind::failure(own.resultSoFar()); }, run);
}

Experiment Experiment::withoutResult() const {
    AnyRun bare =
        std::visit([]<class Kind>(const Run<Kind>& own) { return AnyRun(Run<Kind>{own.request}); }, run);
    return {.study = study, .run = std::move(bare), .pin = pin, .hashes = hashes, .studySerial = studySerial};
}

void Experiment::load(const Study& opened, const Control& control) {
    std::visit([&]<class Kind>(Run<Kind>& own) { Kind::load(opened, own.request, control); }, run);
}

std::optional<Fingerprint> Experiment::ownFingerprint(const Control& control) const {
    return std::visit(
        [&]<class Kind>(const Run<Kind>& own) { return Kind::fingerprint(own.request, control); }, run);
}

void Experiment::validate(const Study& opened) const {
    Experiment bare = withoutResult();
    checkRanges(bare.fields());
    const auto check = [&]<class Kind>(const Run<Kind>& own) {
        Kind::validate(opened, own.request);
        if (own.result)
            Kind::validateResult(opened, own.request, *own.result);
    };
    std::visit(check, run);
}

Experiment Experiment::computed(const Study& opened, const RunContext& context,
                                const Observer<Experiment>& observer) const {
    const auto compute = [&]<class Kind>(const Run<Kind>& own) {
        using Result = typename Kind::Result;
        const auto with = [&](Result result) {
            Experiment experiment = withoutResult();
            experiment.as<Kind>()->result = std::move(result);
            return experiment;
        };
        Observer<Result> relay;
        if (observer)
            relay = [&](const Result& partial) { observer(with(partial)); };
        return with(Kind::compute(opened, own.request, context, relay));
    };
    return std::visit(compute, run);
}

void Experiment::restoreResult(const Study& opened) {
    std::visit([&]<class Kind>(Run<Kind>& own) { Kind::restore(opened, own.request, own.result.value()); },
               run);
}

Table Experiment::table(const Study& opened) const {
    return std::visit(
        [&]<class Kind>(const Run<Kind>& own) {
            return Kind::table(opened, own.request, own.result.value());
        },
        run);
}

Json Experiment::json(const Study& opened) const {
    return std::visit(
        [&]<class Kind>(const Run<Kind>& own) { return Kind::json(opened, own.request, own.result.value()); },
        run);
}

double Experiment::differenceFrom(const Experiment& other) const {
    const ComparedNumbers own = numbersOf(run);
    const ComparedNumbers theirs = numbersOf(other.run);
    const double largest =
        std::max(largestDifference(own.values, theirs.values), differingShare(own, theirs));
    if (own.details.empty() || theirs.details.empty())
        return largest;
    return std::max(largest, largestDifference(own.details, theirs.details));
}

bool Experiment::canBePinned() const {
    return hasResult() && std::visit([]<class Kind>(const Run<Kind>&) { return CanBePinned<Kind>; }, run);
}

void Experiment::validatePin() const {
    if (!canBePinned())
        refuse("Its pin \"{}\" has no curve.", pin);
    std::visit(
        []<class Kind>(const Run<Kind>& own) {
            if constexpr (CanBePinned<Kind>)
                Kind::validatePin(*own.result);
        },
        run);
}

std::string Experiment::pinTitle() const {
    const std::string subject = std::visit(
        []<class Kind>(const Run<Kind>& own) {
            if constexpr (CanBePinned<Kind>)
                return Kind::pinTitle(own.request);
            else
                return std::string(Kind::title);
        },
        run);
    return fmt::format("{} · {}", subject, modelTitle(study));
}

Table Experiment::pinTable() const {
    return std::visit(
        []<class Kind>(const Run<Kind>& own) {
            if constexpr (CanBePinned<Kind>)
                return Kind::pinTable(own.request, own.result.value());
            else
                return Table();
        },
        run);
}

} // namespace jostle
