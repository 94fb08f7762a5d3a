#include "experiments/common/shared_fields.h"

#include "experiments/common/result_json.h"
#include "experiments/common/scales.h"
#include "experiments/common/stored_types.h"
#include "io/text.h"
#include "ops/compile.h"
#include "settings/setting_fields.h"
#include "settings/stored_json.h"
#include "study/mask.h"

namespace jostle {
namespace {

template <class Described>
std::string oneOf(const std::vector<Described>& all) {
    std::vector<std::string> names;
    names.reserve(all.size());
    for (const Described& each : all)
        names.push_back(each.name);
    return join(names) + '.';
}

/// Writes 8/255 where that is exact and shorter than the decimal.
std::string exactEps(double eps) {
    const std::string decimal = fmt::format("{}", eps);
    const std::string fraction = fmt::format("{:g}/255", eps * 255);
    return parseNumber(fraction) == eps && fraction.size() < decimal.size() ? fraction : decimal;
}

std::string exactLevel(double level) {
    return level == 0 ? "off" : fmt::format("{}", plainLevel(level));
}

Words listWord(const std::vector<double>& values, std::string (*spell)(double)) {
    if (values.empty())
        return {};
    std::vector<std::string> parts;
    std::ranges::transform(values, std::back_inserter(parts), spell);
    return {join(parts, ",")};
}

std::vector<double> parseLevels(const std::string& text, const NoiseChoice& noise) {
    std::vector<double> levels;
    for (const std::string& part : split(text, ','))
        levels.push_back(noise.model().unit.parse(part));
    return levels;
}

double onlyValue(const std::vector<double>& values, std::string_view flag) {
    if (values.size() != 1)
        refuse("--{} takes one number here, not a list.", flag);
    return values.front();
}

Field attackNameField(AttackChoice& attack) {
    const auto parse = [&attack](const Words& words, const Study*) {
        if (words.back().find(',') != std::string::npos)
            refuse("Only \"curve\" and \"compare\" take a list of attacks.");
        const Attack& named = attackNamed(trim(words.back()));
        attack.name = named.name;
        attack.norm = named.norms.front();
    };
    const auto load = [&attack](const Json& json, const std::string& place) {
        JsonReader::read(json, attack.name, place);
        const Attack& named = attackNamed(attack.name);
        attack.name = named.name;
        if (!named.takes(attack.norm))
            attack.norm = named.norms.front();
    };
    return field(attack.name, {.key = "name",
                               .flag = "attack",
                               .help = oneOf(allAttacks()),
                               .placeholder = "NAME",
                               .isAlwaysCopied = true,
                               .parse = parse,
                               .load = load});
}

Field normField(AttackChoice& attack) {
    const auto get = [&attack] {
        const std::vector<const Norm*> norms = allNorms();
        return static_cast<size_t>(std::ranges::find(norms, attack.norm) - norms.begin());
    };
    const auto set = [&attack](size_t place) { attack.norm = allNorms()[place]; };
    // The default depends on the attack, so this field compares with it by itself.
    const auto spell = [&attack](const Study*) {
        return attack.norm == attackNamed(attack.name).norms.front() ? Words() : Words{attack.norm->name()};
    };
    return choiceField(get, set,
                       {.key = "norm",
                        .help = "Default: the attack's usual norm.",
                        .choices = namesOf(allNorms()),
                        .spell = spell});
}

/// This is short for --set attack.steps=N, but an attack without steps passes over it.
Field stepsField(AttackChoice& attack) {
    const auto parse = [&attack](const Words& words, const Study*) {
        int steps = 0;
        field(steps, {.flag = "steps", .minimum = 1, .maximum = 1e6}).parse(words, nullptr);
        if (attackNamed(attack.name).hasSetting("steps"))
            attack.settings["steps"] = steps;
    };
    return {.flag = "steps",
            .help = "The steps of an iterative attack, or the queries of square.",
            .placeholder = "N",
            .parse = parse};
}

bool hasSeveralHeads(const Study& study) {
    return study.classifier.heads.size() > 1;
}

/// The member holds the index of a class, which is typed as its name or its number.
Field classField(std::optional<int>& index, Field description) {
    description.placeholder = "CLASS";
    description.minimum = -INFINITY;
    description.parse = [&index](const Words& words, const Study* study) {
        if (study == nullptr)
            return;
        study->requireClasses();
        index = findClass(study->head().classes, words.back());
    };
    description.spell = [&index](const Study* study) {
        if (index && study == nullptr)
            refuse("A run that names a class has a command only while its model is open. Reopen it first.");
        return index ? Words{spellingOfClass(study->head().classes, *index)} : Words();
    };
    Field bound = field(index, std::move(description));
    bound.form = Field::Form::Text;
    return bound;
}

Field labelField(std::optional<int>& label) {
    return classField(label, {.key = "label",
                              .help = "The image's true class. Default: its label, or else its prediction."});
}

Field maskField(std::shared_ptr<const Image>& mask) {
    const auto parse = [&mask](const Words& words, const Study* study) {
        if (study != nullptr)
            mask = readMask(*study, words.back());
    };
    const auto spell = [&mask](const Study*) { return mask ? Words{maskFileName} : Words(); };
    return storedField(mask, {.key = "mask",
                              .flag = "mask",
                              .help = "An image that is white where the attack may work.",
                              .placeholder = "FILE",
                              .parse = parse,
                              .spell = spell});
}

Field sampleField(size_t& sample) {
    return field(sample,
                 {.key = "sample", .flag = "index", .help = "Work on sample N of the set, counted from 0."});
}

/// Makes a flag of a subject that may not be there. Only --index brings the subject into being.
Field optionalSubjectFlag(std::optional<CurveSubject>& subject, const Field& inner) {
    const bool makesSubject = inner.flag == "index";
    const auto parse = [&subject, makesSubject, key = inner.key, flag = inner.flag](const Words& words,
                                                                                    const Study* study) {
        if (!subject && !makesSubject)
            refuse("--{} is for one image, given with --input or --index. A set is scored against its own "
                   "labels.",
                   flag);
        if (!subject)
            subject.emplace();
        fieldWithKey(fieldsOf(*subject), key).parse(words, study);
    };
    const auto spell = [&subject, key = inner.key](const Study* study) {
        return subject ? fieldWithKey(fieldsOf(*subject), key).spell(study) : Words();
    };
    return {.flag = inner.flag,
            .help = inner.help,
            .placeholder = inner.placeholder,
            .heading = inner.heading,
            .parse = parse,
            .spell = spell};
}

} // namespace

Fields fieldsOf(AttackChoice& attack) {
    Field settings =
        groupedSettings("settings", "attack", attack.settings, [&attack]() -> const std::vector<Setting>& {
            return attackNamed(attack.name).settings;
        });
    settings.echo = [&attack](Json& echoed) {
        for (const auto& [name, value] : attack.allSettings())
            echoed["attack." + name] = value;
    };
    return underHeading(attackHeading, {attackNameField(attack), normField(attack), settings,
                                        stepsField(attack), precisionField(attack.precision),
                                        field(attack.allHeads, {.key = "all_heads",
                                                                .title = "Attack all &heads at once",
                                                                .help = "Make every head wrong at once.",
                                                                .appliesTo = hasSeveralHeads})});
}

Fields fieldsOf(NoiseChoice& noise) {
    const auto parseName = [&noise](const Words& words, const Study*) {
        noise.name = noiseModelNamed(words.back()).name;
    };
    const auto loadName = [&noise](const Json& json, const std::string& place) {
        JsonReader::read(json, noise.name, place);
        noise.name = noiseModelNamed(noise.name).name;
    };
    Field settings =
        groupedSettings("settings", "noise", noise.settings,
                        [&noise]() -> const std::vector<Setting>& { return noise.model().settings; });
    settings.echo = [&noise](Json& echoed) {
        for (const Setting& setting : noise.model().settings) {
            const double value = valueOf(setting, noise.settings);
            echoed["noise." + setting.name] =
                setting.choices.empty() ? Json(value) : Json(setting.describe(value));
        }
    };
    return underHeading(noiseHeading, {field(noise.name, {.key = "name",
                                                          .flag = "noise",
                                                          .help = oneOf(allNoiseModels()),
                                                          .placeholder = "NAME",
                                                          .parse = parseName,
                                                          .load = loadName}),
                                       settings, tensorsField(noise.tensors)});
}

Fields fieldsOf(CurveSubject& subject) {
    return underHeading(imageHeading, {sampleField(subject.sample), labelField(subject.label),
                                       targetField(subject.target), maskField(subject.mask)});
}

Fields fieldsOf(ComparisonRequest& request) {
    const Fields ofAttack = joined({underHeading(imageHeading, {targetField(request.target)}),
                                    attackFields(request.attack),
                                    {epsField(request.eps, request.attack)},
                                    underHeading(imageHeading, {maskField(request.mask)})});
    return joined({underHeading(imageHeading, {sampleField(request.sample), labelField(request.label)}),
                   corruptionFields(request.corruption),
                   unlessCorrupted(request.corruption, ofAttack),
                   noiseFields(request.noise),
                   {levelField(request.level, request.noise), trialField(request.trial)},
                   unlessCorrupted(request.corruption, {attackerField(request.attackerSeesNoise)}),
                   {seedField(request.seed)}});
}

Fields fieldsOf(ExplanationRequest& request) {
    return underHeading(
        imageHeading,
        {field(request.method,
               {.key = "explain", .help = "Map the evidence for a class.", .choices = explanationNames()}),
         classField(request.classIndex,
                    {.key = "explain_class",
                     .help = "The class whose evidence is mapped. Default: the true class."}),
         field(request.layer, {.key = "explain_layer",
                               .help = "The layer that Grad-CAM looks at. Default: the last block's output.",
                               .placeholder = "NAME",
                               .sinceVersion = 2})});
}

Field targetField(std::optional<int>& target) {
    static const std::string leastLikely = "least-likely";
    Field byName = classField(target, {.key = "target", .help = "The class to reach, or least-likely."});
    byName.parse = [&target, parseClass = byName.parse](const Words& words, const Study* study) {
        if (study != nullptr && words.back() == leastLikely && !study->head().classes.find(leastLikely))
            target = leastLikelyClass;
        else
            parseClass(words, study);
    };
    byName.spell = [&target, spellClass = byName.spell](const Study* study) {
        return target == leastLikelyClass ? Words{leastLikely} : spellClass(study);
    };
    return byName;
}

Fields attackFields(AttackChoice& attack) {
    Fields fields = nestedFields(attack, "attack");
    // Older releases know neither L1 nor L0.
    if (attack.norm->isSparse())
        fields.back().sinceVersion = 4;
    return fields;
}

Field precisionField(Precision& precision) {
    Field named =
        field(precision, {.key = "precision",
                          .help = "The precision of an attack's search; results are always judged in fp32.",
                          .choices = {"fp32", "bf16"},
                          .heading = "Running"});
    named.parse = [&precision, parseName = named.parse](const Words& words, const Study* study) {
        parseName(words, study);
        precision = usablePrecision(precision);
    };
    return named;
}

Field epsField(double& eps, const AttackChoice& attack) {
    const auto suggest = [&eps, &attack](const Study& study, const Control& control) {
        eps = suggestEpsScales(study, control).of(attack.norm).start;
    };
    const auto parse = [&eps](const Words& words, const Study*) {
        eps = onlyValue(parseNumbers(words.back(), "eps"), "eps");
    };
    return field(eps, {.key = "eps",
                       .help = "The attack's strength, in pixels of 0..1.",
                       .minimum = -INFINITY,
                       .heading = attackHeading,
                       .suggest = suggest,
                       .parse = parse,
                       .spell = [&eps](const Study*) { return Words{exactEps(eps)}; }});
}

Field epsListField(std::vector<double>& eps, const ListSuggestion& suggestion) {
    return field(eps,
                 {.key = "eps",
                  .help = "The attack's strengths, in pixels of 0..1.",
                  .placeholder = "LIST",
                  .heading = attackHeading,
                  .suggest = [&eps, suggestion](const Study& study,
                                                const Control& control) { eps = suggestion(study, control); },
                  .spell = [&eps](const Study*) { return listWord(eps, exactEps); }});
}

Fields noiseFields(NoiseChoice& noise) {
    Fields fields = nestedFields(noise, "noise");
    fields.back().sinceVersion = noise.sinceVersion();
    return fields;
}

Field tensorsField(std::vector<std::string>& tensors) {
    return field(tensors, {.key = "tensors",
                           .title = "T&ensors",
                           .help = "The tensors to perturb, as names or patterns such as conv1.* or "
                                   "role:bias. Default: role:kernel.",
                           .placeholder = "GLOB"});
}

Field levelField(double& level, const NoiseChoice& noise) {
    return field(level, {.key = "level",
                         .help = "The level, in the noise's unit.",
                         .minimum = -INFINITY,
                         .heading = noiseHeading,
                         .parse =
                             [&level, &noise](const Words& words, const Study*) {
                                 level = onlyValue(parseLevels(words.back(), noise), "level");
                             },
                         .spell = [&level](const Study*) { return Words{exactLevel(level)}; },
                         .echo = [&level](Json& settings) { settings["level"] = plainLevel(level); }});
}

Field levelsField(std::vector<double>& levels, const NoiseChoice& noise, const ListSuggestion& suggestion) {
    const auto echo = [&levels](Json& settings) {
        settings["level"] = Json::array();
        for (const double level : levels)
            settings["level"].push_back(plainLevel(level));
    };
    return field(
        levels,
        {.key = "levels",
         .flag = "level",
         .help = "The levels, in the noise's unit, or off.",
         .placeholder = "LIST",
         .heading = noiseHeading,
         .suggest = [&levels, suggestion](const Study& study,
                                          const Control& control) { levels = suggestion(study, control); },
         .parse = [&levels, &noise](const Words& words,
                                    const Study*) { levels = parseLevels(words.back(), noise); },
         .spell = [&levels](const Study*) { return listWord(levels, exactLevel); },
         .echo = echo});
}

Field trialField(uint64_t& trial) {
    return field(trial, {.key = "trial", .help = "Which random draw to take.", .heading = noiseHeading});
}

Field trialsField(size_t& trials) {
    return field(trials, {.key = "trials",
                          .help = "How many random draws to take at each level.",
                          .minimum = 1,
                          .maximum = mostTrials,
                          .heading = noiseHeading});
}

Field attackerField(bool& seesNoise) {
    return field(seesNoise, {.key = "attacker_sees_noise",
                             .flag = "attacker",
                             .title = "The &attacker sees the noisy weights",
                             .help = "The weights that the attacker sees.",
                             .choices = {"original", "noisy"},
                             .heading = noiseHeading});
}

Field seedField(uint64_t& seed) {
    return field(
        seed,
        {.key = "seed", .title = "&Seed", .help = "The key to every random draw.", .heading = "Running"});
}

Fields subjectFields(std::optional<CurveSubject>& subject, const std::vector<std::string>& flags) {
    Fields fields{storedField(subject, {.key = "image"})};
    CurveSubject model;
    for (const Field& inner : fieldsOf(model))
        if (std::ranges::count(flags, inner.flag) > 0)
            fields.push_back(optionalSubjectFlag(subject, inner));
    return fields;
}

} // namespace jostle
