#include "sites/site.h"

#include "io/digest.h"
#include "io/files.h"
#include "io/text.h"
#include "model/metadata.h"
#include "study/assumptions.h"
#include "training/scorer.h"
#include "training/trainer.h"

namespace jostle {
namespace {

/// A site that numbered its labels by what it happens to hold would teach the model other classes than the
/// rest do.
void requireCommonLabels(const Study& study) {
    for (size_t head = 0; head < study.classifier.heads.size(); ++head) {
        const std::string& name = study.classifier.heads[head].name;
        const std::vector<std::string>& own = study.samples.sortedNames[head];
        if (!own.empty() && own != statedClasses(study.network(), head))
            refuse("Its labels for \"{}\" ({}) are not the model's class names. Give the server the names "
                   "(classes or class-names), so that all sites number them alike.",
                   name, joinSome(own));
        const int offset = study.samples.labelOffsets[head];
        if (offset != 0 && offset != study.request.labelOffset)
            refuse("Its labels for \"{}\" seem to count from {}. If they do, say so at every site "
                   "(label-offset = {}).",
                   name, -offset, offset);
    }
}

TrainingJob jobOf(const Site& site, const SiteOrder& order, const std::string& modelPath,
                  const Control& control) {
    StudyRequest request = site.study;
    takeModelReading(order.reading, request);
    request.model = modelPath;
    if (request.data.empty())
        refuse("It names no data.");
    const TrainingSources sources = trainingSources(request, site.testData, {});
    Study study = openStudy(sources.training, control);
    study.requireSamples();
    requireCommonLabels(study);

    // The server does all that concerns more than one client.
    TrainingRequest own = order.request;
    own.partition = {};
    own.federation = {{"clients", 1}, {"rounds", Federation(own.federation, 0).values.at("rounds")}};
    return {loadTrainingData(std::move(study), sources.test, control), own};
}

SiteAnswer trainAtSite(const TrainingJob& job, const Site& site, size_t round, const Control& control) {
    const size_t epochs = job.context.recipe.epochs;
    const Lesson lesson{.examples = job.data->training.examples,
                        .samples = job.samples,
                        .client = Digest().add(site.name).value(),
                        .firstEpoch = (round - 1) * epochs,
                        .epochs = epochs,
                        .proximal = job.strategySettings.contains("mu") ? job.strategySettings.at("mu") : 0,
                        .onStep = [](size_t) {}};
    SiteAnswer answer{.samples = job.samples.size(), .values = job.context.parameters.loaded()};
    Moments moments;
    try {
        answer.losses = Trainer(job.context, job.samples.size(), job.study().threads)
                            .train(answer.values, moments, lesson, control);
    } catch (const Diverged& cause) {
        refuse("Its training diverged: {}.", cause.what());
    }
    return answer;
}

SiteAnswer scoreAtSite(const TrainingJob& job, const Control& control) {
    Assumptions assumptions = job.study().assumptions;
    std::ranges::copy(job.data->testGuesses, std::back_inserter(assumptions));
    SiteAnswer answer{.scoredOnTrainingData = !job.data->test, .guesses = listGuesses(assumptions)};
    const LabelledSet& set = job.scoredSet();
    Scorer scorer(job.context.classifier, job.context.tasks, job.study().threads);
    for (const HeadOutcomes& outcomes :
         scorer.run(job.study().network().weights(), set.examples, set.samples, control))
        answer.counts.push_back(outcomes.countsToPool());
    return answer;
}

} // namespace

SiteWork answerOrder(const Site& site, std::string_view order, const std::string& scratchFolder,
                     const Control& control) {
    const SiteOrder decoded = decodeOrder(order);
    const std::string modelPath = scratchFolder + "/global.onnx";
    writeFile(modelPath, decoded.model);
    const TrainingJob job = jobOf(site, decoded, modelPath, control);
    if (decoded.task == SiteOrder::Task::Score)
        return {encodeAnswer(scoreAtSite(job, control)), job.warnings};
    if (decoded.round == 0)
        refuse("Rounds count from 1.");
    return {encodeAnswer(trainAtSite(job, site, decoded.round, control)), job.warnings};
}

} // namespace jostle
