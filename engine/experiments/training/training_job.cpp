#include "experiments/training/training_job.h"

#include "attacks/attack.h"
#include "core/memory.h"
#include "experiments/common/corruption_choice.h"
#include "io/digest.h"
#include "io/text.h"
#include "training/interval_graph.h"
#include "training/stated_terms.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace jostle {
namespace {

bool hasLabels(const LabelledSet& set, size_t head) {
    return std::ranges::any_of(set.samples,
                               [&](size_t sample) { return !std::isnan(set.examples.label(head, sample)); });
}

std::vector<HeadTask> tasksOf(const TrainingData& data, const TrainingRequest& request) {
    const std::vector<Head>& heads = data.study.classifier.heads;
    std::vector<std::string> names;
    names.reserve(heads.size());
    for (const Head& head : heads)
        names.push_back(head.name);
    for (const auto& [name, choice] : request.heads)
        if (std::ranges::count(names, name) == 0)
            refuse("The model has no head \"{}\". It has: {}.", name, join(names));
    std::vector<HeadTask> tasks;
    for (const Head& head : heads) {
        tasks.emplace_back(head,
                           request.heads.contains(head.name) ? request.heads.at(head.name) : HeadChoice());
        const std::vector<std::string>& columns = data.study.samples.allColumns;
        if (const std::string& taken = data.study.request.clientColumn;
            heads.size() == 1 && !hasLabels(data.training, 0) && !taken.empty())
            refuse("The head \"{}\" has no labels once the column \"{}\" is taken for the clients. Name its "
                   "own (--label-column).",
                   head.name, taken);
        if (tasks.back().weight > 0 && !hasLabels(data.training, tasks.size() - 1))
            refuse("The head \"{}\" has no labels in the training data. {}{}.", head.name,
                   columns.empty() ? "Use class folders or a labels.csv"
                                   : fmt::format("Choose its column from {} (--label-column {}=NAME)",
                                                 joinSome(columns, 6), head.name),
                   heads.size() > 1
                       ? fmt::format(", or set its loss weight to 0 (--loss-weight {}=0)", head.name)
                       : "");
    }
    if (std::ranges::none_of(tasks, [](const HeadTask& task) { return task.weight > 0; }))
        refuse("Every head's loss weight is 0, so there is nothing to learn.");
    return tasks;
}

struct Classes {
    std::vector<std::string> names;
    std::vector<int> ofSamples; ///< −1 where the label is missing.
};

Classes classesOf(const TrainingJob& job, size_t head, const std::vector<size_t>& samples) {
    const Examples& examples = job.data->training.examples;
    const Head& described = job.context.tasks[head].head;
    Classes classes;
    for (size_t index = 0; index < described.classCount(); ++index)
        classes.names.push_back(described.classes[index]);
    std::vector<float> starts;
    if (classes.names.empty()) {
        constexpr size_t ranges = 10;
        std::vector<float> values;
        for (const size_t sample : job.samples)
            if (!std::isnan(examples.label(head, sample)))
                values.push_back(examples.label(head, sample));
        std::ranges::sort(values);
        for (size_t range = 0; range < ranges && !values.empty(); ++range)
            starts.push_back(values[values.size() * range / ranges]);
        starts.erase(std::ranges::unique(starts).begin(), starts.end());
        for (const float start : starts)
            classes.names.push_back(fmt::format("≥ {:.3g}", start));
    }
    for (const size_t sample : samples) {
        const float label = examples.label(head, sample);
        if (std::isnan(label))
            classes.ofSamples.push_back(-1);
        else if (starts.empty())
            classes.ofSamples.push_back(static_cast<int>(label));
        else
            classes.ofSamples.push_back(
                static_cast<int>(std::ranges::upper_bound(starts, label) - starts.begin()) - 1);
    }
    return classes;
}

std::vector<Client> givenClients(TrainingJob& job) {
    const SampleSet& set = job.study().samples;
    const std::string& name = job.request.partition.column;
    const auto column = std::ranges::find(*set.columns, lowerCase(name),
                                          [](const LabelColumn& each) { return lowerCase(each.name); });
    if (column == set.columns->end())
        refuse("The training data has no column \"{}\" to take the clients from. It has: {}.", name,
               joinSome(set.allColumns, 12));
    std::vector<std::string> homeless;
    for (const size_t sample : job.samples)
        if (column->cells[sample].empty())
            homeless.push_back(set.store->source().name(sample));
    if (!homeless.empty())
        refuse("The column \"{}\" names no client for {}. Fill it in, or take those rows out.", name,
               joinSome(homeless));
    std::vector<Client> clients = groupSamples(job.samples, column->cells);
    if (job.request.federation.contains("clients") && job.federation.clients != clients.size())
        job.warnings.push_back(
            {"clients-given", fmt::format("The data has {}, so the number {} is not used.",
                                          counted(clients.size(), "client"), job.federation.clients)});
    return clients;
}

std::vector<Client> clientsOf(TrainingJob& job) {
    if (!job.request.federated)
        return {{"all", job.samples}};
    if (job.request.partition.isGiven())
        return givenClients(job);
    const std::vector<HeadTask>& tasks = job.context.tasks;
    size_t head = job.study().headIndex;
    while (tasks[head].weight == 0)
        head = (head + 1) % tasks.size();
    return splitSamples(job.samples, classesOf(job, head, job.samples).ofSamples, job.request.partition,
                        job.federation);
}

void takeLabelledSamples(TrainingJob& job) {
    const LabelledSet& set = job.data->training;
    std::vector<bool> useful(set.examples.store->source().size(), false);
    for (size_t head = 0; head < job.context.tasks.size(); ++head) {
        const HeadTask& task = job.context.tasks[head];
        size_t missing = 0;
        for (const size_t sample : task.weight > 0 ? set.samples : std::vector<size_t>()) {
            const bool labelled = !std::isnan(set.examples.label(head, sample));
            useful[sample] = useful[sample] || labelled;
            missing += labelled ? 0 : 1;
        }
        if (missing > 0)
            job.warnings.push_back(
                {"missing-labels", fmt::format("The head \"{}\" leaves out {} without a label for it.",
                                               task.head.name, counted(missing, "training sample"))});
        if (task.weight > 0 && !hasLabels(job.scoredSet(), head))
            refuse("The head \"{}\" has no labels in the test data. Give it the column \"{}\" there too.",
                   task.head.name, job.study().samples.labelColumns[head]);
    }
    std::ranges::copy_if(set.samples, std::back_inserter(job.samples),
                         [&](size_t sample) { return useful[sample]; });
}

void doubtSettings(TrainingJob& job) {
    append(job.warnings, warningsAbout(job.study().network().file().training));
    const auto doubt = [&](bool applies, const char* code, const std::string& message) {
        if (applies)
            job.warnings.push_back({code, message});
    };
    doubt(std::ranges::count(job.study().network().graph().nodes, "Round", &Node::op) > 0,
          "quantised-training",
          "The model keeps its scales and its rounding while it trains, and kernels that are stored as bare "
          "levels hardly move. The float model trains better.");
    const SampleSet& set = job.study().samples;
    for (size_t index = 0; index < job.context.tasks.size(); ++index) {
        const Head& head = job.context.tasks[index].head;
        const bool chosen =
            job.request.heads.contains(head.name) && !job.request.heads.at(head.name).loss.empty();
        doubt(!head.unusableLoss.empty() && !chosen, "loss-replaced",
              fmt::format("The head \"{}\" was compiled with the loss {}, which Jostle can't use for it. It "
                          "trains with the {} loss.",
                          head.name, head.unusableLoss, nameOf(job.context.tasks[index].loss)));
        const auto column = std::ranges::find(*set.columns, set.labelColumns[index], &LabelColumn::name);
        const bool isOwnData =
            !job.study().request.data.empty() && isSampleName(job.study().request.data.front());
        doubt(job.context.recipe.reinitialize && !isOwnData && job.study().request.classesFile.empty() &&
                  head.classCount() > 0 && !head.classes.areNumbers() && column != set.columns->end() &&
                  parseDecimal(column->cells.front()) && !head.classes.find(column->cells.front()),
              "class-names-kept",
              fmt::format("The labels are numbers, so \"{}\" keeps its class names, such as \"{}\". Give a "
                          "class list if they are others.",
                          head.name, head.classCount() > 0 ? head.classes[0] : ""));
    }
    if (!job.request.federated)
        return;
    const SettingValues& values = job.federation.values;
    doubt(values.at("faulty") > 0 &&
              std::ranges::count(job.federation.faultyClients(job.clients.size()), true) == 0,
          "no-faulty-clients",
          fmt::format("A faulty share of {:g} is less than one of {}, so none is faulty.",
                      values.at("faulty"), counted(job.clients.size(), "client")));
    doubt(values.at("faulty") == 0 && values.at("fault") != 0, "unused-setting",
          "The fault has no effect while the faulty share is 0.");
    doubt(values.at("drop-out") == 1, "unused-setting", "Every client drops out, so nothing is trained.");
    doubt(job.strategySettings.contains("trim") &&
              job.strategySettings.at("trim") *
                      static_cast<double>(job.federation.askedOf(job.clients.size())) <
                  1,
          "unused-setting", "With so few clients in a round, the trimmed mean trims none.");
    doubt(
        std::ranges::any_of(job.context.parameters.norms(), &Parameters::Norm::oneValueEach) &&
            std::ranges::any_of(job.clients, [](const Client& client) { return client.samples.size() == 1; }),
        "lone-samples",
        "Batch norm learns nothing from a client with one sample. Use fewer clients, or freeze "
        "role:statistic.");
}

std::vector<std::string> frozenPatterns(const TrainingJob& job) {
    if (!job.privacy)
        return job.request.frozen;
    return withStatisticsWithheld(job.study().classifier.network, job.request.frozen);
}

/// Names all that the run gives away beside the weights.
void doubtPrivacy(TrainingJob& job) {
    if (!job.privacy) {
        if (job.request.federated && job.request.federation.contains("dp-delta"))
            job.warnings.push_back(
                {"unused-setting", "δ has no effect without privacy noise (--dp-noise or --dp-epsilon)."});
        return;
    }
    std::vector<std::string> uncovered{"the clients' sample counts and label mix",
                                       "how many took part in a round"};
    if (!job.data->test)
        uncovered.emplace_back("the metrics, which are measured on their data");
    if (job.federation.baseline)
        uncovered.emplace_back("the centralised baseline");
    job.warnings.push_back(
        {"privacy-scope",
         fmt::format(
             "ε covers the weights alone, and not {}. This is a simulation: its noise follows from the "
             "seed, so it protects nobody from someone who knows that.",
             join(uncovered, ", nor "))});
    if (frozenPatterns(job) != job.request.frozen)
        job.warnings.push_back({"statistics-withheld",
                                "Under privacy, batch norm keeps the statistics that the model came with."});
    append(job.warnings, job.privacy->warningsFor(job.clients.size()));
}

void checkWeightNoise(TrainingJob& job) {
    const TrainingNoise& noise = job.request.weightNoise;
    if (!noise.isOn()) {
        if (noise.choice != NoiseChoice())
            job.warnings.push_back(
                {"unused-setting", "The weight noise has no effect without a level (--weight-noise)."});
        return;
    }
    noise.choice.model().unit.check(noise.level);
    if (noise.choice.model().draw == nullptr && !noise.choice.settings.empty())
        refuse("In training, the worst case is one step on each batch, so it has no settings.");
    // A draw refuses the patterns and the settings that don't fit.
    const Network& network = job.study().network();
    if (noise.choice.model().draw != nullptr)
        NoiseTrial(network.graph(), network.weights(), noise.choice, 0, 0);
    else
        noise.choice.select(network.graph());
}

void checkAugmentation(const TrainingJob& job) {
    if (!job.context.augmentation.isOn())
        return;
    if (const std::string obstacle = whyNoCorruptions(job.study()); !obstacle.empty())
        refuse("These samples can't be augmented (--augment). {}", obstacle);
    job.context.augmentation.checkSize(job.study().classifier.input());
}

void checkCertified(const TrainingJob& job) {
    const CertifiedTraining& certified = job.context.certified;
    if (!certified.isOn())
        return;
    checkEps(certified.eps, linfNorm(), job.study().classifier.preprocessing.bounded);
    for (const Head& head : job.study().classifier.heads) {
        const bool isLearned =
            job.context.tasks[static_cast<size_t>(&head - job.study().classifier.heads.data())].weight > 0;
        if (isLearned && head.kind != Head::Kind::Softmax && head.kind != Head::Kind::Sigmoid)
            refuse("Certified training is for heads that give one class. Give \"{}\" the loss weight 0.",
                   head.name);
    }
    // Rewriting the graph refuses an op that has no bound.
    intervalGraphOf(job.study().network().graph(), job.study().network().weights());
}

void checkSizes(const TrainingJob& job) {
    if (job.context.recipe.attackEps > 1 && job.study().classifier.preprocessing.bounded)
        refuse("The training ε is in pixels of 0..1, so {:g} is too large. Write 8/255 for 8 levels.",
               job.context.recipe.attackEps);
    const size_t asked = job.federation.askedOf(job.clients.size());
    const auto bytes =
        static_cast<double>(asked * (job.context.parameters.size() * sizeof(float) +
                                     (job.strategy().comparesAllPairs ? asked * sizeof(float) : 0)));
    if (job.request.federated && job.strategy().keepsAllUpdates && bytes > 0.8 * physicalMemory())
        refuse("{} holds the updates of all {} at once, which takes {:.0f} GB. Ask a smaller share in each "
               "round.",
               job.strategy().title, counted(asked, "client"), bytes / 1e9);
}

} // namespace

