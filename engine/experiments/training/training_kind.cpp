#include "experiments/training/training_kind.h"

#include "io/text.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

Json numberOrNull(double value) {
    return std::isfinite(value) ? Json(value) : Json();
}

Json resultJson(const HeadTask& task, const HeadResult& result) {
    Json entry = {{"loss", numberOrNull(result.value("loss"))},
                  {"accuracy", numberOrNull(result.value("accuracy"))},
                  {"metrics", Json::object()},
                  {"samples", result.samples}};
    const size_t side = task.head.classCount();
    for (const Metric metric : task.metrics) {
        Json& value = entry["metrics"][std::string(nameOf(metric))] =
            numberOrNull(result.value(nameOf(metric)));
        for (size_t at = 0; metric == Metric::Confusion && at < result.confusion.size(); ++at)
            value[at / side].push_back(result.confusion[at]);
    }
    return entry;
}

Json stageJson(const TrainingJob& job, const Stage& stage, size_t number) {
    Json entry = {{job.stageNoun(), number}, {"heads", Json::object()}};
    if (job.request.federated)
        entry["clients"] = stage.clients;
    for (size_t head = 0; head < stage.heads.size(); ++head) {
        const HeadTask& task = job.context.tasks[head];
        if (stage.heads[head].samples == 0)
            continue;
        Json& own = entry["heads"][task.head.name] = resultJson(task, stage.heads[head]);
        if (!stage.trainingLosses.empty())
            own["training_loss"] = numberOrNull(stage.trainingLosses[head]);
        for (const auto& [name, range] :
             stage.spread.empty() ? std::map<std::string, Interval>() : stage.spread[head])
            own["spread"][name] = {{"low", numberOrNull(range.low)}, {"high", numberOrNull(range.high)}};
        if (!stage.baseline.empty())
            own["baseline"] = resultJson(task, stage.baseline[head]);
    }
    return entry;
}

Json clientsJson(const TrainingJob& job) {
    Json clients = Json::array();
    const std::vector<bool> faulty = job.federation.faultyClients(job.clients.size());
    for (const Client& client : job.clients)
        clients.push_back(
            {{"name", client.name}, {"samples", client.samples.size()}, {"faulty", faulty[clients.size()]}});
    for (size_t head = 0; head < job.context.tasks.size(); ++head) {
        const LabelMix mix = job.labelMix(head);
        for (size_t client = 0; client < clients.size(); ++client)
            clients[client]["labels"][job.context.tasks[head].head.name] = mix.counts[client];
    }
    return clients;
}

std::string numberCell(double value) {
    return std::isfinite(value) ? fmt::format("{}", value) : "";
}

} // namespace

TrainingResult resultOf(const TrainingJob& job, TrainingRun run) {
    for (size_t index = 0; index < run.weights.size(); ++index)
        if (run.weights[index] == job.study().network().weights()[index])
            run.weights[index] = nullptr;
    TrainingResult result{std::move(run)};
    for (const HeadTask& task : job.context.tasks)
        result.heads.push_back(task.head.name);
    return result;
}

TrainingRun runOf(const TrainingJob& job, const TrainingResult& result) {
    TrainingRun run = result;
    const WeightSet& loaded = job.study().network().weights();
    bool fits = result.heads == resultOf(job, {}).heads && run.weights.size() == loaded.size();
    for (size_t index = 0; fits && index < loaded.size(); ++index) {
        if (!run.weights[index])
            run.weights[index] = loaded[index];
        fits = run.weights[index]->shape == loaded[index]->shape;
    }
    if (!fits)
        refuse("The stored training run doesn't fit the model.");
    return run;
}

Table stagesTable(const TrainingResult& result, bool federated, const std::vector<std::string>& values,
                  bool withBaseline) {
    const std::vector<std::string> baselineValues = withBaseline ? values : std::vector<std::string>();
    Table table{{federated ? "round" : "epoch", "head", "training_loss"}};
    table[0].insert(table[0].end(), values.begin(), values.end());
    for (const std::string& value : baselineValues)
        table[0].push_back("baseline_" + value);
    if (result.privacy)
        table[0].emplace_back("epsilon");
    for (size_t number = 0; number < result.stages.size(); ++number) {
        const Stage& stage = result.stages[number];
        for (size_t head = 0; head < stage.heads.size(); ++head) {
            if (stage.heads[head].samples == 0)
                continue;
            table.push_back({std::to_string(number), result.heads[head],
                             stage.trainingLosses.empty() ? "" : numberCell(stage.trainingLosses[head])});
            for (const std::string& value : values)
                table.back().push_back(numberCell(stage.heads[head].value(value)));
            for (const std::string& value : baselineValues)
                table.back().push_back(
                    stage.baseline.empty() ? "" : numberCell(stage.baseline[head].value(value)));
            if (result.privacy)
                table.back().push_back(numberCell(result.privacy->epsilons[number]));
        }
    }
    return table;
}

