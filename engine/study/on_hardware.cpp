#include "study/on_hardware.h"

#include "core/threads.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "model/hidden_activations.h"
#include "noise/edits.h"
#include "noise/rules.h"
#include "settings/field.h"

#include <algorithm>
#include <cmath>

namespace jostle {

/// Each network is made from the one above it, and is that very one if its stage changes nothing.
struct HardwareStages {
    std::shared_ptr<const Network> loaded;
    std::shared_ptr<const Network> withActivations;
    std::shared_ptr<const Network> withRules;
    std::vector<HiddenActivation> activations; ///< They are measured when they are first needed.
    size_t measuredSamples = 0;
};

namespace {

constexpr size_t samplesForRanges = 256;
const std::string fewSamplesWarning = "few-range-samples";
const std::string deadWeightWarning = "non-finite-weight";

struct SeenValues {
    float least = INFINITY;
    float most = -INFINITY;
    double meanSquare = 0;
};

/// Returns what each activation holds on each of the first samples that can be read.
std::vector<std::vector<SeenValues>> watchActivations(const Study& study, const Classifier& loaded,
                                                      const std::vector<HiddenActivation>& activations,
                                                      const Control& control) {
    Graph graph = loaded.network->graph();
    graph.outputs.clear();
    std::ranges::transform(activations, std::back_inserter(graph.outputs), &HiddenActivation::value);
    const std::shared_ptr<const Plan> plan = compile(graph, {});
    const Network::Compiled compiled{plan, plan->bind(loaded.network->weights())};

    std::vector<std::vector<SeenValues>> bySample(std::min(study.samples.size(), samplesForRanges));
    std::vector<std::optional<Session>> sessions(static_cast<size_t>(study.threads));
    forEachUnit(bySample.size(), study.threads, [&](size_t sample, size_t worker) {
        control.checkpoint();
        Session& session =
            sessions[worker] ? *sessions[worker] : sessions[worker].emplace(loaded, compiled, PlanOptions());
        try {
            session.setInput(0, study.samples.image(sample).pixels);
        } catch (const InputError&) {
            return; // The experiments report it.
        }
        session.forward();
        for (size_t index = 0; index < activations.size(); ++index) {
            const std::span<const float> values = session.executor().output(index);
            const auto [least, most] = std::ranges::minmax(values);
            bySample[sample].push_back(
                {least, most, kernels::sumOfSquares(values) / static_cast<double>(values.size())});
        }
    });
    std::erase_if(bySample, [](const std::vector<SeenValues>& seen) { return seen.empty(); });
    return bySample;
}

/// The ranges are those of the loaded weights, as a device is calibrated before it has any fault.
void measureActivations(const Study& study, HardwareStages& stages, const Control& control) {
    Classifier loaded = study.classifier;
    loaded.network = stages.loaded;
    stages.activations = hiddenActivationsOf(stages.loaded->graph());
    if (stages.activations.empty())
        refuse("--activation-bits and --activation-noise have nothing to work on: the model has no "
               "activation between two of its layers.");
    const auto bySample = watchActivations(study, loaded, stages.activations, control);
    if (bySample.empty())
        refuse("--activation-bits and --activation-noise measure the activations on samples, and there are "
               "none. Name a set.");
    stages.measuredSamples = bySample.size();
    for (size_t index = 0; index < stages.activations.size(); ++index) {
        SeenValues all;
        for (const std::vector<SeenValues>& seen : bySample) {
            all.least = std::min(all.least, seen[index].least);
            all.most = std::max(all.most, seen[index].most);
            all.meanSquare += seen[index].meanSquare / static_cast<double>(bySample.size());
        }
        HiddenActivation& activation = stages.activations[index];
        if (!std::isfinite(all.meanSquare))
            refuse("The activation \"{}\" is not finite on these samples, so it has no range.",
                   activation.value);
        activation.low = activation.startsAtZero ? 0 : all.least;
        activation.high = all.most;
        activation.rootMeanSquare = std::sqrt(all.meanSquare);
    }
}

ActivationChange activationChangeOf(const Hardware& hardware) {
    const double noise = hardware.activationNoise.value_or(0);
    return {hardware.activationBits, noise, noise > 0 ? hardware.seed.value_or(0) : 0};
}

std::shared_ptr<const Network> withOtherWeights(const std::shared_ptr<const Network>& network,
                                                const WeightSet& weights) {
    if (weights == network->weights())
        return network;
    return std::make_shared<const Network>(network, weights,
                                           measureChange(network->weights(), weights).mayOverflow());
}

void noteHardware(Study& study) {
    constexpr size_t enoughForRanges = 32;
    const Hardware& hardware = study.request.hardware;
    std::erase_if(study.warnings, [](const Warning& each) {
        return each.code == fewSamplesWarning || each.code == deadWeightWarning;
    });
    const Network& network = study.network();
    for (size_t index = 0; index < network.weights().size(); ++index) {
        const TensorPtr& tensor = network.weights()[index];
        if (tensor != study.loadedNetwork()->weights()[index] &&
            !std::isfinite(kernels::sumOfSquares(tensor->values)))
            study.warnings.push_back(
                {deadWeightWarning, fmt::format("The rules or edits leave a weight of {} huge or not finite.",
                                                network.graph().weights[index].name)});
    }
    std::erase_if(study.assumptions, [](const Assumption& each) { return each.name == hardwareAssumption; });
    if (hardware.isOn())
        study.assumptions.push_back(
            {.name = hardwareAssumption,
             .value = hardware.summary(),
             .source = Assumption::Source::User,
             .evidence = fmt::format("{} runs with {}.", modelTitle(study.request.model), hardware.details()),
             .flag = "rule"});
    if (const size_t samples = study.stages->measuredSamples;
        hardware.changesActivations() && samples > 0 && samples < enoughForRanges)
        study.warnings.push_back(
            {fewSamplesWarning,
             fmt::format("The activations' ranges come from only {}, so they fit more tightly than they "
                         "would on a device.",
                         counted(samples, study.samples.noun()))});
}

} // namespace

const std::shared_ptr<const Network>& Study::loadedNetwork() const {
    return stages ? stages->loaded : classifier.network;
}

int Study::ownAnswer(size_t sample, size_t head, std::span<const float> cleanLogits) const {
    if (classifier.network == loadedNetwork())
        return std::max(classifier.heads[head].predictedClass(cleanLogits), 0);
    Classifier loaded{loadedNetwork(), classifier.preprocessing, classifier.heads};
    const Prediction prediction = Session(loaded, {}).predict(samples.image(sample).pixels);
    return std::max(classifier.heads[head].predictedClass(prediction[head]), 0);
}

Study onHardware(Study study, const Hardware& hardware, const Control& control) {
    const Hardware before = study.stages ? study.request.hardware : Hardware();
    study.request.hardware = hardware;
    checkRanges(fieldsOf(study.request.hardware));
    const std::shared_ptr<const Network> loaded = study.loadedNetwork();
    HardwareStages stages = study.stages ? *study.stages : HardwareStages{loaded, loaded, loaded};

    const ActivationChange change = activationChangeOf(hardware);
    const bool hasOtherActivations = change != activationChangeOf(before);
    if (hasOtherActivations && change == ActivationChange()) {
        stages.withActivations = loaded;
    } else if (hasOtherActivations) {
        if (stages.activations.empty())
            measureActivations(study, stages, control);
        stages.withActivations = std::make_shared<const Network>(
            *loaded, [&](Graph& graph) { changeActivations(graph, stages.activations, change); });
    }

    const ThreadScope scope(loaded->threadsForOneSample(study.threads));
    const Graph& graph = loaded->graph();
    if (hasOtherActivations || hardware.rules != before.rules || hardware.seed != before.seed)
        stages.withRules =
            withOtherWeights(stages.withActivations,
                             applyRules(graph, loaded->weights(), hardware.rules, hardware.seed.value_or(0)));
    study.classifier.network =
        withOtherWeights(stages.withRules, applyEdits(graph, stages.withRules->weights(), hardware.edits));
    study.stages = std::make_shared<const HardwareStages>(std::move(stages));
    noteHardware(study);
    return study;
}

} // namespace jostle