TrainingJob::TrainingJob(std::shared_ptr<const TrainingData> loaded, TrainingRequest asked)
    : data(std::move(loaded)), request(std::move(asked)), federation(request.federation, request.seed),
      strategySettings(completeSettings(strategy().settings, request.strategySettings, strategy().title)),
      privacy(request.federated ? Privacy::of(federation, strategy()) : std::nullopt),
      context{study().classifier,
              tasksOf(*data, request),
              Parameters(study().classifier.network, frozenPatterns(*this)),
              Recipe(request.training, request.federated),
              1,
              request.seed,
              request.weightNoise,
              Augmentation(request.augment),
              request.certified},
      warnings(data->warnings) {
    context.totalEpochs =
        context.recipe.epochs * (request.federated ? std::max<size_t>(federation.rounds, 1) : 1);
    // Fresh weights learn whatever preprocessing they are given.
    if (context.recipe.reinitialize)
        std::erase_if(warnings,
                      [](const Warning& warning) { return warning.code == "preprocessing-guessed"; });
    takeLabelledSamples(*this);
    clients = clientsOf(*this);
    checkSizes(*this);
    checkWeightNoise(*this);
    checkAugmentation(*this);
    checkCertified(*this);
    doubtSettings(*this);
    doubtPrivacy(*this);
}

