#include "experiments/common/shared_fields.h"
#include "experiments/corruption/corruption_profile.h"
#include "io/text.h"
#include "settings/stored_json.h"

#include <algorithm>

namespace jostle {
namespace {

bool hasFamily(const CorruptionRequest& request, bool geometric) {
    return std::ranges::any_of(request.corruptions, [geometric](const std::string& name) {
        return corruptionNamed(name).isGeometric() == geometric;
    });
}

std::vector<std::string> knownCorruptions(const std::vector<std::string>& words) {
    std::vector<std::string> names;
    for (const std::string& word : words) {
        if (lowerCase(trim(word)) == allBenchmarkCorruptions)
            std::ranges::copy(benchmarkCorruptions(), std::back_inserter(names));
        else
            names.push_back(corruptionNamed(trim(word)).name);
    }
    if (names.empty())
        refuse("Name at least one corruption.");
    for (const std::string& name : names)
        if (std::ranges::count(names, name) > 1)
            refuse("The corruption {} is named twice.", name);
    return names;
}

Field corruptionListField(std::vector<std::string>& corruptions) {
    std::vector<std::string> names;
    std::ranges::transform(allCorruptions(), std::back_inserter(names), &Corruption::name);
    const auto parse = [&corruptions](const Words& words, const Study*) {
        corruptions = knownCorruptions(split(words.back(), ','));
    };
    const auto load = [&corruptions](const Json& json, const std::string& place) {
        JsonReader::read(json, corruptions, place);
        corruptions = knownCorruptions(corruptions);
    };
    return storedField(corruptions,
                       {.key = "corruptions",
                        .flag = "corruption",
                        .help = join(names) + ". The word all stands for the first fifteen.",
                        .placeholder = "LIST",
                        .sinceVersion = 4,
                        .parse = parse,
                        .spell = [&corruptions](const Study*) { return Words{join(corruptions, ",")}; },
                        .echo = [&corruptions](Json& settings) { settings["corruption"] = corruptions; },
                        .load = load});
}

/// A list that no corruption of the request would use is refused, since it was meant to change the result.
Field strengthsField(CorruptionRequest& request, bool ofGeometry, Field description) {
    std::vector<double>& values = ofGeometry ? request.levels : request.severities;
    description.placeholder = "LIST";
    description.parse = [&request, &values, ofGeometry](const Words& words, const Study*) {
        if (!hasFamily(request, ofGeometry))
            refuse("{}", ofGeometry ? "--level is for rotate, shift and scale. The other corruptions take "
                                      "--severity."
                                    : "rotate, shift and scale have no severity. They take --level.");
        for (size_t place = 0; place < request.corruptions.size(); ++place) {
            if (request.corruption(place).isGeometric() != ofGeometry)
                continue;
            values.clear();
            for (const std::string& part : split(words.back(), ','))
                values.push_back(parseLevel(request.corruption(place), part));
        }
    };
    return field(values, std::move(description));
}

} // namespace

std::vector<std::string> benchmarkCorruptions() {
    std::vector<std::string> names;
    for (const Corruption& corruption : allCorruptions())
        if (!corruption.isGeometric())
            names.push_back(corruption.name);
    return names;
}

CorruptionRequest CorruptionRequest::of(const std::string& name, bool worst,
                                        const std::vector<double>& levels, uint64_t seed) {
    CorruptionRequest request{.corruptions = knownCorruptions({name}), .worst = worst, .seed = seed};
    if (request.leading().isGeometric())
        request.levels = levels;
    else if (!levels.empty())
        request.severities = levels;
    return request;
}

const std::vector<double>& CorruptionRequest::levelsOf(const Corruption& corruption) const {
    if (!corruption.isGeometric())
        return severities;
    return levels.empty() ? corruption.scale.standard : levels;
}

const Corruption& CorruptionRequest::leading() const {
    for (size_t place = 0; place < corruptions.size(); ++place)
        if (!corruption(place).isGeometric())
            return corruption(place);
    return corruption(0);
}

bool CorruptionRequest::isInOverall(const Corruption& corruption) const {
    return corruption.scale.name == leading().scale.name;
}

std::string CorruptionRequest::title() const {
    const auto count = std::ranges::count_if(
        corruptions, [this](const std::string& name) { return isInOverall(corruptionNamed(name)); });
    return count == 1 ? corruptionTitle(leading(), worst) : fmt::format("Mean of {} corruptions", count);
}

Fields fieldsOf(CorruptionRequest& request) {
    const Fields own{
        corruptionListField(request.corruptions),
        strengthsField(request, false,
                       {.key = "severities", .flag = "severity", .help = "From 0 to 5, whole or not."}),
        strengthsField(
            request, true,
            {.key = "levels",
             .flag = "level",
             .help = "The degrees of rotate, the pixels of shift, or the change of size of scale."}),
        field(request.worst,
              {.key = "worst",
               .help = "Count an image only if it is right over the whole grid of a geometric corruption."})};
    return joined({underHeading(corruptionHeading, own),
                   {seedField(request.seed)},
                   subjectFields(request.subject, {"index", "label"})});
}

} // namespace jostle
