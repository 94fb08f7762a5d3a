#include "experiments/training/chance_warning.h"

#include "io/text.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

/// Returns the accuracy of always naming the commonest class.
double commonestShare(const LabelledSet& set, size_t head) {
    std::map<float, size_t> counts;
    size_t labelled = 0;
    size_t most = 0;
    for (const size_t sample : set.samples) {
        if (const float label = set.examples.label(head, sample); !std::isnan(label)) {
            most = std::max(most, ++counts[label]);
            ++labelled;
        }
    }
    return static_cast<double>(most) / static_cast<double>(labelled);
}

bool clearlyExceeds(const HeadResult& result, double share) {
    const double right = std::round(result.value("accuracy") * static_cast<double>(result.samples));
    return wilsonInterval(static_cast<size_t>(right), result.samples).low > share;
}

/// Returns the steps that a client of the mean size takes in the whole run.
size_t stepsOfAClient(const TrainingJob& job) {
    const size_t share = job.samples.size() / job.clients.size();
    const size_t batch = job.context.recipe.batch;
    return job.context.totalEpochs * (batch == 0 ? 1 : (share + batch - 1) / batch);
}

std::string adviceAtChance(const TrainingJob& job, bool startedBetter) {
    constexpr size_t fewSteps = 200;
    if (job.request.federated && job.federation.values.at("faulty") > 0 && !job.strategy().keepsAllUpdates)
        return "Try a robust strategy such as the median, clipping, or fewer faulty clients.";
    if (job.privacy)
        return "The privacy noise may drown the updates, so try more clients in a round, a smaller clipping "
               "norm or a larger ε.";
    if (startedBetter)
        return "It was better at the start, so try a lower learning rate.";
    if (const size_t steps = stepsOfAClient(job); steps < fewSteps)
        return fmt::format("{} took only {}, so try a smaller batch{}.",
                           job.request.federated ? "A typical client" : "The run", counted(steps, "step"),
                           job.context.recipe.adam ? " or more epochs" : ", more epochs, or Adam");
    if (job.context.recipe.attackEps > 0)
        return "Try a smaller adversarial ε, or more epochs.";
    return "Try a learning rate ten times lower or higher, or more epochs.";
}

} // namespace

std::optional<Warning> chanceWarning(const TrainingJob& job, const std::vector<Stage>& stages) {
    constexpr size_t enoughToJudge = 20;
    if (job.length() == 0 || stages.size() <= job.length())
        return std::nullopt;
    for (size_t head = 0; head < job.context.tasks.size(); ++head) {
        const HeadTask& task = job.context.tasks[head];
        const HeadResult& last = stages.back().heads[head];
        if (task.weight == 0 || task.head.classCount() == 0 || task.head.labelSets ||
            last.samples < enoughToJudge)
            continue;
        const double guessing = commonestShare(job.scoredSet(), head);
        // If even a perfect score wouldn't stand out from guessing, this set can't tell the two apart.
        if (clearlyExceeds(last, guessing) || wilsonInterval(last.samples, last.samples).low <= guessing)
            continue;
        return Warning{
            "training-at-chance",
            fmt::format("Training left \"{}\" at {:.1f}% accuracy, which is not clearly above the "
                        "{:.1f}% of always naming the commonest class. {}",
                        task.head.name, 100 * last.value("accuracy"), 100 * guessing,
                        adviceAtChance(job, clearlyExceeds(stages.front().heads[head], guessing)))};
    }
    return std::nullopt;
}

} // namespace jostle