std::string TrainingJob::title() const {
    const Recipe& recipe = context.recipe;
    std::vector<std::string> parts;
    if (request.federated)
        parts = {strategy().title, counted(clients.size(), "client"), request.partition.text()};
    if (request.federated && federation.values.at("faulty") > 0)
        parts.push_back(fmt::format("{:g}% faulty", 100 * federation.values.at("faulty")));
    if (privacy)
        parts.push_back(fmt::format("privacy noise {:g}", privacy->noise()));
    parts.push_back(fmt::format("{} at {:g}", recipe.adam ? "Adam" : "SGD", recipe.rate));
    if (recipe.attackEps > 0)
        parts.push_back(fmt::format("PGD at ε = {:.3g}", recipe.attackEps));
    if (request.certified.isOn())
        parts.push_back(fmt::format("IBP at ε = {:.3g}", request.certified.eps));
    if (request.weightNoise.isOn())
        parts.push_back(request.weightNoise.title());
    if (!request.augment.empty())
        parts.push_back("with " + joinSome(request.augment));
    return join(parts);
}

LabelMix TrainingJob::labelMix(size_t head) const {
    std::vector<size_t> all;
    for (const Client& client : clients)
        all.insert(all.end(), client.samples.begin(), client.samples.end());
    Classes classes = classesOf(*this, head, all);
    LabelMix mix{std::move(classes.names), {}};
    auto next = classes.ofSamples.begin();
    for (const Client& client : clients) {
        std::vector<size_t>& counts = mix.counts.emplace_back(mix.classes.size());
        for (size_t done = 0; done < client.samples.size(); ++done, ++next)
            if (*next >= 0)
                ++counts[static_cast<size_t>(*next)];
    }
    return mix;
}

