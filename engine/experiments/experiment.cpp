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

bool Experiment::isSameRunAs(const Experiment& other) const {
    return study == other.study && hashes.model == other.hashes.model && isStale == other.isStale &&
           hasSameRequest(other) && done() == other.done() && samples() == other.samples();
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

size_t Experiment::samples() const {
    return std::visit([]<class Kind>(const Run<Kind>& own) { return Kind::samples(own.resultSoFar()); }, run);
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
    return {.study = study,
            .run = std::move(bare),
            .pin = pin,
            .hashes = hashes,
            .studySerial = studySerial,
            .listing = listing,
            .assumptions = assumptions};
}

void Experiment::load(const Study& opened, const Control& control) {
    std::visit([&]<class Kind>(Run<Kind>& own) { Kind::load(opened, own.request, control); }, run);
}

std::optional<Fingerprint> Experiment::ownFingerprint(const Control& control) const {
    return std::visit(
        [&]<class Kind>(const Run<Kind>& own) { return Kind::fingerprint(own.request, control); }, run);
}

void Experiment::prepare(const Study& opened, const Control& control) {
    load(opened, control);
    const std::optional<Fingerprint> own = ownFingerprint(control);
    hashes = own ? *own : fingerprintOf(opened, control);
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

bool Experiment::sharesTaskWith(const StudyRequest& other) const {
    return study.model == other.model || dataPathsOf(study) == dataPathsOf(other);
}

bool Experiment::hasSameSamples(const Experiment& other) const {
    const auto* training = as<TrainingKind>();
    const auto* otherTraining = other.as<TrainingKind>();
    if (training != nullptr && otherTraining != nullptr &&
        training->request.testData != otherTraining->request.testData)
        return false;
    const bool areHashed = !hashes.data.empty() && !other.hashes.data.empty();
    if (areHashed && hashes.data == other.hashes.data && hashes.test == other.hashes.test)
        return true;
    // The hashes also cover the columns of labels, which two models may read differently from one set.
    const bool setHasChanged = areHashed && study == other.study;
    return listing && other.listing && !listing->sampleNames.empty() && !setHasChanged &&
           listing->sampleNames == other.listing->sampleNames && isStale == other.isStale &&
           study.reading.split == other.study.reading.split &&
           study.reading.array == other.study.reading.array && dataPathsOf(study) == dataPathsOf(other.study);
}

bool Experiment::canBePinned() const {
    return hasResult() && std::visit([]<class Kind>(const Run<Kind>&) { return CanBePinned<Kind>; }, run);
}

Experiment Experiment::lightened() const {
    Experiment light = *this;
    std::visit(
        []<class Kind>(Run<Kind>& own) { Kind::lighten(own.request, own.result ? &*own.result : nullptr); },
        light.run);
    return light;
}

void Experiment::validatePin() const {
    const auto check = [this]<class Kind>(const Run<Kind>& own) {
        if constexpr (!CanBePinned<Kind>)
            refuse("Its pin \"{}\" has no curve.", pin);
        else if (own.result)
            Kind::validatePin(*own.result);
        if constexpr (requires { Kind::validateShape(own.request, own.result); })
            Kind::validateShape(own.request, own.result);
    };
    std::visit(check, run);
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
                return own.result ? Kind::pinTable(own.request, *own.result) : Table();
            else
                return Table();
        },
        run);
}

} // namespace jostle
