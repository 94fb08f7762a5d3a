#include "experiments/training/presets.h"

#include "model/untrained.h"

#include <algorithm>

namespace jostle {
namespace {

/// Learning takes some hundreds of steps, so a small set needs smaller batches, more epochs and longer steps.
struct Pace {
    size_t fewestSamples;
    double clientBatch;
    double clientEpochs;
    double batch;
    double epochs;
    double clientRate;
};

constexpr Pace paces[] = {
    {.fewestSamples = 3000,
     .clientBatch = 32,
     .clientEpochs = 1,
     .batch = 32,
     .epochs = 5,
     .clientRate = 0.001},
    {.fewestSamples = 300,
     .clientBatch = 8,
     .clientEpochs = 3,
     .batch = 16,
     .epochs = 15,
     .clientRate = 0.002},
    {.fewestSamples = 0, .clientBatch = 4, .clientEpochs = 5, .batch = 8, .epochs = 30, .clientRate = 0.003}};

const Pace& paceFor(size_t samples) {
    return *std::ranges::find_if(paces,
                                 [samples](const Pace& pace) { return samples >= pace.fewestSamples; });
}

bool startsFresh(const TrainingRequest& request) {
    return request.training.contains("reinitialize") && request.training.at("reinitialize") != 0;
}

/// A setting that is spelled out at its default means the same as one that is left out.
TrainingRequest spelledOut(TrainingRequest request) {
    const Strategy& strategy = strategyNamed(request.strategy);
    request.training = Recipe(request.training, request.federated).values;
    request.federation = Federation(request.federation, 0).values;
    request.strategySettings = completeSettings(strategy.settings, request.strategySettings, strategy.title);
    return request;
}

/// Training in one place ignores all that concerns clients.
TrainingRequest effectivePart(const TrainingRequest& request) {
    if (request.federated)
        return spelledOut(request);
    return spelledOut({.training = request.training,
                       .heads = request.heads,
                       .frozen = request.frozen,
                       .seed = request.seed,
                       .weightNoise = request.weightNoise,
                       .augment = request.augment,
                       .certified = request.certified});
}

} // namespace

TrainingStart TrainingStart::of(const Study& study) {
    const std::vector<std::string>& data = study.request.data;
    const bool hasOwnData = study.samples.size() > 0 && !data.empty() && !isSampleName(data.front());
    size_t weights = 0;
    for (const TensorPtr& tensor : study.network().weights())
        weights += tensor->values.size();
    return {.isSample = isSampleName(study.request.model),
            .isUntrained = looksUntrained(study.network()),
            .hasStatistics =
                std::ranges::count(study.network().graph().weights, Role::Statistic, &WeightInfo::role) > 0,
            .weights = weights,
            .samples = hasOwnData ? study.samples.wholeSource().size() : paces[0].fewestSamples};
}

void suggestRecipe(TrainingRequest& request, const TrainingStart& start) {
    SettingValues& values = request.training;
    for (const char* name : {"optimizer", "lr", "momentum", "batch", "epochs"})
        values.erase(name);
    request.frozen.clear();
    const Pace& pace = paceFor(start.samples);
    const bool isLarge = &pace == &paces[0];
    const bool fineTunes = !start.isUntrained && !startsFresh(request);

    // Plain SGD is the textbook's FedAvg, but only Adam has a rate that suits a model that nobody has tried.
    if (start.isSample && isLarge && !fineTunes) {
        values["lr"] = 0.05;
    } else {
        values["optimizer"] = 1;
        values["lr"] = request.federated ? pace.clientRate : 0.001;
    }
    if (!isLarge)
        values["batch"] = request.federated ? pace.clientBatch : pace.batch;
    if (!isLarge && !fineTunes)
        values["epochs"] = request.federated ? pace.clientEpochs : pace.epochs;

    // Long steps, or the statistics of small batches, would wreck what the model knows. Adam moves every
    // weight
    // about as far, so a model with many of them needs the shortest steps.
    constexpr size_t manyWeights = 250000;
    if (fineTunes)
        values["lr"] = start.weights < manyWeights ? 1e-4 : 1e-5;
    // To bear noise, the weights have to move to another, flatter minimum.
    if (fineTunes && request.weightNoise.isOn())
        values["lr"] *= 10;
    if (fineTunes && start.hasStatistics)
        request.frozen = {"role:statistic"};
}

bool hasSuggestedRecipe(const TrainingRequest& request, const TrainingStart& start) {
    TrainingRequest suggested = request;
    suggestRecipe(suggested, start);
    return effectivePart(suggested) == effectivePart(request);
}

TrainingRequest TrainingPreset::appliedTo(const TrainingRequest& request, const TrainingStart& start) const {
    TrainingRequest applied = scenario;
    applied.seed = request.seed;
    applied.heads = request.heads;
    // A sample has little to show unless it starts afresh, so it does so again when it leaves the noise.
    const bool leavesNoise = start.isSample && request.weightNoise.isOn();
    if (!hasWeightNoise && (startsFresh(request) || leavesNoise))
        applied.training["reinitialize"] = 1;
    if (hasWeightNoise)
        applied.weightNoise.level = start.isSample ? 0.3 : 0.05;
    // The bundled training images are few, and decay keeps a sample from learning them by heart.
    if (hasWeightNoise && start.isSample)
        applied.training["weight-decay"] = 0.002;
    // The samples' coarse pictures bear a far larger ε than a photo does.
    if (isAdversarial)
        applied.training["adversarial-eps"] = start.isSample ? 0.1 : 0.01;
    if (applied.certified.isOn() && !start.isSample)
        applied.certified.eps = 0.01;
    suggestRecipe(applied, start);
    return applied;
}

bool TrainingPreset::matches(const TrainingRequest& request, const TrainingStart& start) const {
    return effectivePart(appliedTo(request, start)) == effectivePart(request);
}

const std::vector<TrainingPreset>& trainingPresets() {
    static const std::vector<TrainingPreset> presets = {
        {.name = "even",
         .title = "Federated, evenly split",
         .explanation = "Ten clients learn from equal shares, and a server averages their models.",
         .scenario = {.federated = true}},
        {.name = "uneven",
         .title = "Uneven clients",
         .explanation = "Each client sees mostly a few classes, which slows the averaging.",
         .scenario = {.federated = true, .partition = {Partition::Kind::Dirichlet}}},
        {.name = "faulty",
         .title = "Faulty clients, with a robust rule",
         .explanation = "Two of ten clients reverse their updates, and the median outvotes them.",
         .scenario = {.federated = true,
                      .federation = {{"faulty", 0.2}, {"fault", static_cast<int>(Federation::Fault::Negate)}},
                      .strategy = "median"}},
        {.name = "central",
         .title = "In one place",
         .explanation = "One model learns from all the samples, without clients."},
        {.name = "adversarial",
         .title = "Adversarial training",
         .explanation = "One model learns from attacked samples, to become harder to fool.",
         .isAdversarial = true},
        {.name = "certified",
         .title = "Certified training",
         .explanation = "One model learns from bounds on every attack, so that it can be proven.",
         .scenario = {.training = {{"adversarial-steps", 1}}, .certified = {.eps = 0.1}}},
        {.name = "noisy",
         .title = "Training with weight noise",
         .explanation = "The model goes on learning under weight noise, to bear more of it.",
         .scenario = {.training = {{"schedule", 1}}},
         .hasWeightNoise = true}};
    return presets;
}

} // namespace jostle