std::map<std::string, std::string> TrainingJob::identity() const {
    Digest model;
    for (const TensorPtr& tensor : study().network().weights())
        model.add(tensor->values);
    Digest owners;
    for (const Client& client : clients)
        for (const size_t sample : client.samples)
            owners.add(sample).add(client.samples.size());
    const Preprocessing& preprocessing = context.classifier.preprocessing;
    std::map<std::string, std::string> parts = {
        {"command", request.federated ? "federate" : "train"},
        {"model", model.hex()},
        {"preprocessing",
         fmt::format("{} {} {}", preprocessing.name, preprocessing.mean, preprocessing.deviation)},
        {"training data", data->training.digest},
        {"test data", scoredSet().digest},
        {"split", owners.hex()},
        {"frozen tensors", join(request.frozen)},
        {"seed", std::to_string(request.seed)}};
    const auto add = [&](const std::string& prefix, const SettingValues& values) {
        for (const auto& [name, value] : values)
            parts[prefix + name] = fmt::format("{}", value);
    };
    add("", context.recipe.values);
    if (request.federated) {
        add("", federation.values);
        add("strategy.", strategySettings);
        parts["strategy"] = strategy().name;
    }
    // These parts are there only where they apply, so that other checkpoints keep their identity.
    std::erase_if(parts, [](const auto& part) { return part.first.starts_with("dp-"); });
    if (privacy)
        parts["privacy noise"] = fmt::format("{}", privacy->noise());
    if (!study().request.channels.empty())
        parts["channel order"] = study().request.channels;
    if (const TrainingNoise& noise = request.weightNoise; noise.isOn())
        parts["weight noise"] = fmt::format("{} {} {} {}", noise.choice.name, noise.level,
                                            noise.choice.allSettings(), noise.choice.tensors);
    // The ramp of ε spans the whole run, so such a run can't be lengthened.
    if (request.certified.isOn())
        parts["certified training"] =
            fmt::format("{} {} {}", request.certified.eps, request.certified.share, context.totalEpochs);
    if (!request.augment.empty())
        parts["augmentation"] = join(request.augment);
    const StatedTraining& stated = study().network().file().training;
    for (const auto& [name, terms] : stated.tensors)
        if (terms.frozen || terms.l1 != 0 || terms.l2 != 0)
            parts["training of " + name] = fmt::format("{} {} {}", terms.frozen, terms.l1, terms.l2);
    for (const auto& [head, share] : stated.labelSmoothing)
        parts["label smoothing of " + head] = fmt::format("{}", share);
    // A run at a constant rate can go on for longer than was first asked.
    if (!context.recipe.cosine)
        parts.erase(request.federated ? "rounds" : "epochs");
    for (const HeadTask& task : context.tasks) {
        std::string& text = parts["head " + task.head.name] =
            fmt::format("{} × {}", nameOf(task.loss), task.weight);
        for (const Metric metric : task.metrics)
            text += fmt::format(", {}", nameOf(metric));
    }
    return parts;
}

} // namespace jostle
