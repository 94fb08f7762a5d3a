#include "results/run_names.h"

#include "io/files.h"
#include "io/text.h"
#include "project/project_format.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace jostle {
namespace {

using SettingTexts = std::vector<std::pair<std::string, std::string>>;

std::string shortFileTitle(const std::string& path) {
    const std::string title = modelTitle(path);
    std::error_code ignored;
    const bool isAFilesName =
        title == fileName(path) && namesAFile(path) && !std::filesystem::is_directory(path, ignored);
    return isAFilesName ? std::filesystem::path(title).stem().string() : title;
}

bool isSeparator(char letter) {
    return letter == '_' || letter == '-' || letter == ' ' || letter == '/';
}

/// Removes the words that all the names begin with, as long as each keeps a word with a letter in it.
void dropSharedStart(std::vector<std::string>& names) {
    size_t shared = 0;
    for (size_t place = 0; place < names.front().size(); ++place) {
        const char letter = names.front()[place];
        const auto goesOn = [&](const std::string& name) {
            const bool keepsALetter =
                std::ranges::any_of(name.substr(std::min(place + 1, name.size())),
                                    [](unsigned char each) { return std::isalpha(each) != 0; });
            return keepsALetter && name[place] == letter;
        };
        if (!std::ranges::all_of(names, goesOn))
            break;
        if (isSeparator(letter))
            shared = place + 1;
    }
    for (std::string& name : names)
        name.erase(0, shared);
}

std::string readable(std::string key) {
    for (const std::string_view group : {"attack.", "training.", "federation.", "strategy_settings."})
        if (key.starts_with(group) && key != "attack.name")
            key.erase(0, group.size());
    if (key.ends_with(".name"))
        key.erase(key.rfind('.'));
    std::ranges::replace_if(key, [](char letter) { return letter == '_' || letter == '.'; }, ' ');
    return key;
}

/// A setting of the study that is not stated counts as a value of its own.
SettingTexts studySettings(StudyRequest request, const Assumptions& assumptions) {
    request.data = dataPathsOf(request);
    SettingTexts texts;
    for (const Field& field : fieldsOf(request)) {
        if (field.key.empty() || field.key == "model" || field.key == "weights" ||
            field.key == "drop_unfit_labels")
            continue;
        Words words = field.spell(nullptr);
        if (field.namesInput)
            std::ranges::transform(words, words.begin(), fileName);
        const auto assumed = std::ranges::find(assumptions, field.flag, &Assumption::flag);
        if (field.flag == "preprocess" && words.empty() && assumed != assumptions.end())
            words = {assumed->value};
        const std::string name = field.key == "sample" ? "sample size" : readable(field.key);
        texts.emplace_back(name, words.empty() ? "default" : join(words));
    }
    return texts;
}

SettingTexts settingsToCompare(const Experiment& run) {
    SettingTexts texts;
    for (const auto& [key, value] : listSettings(run))
        if (key != "eps" && key != "levels" && key != "severities" && key != "models" && key != "source")
            texts.emplace_back(readable(key), key == "test_data" ? fileName(value) : value);
    std::ranges::copy(studySettings(run.study, run.assumptions), std::back_inserter(texts));
    return texts;
}

} // namespace

std::string shortModelName(const StudyRequest& request) {
    std::string name = shortFileTitle(request.model);
    if (!request.weights.empty())
        name += " + " + shortFileTitle(request.weights);
    return request.hardware.isOn() ? name + " with " + request.hardware.summary() : name;
}

