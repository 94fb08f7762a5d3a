#include "sites/server_plan.h"

#include "experiments/training/training_kind.h"
#include "io/digest.h"
#include "io/files.h"
#include "io/text.h"
#include "model/metadata.h"
#include "project/project_file.h"
#include "settings/stored_json.h"
#include "study/hub_models.h"
#include "study/source_files.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <set>

namespace jostle {
namespace {

void checkServerRequest(const ServerRequest& request) {
    if (request.sites.empty())
        refuse("Name the sites that take part (sites).");
    if (std::set(request.sites.begin(), request.sites.end()).size() != request.sites.size())
        refuse("Two of the sites have the same name.");
    if (!isProjectPath(request.experimentPath))
        refuse("Name the experiment file to write, as .jostle (experiment).");
    for (const char* name :
         {"clients", "drop-out", "min-samples", "faulty", "fault", "fault-scale", "baseline"})
        if (request.training.federation.contains(name))
            refuse("The setting {} belongs to a simulation, and real sites have no use for it.", name);
    if (request.training.partition != Partition())
        refuse("Each site has its own samples, so there is no partition to choose.");
    if (request.study.hardware.isOn())
        refuse("Training can't run under rules. Put them on the trained model.");
}

/// The sites get the model as ONNX, which keeps none of what a Keras file says about training.
std::vector<std::string> tensorsThatTheFileFreezes(const Network& network) {
    const StatedTraining& stated = network.file().training;
    if (std::ranges::any_of(stated.labelSmoothing, [](const auto& entry) { return entry.second != 0; }))
        refuse("The model's file asks for label smoothing, which can't be passed on to the sites.");
    std::vector<std::string> frozen;
    for (const WeightInfo& weight : network.graph().weights) {
        const auto terms = stated.tensors.find(weight.name);
        if (terms == stated.tensors.end())
            continue;
        if (terms->second.frozen)
            frozen.push_back(weight.name);
        else if (terms->second.l1 != 0 || terms->second.l2 != 0)
            refuse(
                "The model's file has a regulariser on {}, which can't be passed on to the sites. Save the "
                "model without it, and use weight-decay.",
                weight.name);
    }
    return frozen;
}

/// Settings at their defaults are left out, so that a later release can add one and still resume.
template <class Request>
std::map<std::string, std::string> changedSettings(const Request& request) {
    const Json defaults = JsonWriter::jsonOf(Request()).flatten();
    const Json settings = JsonWriter::jsonOf(request).flatten();
    std::map<std::string, std::string> changed;
    for (const auto& [key, value] : settings.items())
        if (!defaults.contains(key) || defaults.at(key) != value)
            changed[key.substr(1)] = value.dump();
    return changed;
}

} // namespace

ServerPlan::ServerPlan(ServerRequest asked, const std::string& scratchFolder, const Control& control)
    : request(std::move(asked)), federation(request.training.federation, request.training.seed),
      privacy(Privacy::of(federation, strategy())),
      strategySettings(
          completeSettings(strategy().settings, request.training.strategySettings, strategy().title)),
      recipe(request.training.training, true) {
    checkServerRequest(request);
    modelPath = std::filesystem::path(request.experimentPath).replace_extension(".onnx");
    checkpointPath = std::filesystem::path(request.experimentPath).replace_extension(".checkpoint");
    if (isHubName(request.study.model))
        fetchHubModel(request.study.model, control);
    const Study original = openStudy(request.study, control);
    for (const std::string& path : {request.experimentPath, modelPath, checkpointPath}) {
        protectSources(original, path);
        requireWritable(path);
    }
    assumptions = original.assumptions;
    // This refuses whatever keeps the model's own file from being trained.
    const Parameters trainable(original.classifier.network, request.training.frozen);

    StudyRequest sent{.model = scratchFolder + "/start.onnx", .threads = request.study.threads};
    takeModelReading(request.study, sent);
    writeFile(sent.model, encodeClassifier(original.classifier, original.network().weights(), false));
    study = openStudy(sent, control);
    frozen = tensorsThatTheFileFreezes(original.network());
    std::ranges::copy(request.training.frozen, std::back_inserter(frozen));
    if (privacy)
        frozen = withStatisticsWithheld(study.classifier.network, frozen);
    parameters.emplace(study.classifier.network, frozen);
}

std::string ServerPlan::modelWith(std::span<const float> values) const {
    return encodeClassifier(study.classifier, parameters->weightsWith(values), false);
}

std::string ServerPlan::orderFor(SiteOrder::Task task, size_t round, std::span<const float> values) const {
    SiteOrder order{.task = task, .round = round, .request = request.training, .model = modelWith(values)};
    takeModelReading(request.study, order.reading);
    order.request.frozen = frozen;
    return encodeOrder(order);
}

std::map<std::string, std::string> ServerPlan::identity() const {
    std::vector<std::string> sites = request.sites;
    std::ranges::sort(sites);
    Digest model;
    for (const TensorPtr& tensor : study.network().weights())
        model.add(tensor->values);
    const Preprocessing& preprocessing = study.classifier.preprocessing;
    std::map<std::string, std::string> parts{
        {"model", model.hex()},
        {"preprocessing",
         fmt::format("{} {} {}", preprocessing.blueFirst, preprocessing.mean, preprocessing.deviation)},
        {"sites", join(sites)}};
    StudyRequest reading;
    takeModelReading(request.study, reading);
    parts.merge(changedSettings(reading));
    parts.merge(changedSettings(request.training));
    // A run can go on for longer than was first asked, unless some setting is spread over its rounds.
    if (!recipe.cosine && !request.training.certified.isOn() && federation.values.at("dp-epsilon") == 0)
        parts.erase("federation/rounds");
    return parts;
}

} // namespace jostle
