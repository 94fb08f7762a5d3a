#include "results/before_and_after.h"

#include <algorithm>

namespace jostle {
namespace {

/// Returns one run for all corruptions with a severity, and one for each geometric one.
std::vector<AnyRun> runsUnder(const Augmentation& augmentation, uint64_t seed) {
    std::vector<AnyRun> runs;
    CorruptionRequest request{.seed = seed};
    if (!augmentation.degradations().empty()) {
        std::erase_if(request.corruptions, [&](const std::string& name) {
            return std::ranges::count(augmentation.degradations(), &corruptionNamed(name),
                                      &Augmentation::Step::corruption) == 0;
        });
        runs.emplace_back(Run<CorruptionKind>{request});
    }
    for (const Augmentation::Step& warp : augmentation.warps()) {
        request.corruptions = {warp.corruption->name};
        runs.emplace_back(Run<CorruptionKind>{request});
    }
    // Flips and crops alone are against no corruption in particular.
    if (runs.empty() && augmentation.isOn())
        runs.emplace_back(Run<CorruptionKind>{request});
    return runs;
}

} // namespace

StudyRequest trainedStudy(const TrainingJob& job, const std::string& path) {
    StudyRequest request = job.data->scoredStudy;
    request.model = path;
    // The saved file states these.
    request.preprocess.clear();
    request.mean.clear();
    request.deviation.clear();
    request.classesFile.clear();
    request.inputNode.clear();
    request.outputNodes.clear();
    request.step.reset();
    request.weights.clear();
    request.weightsKey.clear();
    request.architecture.clear();
    return request;
}

RunPlan beforeAndAfter(const TrainingJob& job, const std::string& path) {
    const TrainingContext& context = job.context;
    std::vector<AnyRun> runs = runsUnder(context.augmentation, context.seed);
    if (context.recipe.attackEps > 0 || context.certified.isOn())
        runs.emplace_back(Run<CurveKind>{{.attack = {"pgd"}, .seed = context.seed}});
    if (context.certified.isOn())
        runs.emplace_back(Run<CertifyKind>{{.proof = {ProofChoice::Method::Ibp}, .seed = context.seed}});
    if (context.weightNoise.isOn() || runs.empty())
        runs.emplace(runs.begin(),
                     Run<NoiseKind>{{.noise = context.weightNoise.choice, .seed = context.seed}});
    return {.models = {{"before", job.data->scoredStudy}, {"after", trainedStudy(job, path)}},
            .runsFor = [runs](const Study&) { return runs; }};
}

} // namespace jostle
