#include "experiments/common/shared_fields.h"
#include "experiments/common/validation.h"
#include "experiments/listing.h"
#include "experiments/transfer/transfer.h"
#include "io/digest.h"
#include "settings/stored_json.h"

namespace jostle {

template <class Io>
void storedKeys(Io& io, NamedModel& model) {
    io("name", model.name);
    io("study", model.study);
}

Fields fieldsOf(TransferRequest& request) {
    Field models = storedField(request.models, {.key = "models", .sinceVersion = 3});
    for (NamedModel& model : request.models)
        forEachPath(fieldsOf(model.study), [&](std::string& path) { models.paths.push_back(&path); });
    models.namesInput = true;
    return joined({attackFields(request.attack),
                   {epsListField(request.eps, {}), seedField(request.seed), models,
                    storedField(request.source, {.key = "source"})}});
}

void validateTransfer(const InputSpec& source, const InputSpec& target, const std::string& targetName) {
    const bool areImages = source.isImage && target.isImage;
    const bool haveOneShape =
        source.height == target.height && source.width == target.width && source.channels == target.channels;
    if (!areImages && !haveOneShape)
        refuse("Nothing can be transferred to {}: it takes {} values, and another model takes {}.",
               targetName, describe(target.shape), describe(source.shape));
}

void TransferKind::load(const Study& study, Request& request, const Control& control) {
    validateShape(request, std::nullopt);
    std::vector<Study> opened;
    for (size_t model = 0; model < request.models.size(); ++model) {
        StudyRequest other = request.models[model].study;
        other.threads = study.request.threads;
        other.cacheBytes = study.request.cacheBytes;
        opened.push_back(model == request.source ? study : openStudy(other, control));
    }
    request.opened = std::make_shared<const std::vector<Study>>(std::move(opened));
}

std::optional<Fingerprint> TransferKind::fingerprint(const Request& request, const Control& control) {
    Fingerprint hashes = fingerprintOf((*request.opened)[request.source], control);
    Digest others;
    for (const Study& study : *request.opened)
        others.add(study.modelHash).add(study.classesHash);
    hashes.reading["the other models"] = others.hex();
    return hashes;
}

void TransferKind::validateShape(const Request& request, const std::optional<Transfer>& transfer) {
    requireFit(request.source < request.models.size(), "list of models");
    if (!transfer)
        return;
    requireFit(transfer->curves.size() == request.models.size(), "transfer");
    for (const Curve& curve : transfer->curves)
        requireFit(curve.points.size() == request.eps.size(), "transfer");
}

void TransferKind::validate(const Study& study, const Request& request) {
    validateAttack(study, request.attack, request.eps);
    validateShape(request, std::nullopt);
    // The window checks a stored request before any worker has opened its models.
    if (!request.opened)
        return;
    const std::string sampleNames = listingOf(study).sampleNames;
    for (size_t model = 0; model < request.models.size(); ++model) {
        const Study& other = (*request.opened)[model];
        const std::string& otherName = request.models[model].name;
        other.requireClasses();
        if (listingOf(other).sampleNames != sampleNames ||
            dataPathsOf(other.request) != dataPathsOf(study.request))
            refuse("{} is opened on other samples than the model that is attacked.", otherName);
        validateTransfer(study.classifier.input(), other.classifier.input(), otherName);
    }
}

void TransferKind::validateResult(const Study& /*study*/, const Request& request, const Transfer& transfer) {
    validateShape(request, transfer);
    validatePin(transfer);
}

void TransferKind::validatePin(const Transfer& transfer) {
    for (const Curve& curve : transfer.curves)
        validatePoints(curve);
}

Transfer TransferKind::compute(const Study& study, const Request& request, const RunContext& context,
                               const Observer<Transfer>& observer) {
    return transferAttack(study, request, context.control, observer);
}

Table TransferKind::table(const Study& /*study*/, const Request& request, const Transfer& transfer) {
    return pinTable(request, transfer);
}

Table TransferKind::pinTable(const Request& request, const Transfer& transfer) {
    Table table;
    for (size_t model = 0; model < transfer.curves.size(); ++model) {
        Table own = curveTable({{.curve = transfer.curves[model]}}, CurveAxis::Eps);
        own[0].insert(own[0].begin(), {"source", "target"});
        for (auto& row : std::span(own).subspan(1))
            row.insert(row.begin(), {request.models[request.source].name, request.models[model].name});
        table.insert(table.end(), own.begin() + (table.empty() ? 0 : 1), own.end());
    }
    return table;
}

Json TransferKind::json(const Study& /*study*/, const Request& request, const Transfer& transfer) {
    Json cells = Json::array();
    for (size_t model = 0; model < transfer.curves.size(); ++model) {
        const Curve& curve = transfer.curves[model];
        for (const CurvePoint& point : curve.points)
            cells.push_back({{"source", request.source},
                             {"target", model},
                             {"attack", request.attack.name},
                             {"eps", point.x},
                             {"accuracy", point.value},
                             {"low", point.band.low},
                             {"high", point.band.high},
                             {"samples", curve.samples}});
    }
    return {{"transfer", cells}};
}

ComparedNumbers TransferKind::numbers(const Transfer& transfer) {
    ComparedNumbers numbers;
    for (const Curve& curve : transfer.curves)
        for (const CurvePoint& point : curve.points)
            numbers.values.push_back(point.value);
    return numbers;
}

} // namespace jostle
