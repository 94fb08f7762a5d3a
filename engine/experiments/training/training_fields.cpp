#include "experiments/common/result_json.h"
#include "experiments/common/shared_fields.h"
#include "experiments/training/training_kind.h"
#include "io/text.h"
#include "settings/setting_fields.h"
#include "settings/stored_json.h"

namespace jostle {

template <class Io>
void storedKeys(Io& io, HeadChoice& head) {
    io("loss", head.loss);
    io("loss_weight", head.weight);
    io("metrics", head.metrics);
}

template <class Io>
void storedKeys(Io& io, Partition& partition) {
    io("kind", Named<Partition::Kind>{partition.kind, {"iid", "dirichlet", "shards", "column", "folders"}});
    io("alpha", partition.alpha);
    io("shards", partition.shards);
    io("column", partition.column);
    // Parsing refuses numbers that are out of range.
    if (Io::reads && !partition.isGiven())
        Partition::parse(partition.text());
}

namespace {

/// Adam's rate is by default a tenth of SGD's, but files have always written SGD's default for "not chosen".
/// So that very number is written as a text where it was chosen for Adam.
Field recipeField(TrainingRequest& request) {
    SettingValues& values = request.training;
    Field recipe = storedSettings("training", values, [&request]() -> const std::vector<Setting>& {
        return trainingSettings(request.federated);
    });
    const double usualRate = settingNamed(trainingSettings(request.federated), "lr", "training").defaultValue;
    const Json chosenUsualRate = fmt::format("{}", usualRate);
    recipe.store = [&values, usualRate, chosenUsualRate, store = recipe.store] {
        Json stored = store();
        if (stored["optimizer"] == "adam" && values.contains("lr") && values.at("lr") == usualRate)
            stored["lr"] = chosenUsualRate;
        return stored;
    };
    recipe.load = [&values, usualRate, chosenUsualRate, load = recipe.load](const Json& json,
                                                                            const std::string& place) {
        load(json, place);
        if (json.value("lr", Json()) == chosenUsualRate)
            values["lr"] = usualRate;
    };
    return recipe;
}

/// A flag of the form HEAD=VALUE. Without a head, the value is for the chosen one.
struct HeadFlag {
    std::string flag;
    std::string placeholder;
    std::string help;
    void (*parse)(HeadChoice& choice, const std::string& text);
    std::string (*spell)(const HeadChoice& choice);
};

const std::vector<HeadFlag>& headFlags() {
    static const std::vector<HeadFlag> flags{
        {"loss", "HEAD=NAME", "binary, categorical or squared. Default: what fits the head.",
         [](HeadChoice& choice, const std::string& text) { choice.loss = text; },
         [](const HeadChoice& choice) { return choice.loss; }},
        {"loss-weight", "HEAD=W", "With 0, the head is not trained. Default: 1.",
         [](HeadChoice& choice, const std::string& text) {
             choice.weight = parseNumber(text);
             if (!choice.weight)
                 refuse("--loss-weight takes HEAD=NUMBER, and \"{}\" is not a number.", text);
         },
         [](const HeadChoice& choice) { return choice.weight ? fmt::format("{}", *choice.weight) : ""; }},
        {"metrics", "HEAD=LIST", "Any of accuracy, precision, recall, f1, auc, mae and confusion.",
         [](HeadChoice& choice, const std::string& text) {
             for (const std::string& metric : split(text, ','))
                 if (std::ranges::count(choice.metrics, metric) == 0)
                     choice.metrics.push_back(metric);
         },
         [](const HeadChoice& choice) { return join(choice.metrics, ","); }}};
    return flags;
}

Fields headFields(std::map<std::string, HeadChoice>& heads) {
    Fields fields{storedField(heads, {.key = "heads"})};
    for (const HeadFlag& each : headFlags()) {
        const auto parse = [&heads, &each](const Words& words, const Study* study) {
            if (study == nullptr)
                return;
            for (const std::string& word : words) {
                const size_t equals = word.rfind('=');
                if (equals == std::string::npos)
                    each.parse(heads[study->head().name], word);
                else
                    each.parse(heads[word.substr(0, equals)], word.substr(equals + 1));
            }
        };
        const auto spell = [&heads, &each](const Study*) {
            Words words;
            for (const auto& [head, choice] : heads)
                if (const std::string text = each.spell(choice); !text.empty())
                    words.push_back(fmt::format("{}={}", head, text));
            return words;
        };
        fields.push_back({.flag = each.flag,
                          .help = each.help,
                          .placeholder = each.placeholder,
                          .form = Field::Form::Repeated,
                          .parse = parse,
                          .spell = spell});
    }
    return fields;
}

Fields weightNoiseFields(TrainingNoise& noise) {
    Field level = levelField(noise.level, noise.choice);
    level.key = "weight_noise";
    level.flag = "weight-noise";
    level.help = "Take each step's gradient under weight noise of this level, in the noise's unit.";
    level.placeholder = "LEVEL";
    level.sinceVersion = 4;
    level.store = [&noise] { return noise.isOn() ? Json(noise.level) : Json(); };
    level.echo = [&noise](Json& settings) { settings["weight_noise"] = plainLevel(noise.level); };

    Fields fields = noiseFields(noise.choice);
    Field& stored = fields.back();
    stored.sinceVersion = 4;
    stored.store = [&noise, store = stored.store] { return noise == TrainingNoise() ? Json() : store(); };
    return joined({fields, {level}});
}

Fields certifiedFields(CertifiedTraining& certified) {
    const auto storeEps = [&certified] { return certified.isOn() ? Json(certified.eps) : Json(); };
    const auto storeShare = [&certified] {
        return certified.share != CertifiedTraining().share ? Json(certified.share) : Json();
    };
    return {
        field(certified.eps, {.key = "certified_eps",
                              .help = "Train for certificates within this L∞ distance, on IBP's bounds.",
                              .maximum = 1e6,
                              .sinceVersion = 4,
                              .store = storeEps}),
        field(certified.share, {.key = "certified_share",
                                .help = "The share of the bounds' loss. The rest is the adversarial loss.",
                                .maximum = 1,
                                .sinceVersion = 4,
                                .store = storeShare})};
}

Field augmentField(std::vector<std::string>& augment) {
    return field(
        augment,
        {.key = "augment",
         .help = "Random changes to each training image: flip, crop, any corruption, or all\n"
                 "for ImageNet-C's fifteen. A level may follow, as in crop:2,rotate:15,fog:3.",
         .placeholder = "LIST",
         .sinceVersion = 4,
         .parse = [&augment](const Words& words, const Study*) { augment = augmentationTexts(words); }});
}

Field partitionField(Partition& partition) {
    return storedField(partition,
                       {.key = "partition",
                        .flag = "partition",
                        .help = "iid, dirichlet:ALPHA, shards:N, column:NAME or folders.",
                        .placeholder = "KIND",
                        .parse = [&partition](const Words& words,
                                              const Study*) { partition = Partition::parse(words.back()); },
                        .spell = [&partition](const Study*) { return Words{partition.text()}; }});
}

Field strategyField(std::string& strategy) {
    std::vector<std::string> names;
    for (const Strategy& each : allStrategies())
        names.push_back(each.name);
    const auto load = [&strategy](const Json& json, const std::string& place) {
        JsonReader::read(json, strategy, place);
        strategy = strategyNamed(strategy).name;
    };
    return field(strategy,
                 {.key = "strategy",
                  .help = join(names) + '.',
                  .placeholder = "NAME",
                  .isAlwaysCopied = true,
                  .parse = [&strategy](const Words& words,
                                       const Study*) { strategy = strategyNamed(words.back()).name; },
                  .load = load});
}

Field federationField(SettingValues& values) {
    Field stored = storedSettings("federation", values, federationSettings);
    for (const Setting& setting : federationSettings())
        if (valueOf(setting, values) != setting.defaultValue)
            stored.sinceVersion = std::max(stored.sinceVersion, setting.sinceVersion);
    return stored;
}

Fields federationFields(TrainingRequest& request) {
    Fields fields = joined({{partitionField(request.partition), federationField(request.federation)},
                            settingFlags(request.federation, federationSettings()),
                            {strategyField(request.strategy),
                             groupedSettings("strategy_settings", "strategy", request.strategySettings,
                                             [&request]() -> const std::vector<Setting>& {
                                                 return strategyNamed(request.strategy).settings;
                                             })}});
    // Training in one place stores these too, but has no flags for them.
    if (!request.federated)
        for (Field& field : fields)
            field = {.key = field.key,
                     .sinceVersion = field.sinceVersion,
                     .store = field.store,
                     .load = field.load};
    return underHeading("Federation", fields);
}

} // namespace

Fields fieldsOf(TrainingRequest& request) {
    const Fields training =
        joined({{storedField(request.federated, {.key = "federated"}), recipeField(request)},
                settingFlags(request.training, trainingSettings(request.federated)),
                headFields(request.heads),
                {field(request.frozen,
                       {.key = "freeze",
                        .help = "Tensors to leave as they are, as names or patterns such as role:statistic. "
                                "A pattern after ! thaws what the model's file has frozen.",
                        .placeholder = "GLOB"}),
                 augmentField(request.augment), seedField(request.seed)},
                certifiedFields(request.certified)});
    return joined({underHeading("Training", training), weightNoiseFields(request.weightNoise),
                   federationFields(request)});
}

Fields fieldsOf(TrainingRunRequest& request) {
    const Fields own{
        field(request.testData, {.key = "test_data",
                                 .help = "The set to measure on, unless --data holds train/ and test/.",
                                 .placeholder = "PATH",
                                 .namesInput = true}),
        storedField(request.sites, {.key = "sites", .sinceVersion = 5}),
        {.flag = "no-test-data",
         .help = "Measure on the training data, even if the data brings a test set.",
         .isAlwaysCopied = true,
         .form = Field::Form::Switch,
         .parse =
             [&request](const Words&, const Study*) {
                 if (!request.testData.empty())
                     refuse("Give --test-data or --no-test-data, not both.");
             },
         .spell = [&request](const Study*) { return request.testData.empty() ? Words{"on"} : Words(); }}};
    return joined({underHeading("Training", own), fieldsOf(request.settings)});
}

} // namespace jostle