std::vector<std::string> modelNames(const std::vector<StudyRequest>& models) {
    std::vector<std::string> names;
    std::ranges::transform(models, std::back_inserter(names), shortModelName);
    const std::vector<std::string> plain = names;
    if (models.empty())
        return names;
    for (size_t model = 0; model < models.size(); ++model) {
        for (size_t other = 0; other < models.size(); ++other) {
            const bool differInWeights = models[other].model == models[model].model;
            const auto file = differInWeights ? &StudyRequest::weights : &StudyRequest::model;
            if (plain[other] != plain[model] || models[other].*file == models[model].*file)
                continue;
            // Files of one name differ in their extension or in their folder.
            const std::filesystem::path path = std::filesystem::absolute(models[model].*file);
            const bool shareAFolder =
                path.parent_path() == std::filesystem::absolute(models[other].*file).parent_path();
            names[model] = shareAFolder ? path.filename() : path.parent_path().filename() / path.stem();
        }
    }
    const bool areFiles = std::ranges::all_of(models, namesAFile, &StudyRequest::model);
    if (areFiles && std::set(names.begin(), names.end()).size() > 1)
        dropSharedStart(names);

    std::vector<Experiment> named;
    for (size_t model = 0; model < models.size(); ++model) {
        Experiment bare{.study = models[model]};
        bare.pin = names[model] = distinctName(names[model], bare, named);
        named.push_back(std::move(bare));
    }
    return names;
}

void nameModels(std::vector<NamedModel>& models) {
    std::vector<StudyRequest> requests;
    std::ranges::transform(models, std::back_inserter(requests), &NamedModel::study);
    const std::vector<std::string> names = modelNames(requests);
    for (size_t model = 0; model < names.size(); ++model)
        if (models[model].name.empty())
            models[model].name = names[model];
}

std::string runTitle(const Experiment& experiment) {
    if (const auto* curve = experiment.as<CurveKind>())
        return curve->request.attack.description();
    if (const auto* transfer = experiment.as<TransferKind>())
        return transfer->request.attack.description() + " transfer";
    if (const auto* bits = experiment.as<WorstBitsKind>())
        return WorstBitsKind::pinTitle(bits->request);
    if (const auto* certificates = experiment.as<CertifyKind>())
        return certificates->request.title();
    if (const auto* corruption = experiment.as<CorruptionKind>())
        return corruption->request.title();
    if (const auto* noise = experiment.as<NoiseKind>())
        return noise->request.noise.title();
    if (const auto* training = experiment.as<TrainingKind>();
        training != nullptr && training->request.settings.federated)
        return strategyNamed(training->request.settings.strategy).title;
    return std::string(experiment.title());
}

DifferingSettings differingSettings(std::span<const Experiment> runs) {
    std::vector<SettingTexts> all;
    std::vector<std::string> order;
    std::map<std::string, std::set<std::string>> seen;
    for (const Experiment& run : runs) {
        for (const auto& [name, value] : all.emplace_back(settingsToCompare(run))) {
            if (!seen.contains(name))
                order.push_back(name);
            seen[name].insert(value);
        }
    }
    DifferingSettings differing;
    std::ranges::copy_if(order, std::back_inserter(differing.names),
                         [&](const std::string& name) { return seen.at(name).size() > 1; });
    for (const SettingTexts& texts : all) {
        std::vector<std::string>& values = differing.values.emplace_back();
        for (const std::string& name : differing.names) {
            const auto own = std::ranges::find(texts, name, &SettingTexts::value_type::first);
            values.push_back(own == texts.end() ? "" : own->second);
        }
    }
    return differing;
}

std::string distinctName(const std::string& name, const Experiment& run, std::span<const Experiment> others) {
    const auto isTaken = [&](const std::string& wanted) {
        return std::ranges::count(others, wanted, &Experiment::pin) > 0;
    };
    if (!isTaken(name))
        return name;
    std::vector<Experiment> namesakes{run.withoutResult()};
    for (const Experiment& other : others)
        if (other.pin == name || other.pin.starts_with(name + " ("))
            namesakes.push_back(other.withoutResult());
    const DifferingSettings differing = differingSettings(namesakes);
    std::vector<std::string> differences;
    for (size_t setting = 0; setting < differing.names.size(); ++setting)
        if (const std::string& value = differing.values.front()[setting]; !value.empty())
            differences.push_back(differing.names[setting] + ' ' + value);

    std::string distinct = differences.empty() ? name : fmt::format("{} ({})", name, joinSome(differences));
    differences.emplace_back();
    for (int number = 2; isTaken(distinct); ++number) {
        differences.back() = std::to_string(number);
        distinct = fmt::format("{} ({})", name, join(differences));
    }
    return distinct;
}

} // namespace jostle