std::vector<std::string> plottedValues(const HeadTask& task) {
    std::vector<std::string> values;
    if (task.head.classCount() > 0 && !task.has(Metric::Accuracy))
        values.emplace_back("accuracy");
    for (const Metric metric : task.metrics)
        if (metric != Metric::Confusion)
            values.emplace_back(nameOf(metric));
    values.emplace_back("loss");
    return values;
}

void TrainingKind::load(const Study& study, Request& request, const Control& control) {
    if (!request.sites.empty())
        refuse(
            "This run was trained at the sites {}, which keep its samples. Only its server can run it again.",
            joinSome(request.sites));
    request.job = std::make_shared<const TrainingJob>(loadTrainingData(study, request.testData, control),
                                                      request.settings);
}

size_t TrainingKind::samples(const Result& result) {
    return result.isEmpty() ? 0
                            : std::ranges::max(result.stages.back().heads, {}, &HeadResult::samples).samples;
}

void TrainingKind::lighten(Request& request, Result* result) {
    request.job.reset();
    if (result != nullptr)
        result->weights.clear();
}

std::optional<Fingerprint> TrainingKind::fingerprint(const Request& request, const Control& control) {
    return fingerprintOf(*request.job->data, control);
}

void TrainingKind::validateResult(const Study& /*study*/, const Request& request, const Result& result) {
    // The window checks a stored run later, once a worker has read its samples.
    if (!request.job)
        return;
    requireFit(result.heads == resultOf(*request.job, {}).heads, "training run");
    // Putting the weights back refuses those of another shape. A pin has none.
    if (!result.weights.empty())
        runOf(*request.job, result);
}

TrainingResult TrainingKind::compute(const Study& /*study*/, const Request& request,
                                     const RunContext& context, const Observer<Result>& observer) {
    const TrainingJob& job = *request.job;
    Observer<TrainingRun> relay;
    if (observer)
        relay = [&](const TrainingRun& run) { observer(resultOf(job, run)); };
    return resultOf(job, runTraining(job, context.checkpointing, context.control, relay));
}

Table TrainingKind::table(const Study& /*study*/, const Request& request, const Result& result) {
    const TrainingJob& job = *request.job;
    std::vector<std::string> values{"loss"};
    for (const HeadTask& task : job.context.tasks)
        for (const std::string& value : plottedValues(task))
            if (std::ranges::count(values, value) == 0)
                values.push_back(value);
    return stagesTable(result, job.request.federated, values,
                       job.request.federated && job.federation.baseline);
}

Table TrainingKind::pinTable(const Request& /*request*/, const Result& result) {
    Table table{{"stage", "head", "metric", "value"}};
    for (size_t stage = 0; stage < result.stages.size(); ++stage)
        for (size_t head = 0; head < result.heads.size(); ++head)
            for (const auto& [metric, value] : result.stages[stage].heads[head].values)
                table.push_back(
                    {std::to_string(stage), result.heads[head], metric, fmt::format("{}", value)});
    for (size_t stage = 0; result.privacy && stage < result.stages.size(); ++stage)
        table.push_back(
            {std::to_string(stage), "", "epsilon", fmt::format("{}", result.privacy->epsilons[stage])});
    return table;
}

Json TrainingKind::json(const Study& /*study*/, const Request& request, const Result& result) {
    const TrainingJob& job = *request.job;
    const bool federated = job.request.federated;
    const std::string stagesKey = std::string(job.stageNoun()) + 's';
    Json json = {{"samples", job.samples.size()},
                 {"test_samples", job.scoredSet().samples.size()},
                 {stagesKey, Json::array()}};
    // A federation lists its start as round 0, while plain training gives it a key of its own.
    for (size_t number = federated ? 0 : 1; number < result.stages.size(); ++number)
        json[stagesKey].push_back(stageJson(job, result.stages[number], number));
    if (const std::optional<PrivacySpent>& spent = result.privacy) {
        for (size_t number = 0; number < result.stages.size(); ++number)
            json[stagesKey][number]["epsilon"] = spent->epsilons[number];
        json["privacy"] = {
            {"epsilon", spent->epsilons.back()}, {"delta", spent->delta}, {"noise", spent->noise}};
    }
    if (federated)
        json["clients"] = clientsJson(job);
    else
        json["start"] = stageJson(job, result.stages[0], 0);
    json.update({{"resumed_after", result.resumedAfter},
                 {"samples_per_second", result.samplesPerSecond()},
                 {"diverged", !result.divergence.empty()}});
    return json;
}

ComparedNumbers TrainingKind::numbers(const Result& result) {
    ComparedNumbers numbers;
    for (const Stage& stage : result.stages)
        for (const HeadResult& head : stage.heads)
            for (const auto& [metric, value] : head.values)
                numbers.values.push_back(value);
    for (const TensorPtr& tensor : result.weights)
        if (tensor)
            numbers.details.insert(numbers.details.end(), tensor->values.begin(), tensor->values.end());
    return numbers;
}

} // namespace jostle
