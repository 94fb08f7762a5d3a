#include "experiments/common/corruption_choice.h"

#include "io/files.h"
#include "io/text.h"
#include "settings/stored_json.h"

namespace jostle {
namespace {

/// The fifteen take their level from --severity, and the geometric ones from --amount, so that neither can be
/// mistaken for the other.
Field strengthFlag(CorruptionChoice& choice, bool ofGeometry, Field description) {
    const auto isOwn = [&choice, ofGeometry] {
        return choice.isOn() && choice.corruption().isGeometric() == ofGeometry;
    };
    description.placeholder = "X";
    description.parse = [&choice, isOwn, ofGeometry, flag = description.flag](const Words& words,
                                                                              const Study*) {
        if (!choice.isOn())
            refuse("--{} needs a --corruption.", flag);
        if (!isOwn())
            refuse("{} takes {}, not --{}.", choice.name,
                   ofGeometry ? "--severity" : fmt::format("--amount ({})", choice.corruption().scale.name),
                   flag);
        choice.level = parseLevel(choice.corruption(), words.back());
    };
    description.spell = [&choice, isOwn](const Study*) {
        return isOwn() ? Words{fmt::format("{}", choice.level)} : Words();
    };
    description.echo = [&choice, isOwn, flag = description.flag](Json& settings) {
        if (isOwn())
            settings[flag] = choice.level;
    };
    return description;
}

} // namespace

std::string corruptionTitle(const Corruption& corruption, bool worst) {
    return worst && corruption.isGeometric() ? "Worst " + lowerCase(corruption.title) : corruption.title;
}

std::string formatLevel(const LevelScale& scale, double level) {
    return fmt::format("{:g}{}", level, scale.unit);
}

double parseLevel(const Corruption& corruption, std::string_view text) {
    std::string_view number = trim(text);
    if (const std::string_view unit = trim(corruption.scale.unit); number.ends_with(unit))
        number.remove_suffix(unit.size());
    const std::optional<double> level = parseNumber(trim(number));
    if (!level)
        refuse("\"{}\" is not a level of {} ({}).", text, corruption.name, corruption.scale.name);
    validateLevel(corruption, *level);
    return *level;
}

std::string CorruptionChoice::description() const {
    const Corruption& own = corruption();
    std::string_view joint = "at severity";
    if (own.isGeometric())
        joint = worst ? "up to" : "by";
    return fmt::format("{} {} {}", corruptionTitle(own, worst), joint, formatLevel(own.scale, level));
}

void CorruptionChoice::validate() const {
    if (worst && !(isOn() && corruption().isGeometric()))
        refuse("Only rotate, shift and scale have a worst case.");
    if (isOn())
        validateLevel(corruption(), level);
}

Fields fieldsOf(CorruptionChoice& choice) {
    const auto parseName = [&choice](const Words& words, const Study*) {
        if (words.back().find(',') != std::string::npos)
            refuse("Only \"corrupt\" and \"compare\" take a list of corruptions.");
        const Corruption& named = corruptionNamed(trim(words.back()));
        choice.name = named.name;
        choice.level = usualLevel(named);
    };
    const auto loadName = [&choice](const Json& json, const std::string& place) {
        JsonReader::read(json, choice.name, place);
        choice.name = corruptionNamed(choice.name).name;
        choice.level = usualLevel(choice.corruption());
    };
    const auto echo = [&choice](Json& settings) {
        if (choice.isOn())
            settings.update({{"corruption", choice.name}, {"worst", choice.worst}});
    };
    Field worst = field(choice.worst,
                        {.key = "worst", .help = "Take the worst point of a geometric corruption's grid."});
    worst.echo = nullptr;
    worst.parse = [&choice, parse = worst.parse](const Words& words, const Study* study) {
        parse(words, study);
        choice.validate();
    };
    return underHeading(
        corruptionHeading,
        {field(choice.name,
               {.key = "name",
                .flag = "corruption",
                .help = "Corrupt the image in place of an attack. \"corrupt --help\" has the names.",
                .placeholder = "NAME",
                .parse = parseName,
                .echo = echo,
                .load = loadName}),
         storedField(choice.level, {.key = "level"}),
         strengthFlag(choice, false, {.flag = "severity", .help = "From 0 to 5. Default: 3."}),
         strengthFlag(choice, true,
                      {.flag = "amount", .help = "The level of rotate, shift or scale, in its own unit."}),
         worst});
}

Fields corruptionFields(CorruptionChoice& choice) {
    Fields fields = nestedFields(choice, "corruption");
    Field& stored = fields.back();
    stored.sinceVersion = 4;
    stored.store = [&choice, store = stored.store] { return choice.isOn() ? store() : Json(); };
    return fields;
}

Fields unlessCorrupted(const CorruptionChoice& choice, Fields ofAttack) {
    for (Field& each : ofAttack) {
        if (each.parse) {
            each.parse = [&choice, parse = each.parse, flag = each.flag](const Words& words,
                                                                         const Study* study) {
                if (choice.isOn())
                    refuse("A corruption takes the place of the attack, so it takes no --{}.", flag);
                parse(words, study);
            };
        }
        if (choice.isOn()) {
            each.spell = nullptr;
            each.echo = nullptr;
            each.suggest = nullptr;
        }
    }
    return ofAttack;
}

std::string whyNoCorruptions(const Study& study) {
    const InputSpec& input = study.classifier.input();
    if (!input.isImage || study.samples.areFeatures)
        return "Corruptions are for images, and this model takes rows of features.";
    if (input.channels != 1 && input.channels != 3)
        return fmt::format("Corruptions are for grey and colour images, and this model takes {} channels.",
                           input.channels);
    if (!study.classifier.preprocessing.bounded)
        return "Corruptions are for pixels in 0..1, and these samples are fed to the model as raw values.";
    return {};
}

void requireCorruptible(const Study& study) {
    if (const std::string obstacle = whyNoCorruptions(study); !obstacle.empty())
        throw InputError(obstacle);
    study.requireSamples();
    study.requireClasses();
}

RandomKey corruptionKey(const Study& study, uint64_t seed, size_t sample, const Corruption& corruption) {
    return RandomKey(seed).with(corruption.name).with(fileName(study.samples.name(sample)));
}

Warnings corruptionWarnings(const Corruption& corruption) {
    if (corruption.name != "frost")
        return {};
    return {{"own-frost", "Frost has a texture of Jostle's own in place of ImageNet-C's photographs, so its "
                          "figure is not the benchmark's."}};
}

double usualLevel(const Corruption& corruption) {
    const std::vector<double>& standard = corruption.scale.standard;
    return standard[standard.size() / 2];
}

} // namespace jostle
