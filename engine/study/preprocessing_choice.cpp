#include "study/preprocessing_choice.h"

#include "model/metadata.h"
#include "study/set_record.h"

#include <algorithm>

namespace jostle {
namespace {

/// Returns the preset that the graph itself calls for, or an empty text.
std::string presetOfGraph(const Network& network) {
    const ModelFile& file = network.stored();
    if (!network.input().isImage)
        return {};
    if (file.takesSignedBytes)
        return "signed-bytes";
    if (file.takesBytes || file.rescalesLevels)
        return "bytes";
    return rangeNormalisedInside(file);
}

std::string conventionalPreset(const Network& network) {
    const InputSpec& input = network.input();
    if (!input.isImage)
        return "none";
    if (input.channels != 3 || std::min(input.height, input.width) < 64)
        return "unit";
    return network.file().fromTensorFlow || !input.channelsFirst ? "symmetric" : "imagenet";
}

Preprocessing withStatedChannels(Preprocessing preprocessing, const Study& study) {
    if (!study.request.channels.empty() && study.classifier.input().channels == 3)
        preprocessing.blueFirst = study.request.channels == "bgr";
    return preprocessing;
}

bool isPlausible(const PreprocessingPreset& preset, const Study& study) {
    const InputSpec& input = study.classifier.input();
    const std::string& name = preset.values.name;
    if (name == "mnist" || name == "cifar10")
        return input.channels == (name == "mnist" ? 1 : 3) && std::max(input.height, input.width) <= 64;
    if (name == "signed-bytes")
        return study.network().stored().takesBytes;
    return preset.values.bounded && (!preset.needsColour || input.channels == 3);
}

Assumption::Source sourceOf(Study::Origin origin) {
    using enum Study::Origin;
    if (origin == User)
        return Assumption::Source::User;
    if (origin == Metadata || origin == Graph)
        return Assumption::Source::File;
    return origin == Labels ? Assumption::Source::Evidence : Assumption::Source::Convention;
}

} // namespace

void choosePreprocessing(Study& study) {
    const StudyRequest& request = study.request;
    const InputSpec& input = study.classifier.input();
    Preprocessing& preprocessing = study.classifier.preprocessing;
    preprocessing = presetNamed(request.preprocess.empty() ? "unit" : request.preprocess, input.channels);
    if (!request.mean.empty() || !request.deviation.empty()) {
        if (preprocessing.name != "unit" && preprocessing.name != "none")
            refuse("The preprocessing \"{}\" has its own mean and std. Give the preset or the numbers, not "
                   "both.",
                   request.preprocess);
        preprocessing.bounded = preprocessing.bounded && input.isImage;
        preprocessing = customised(preprocessing, request.mean, request.deviation, input.channels);
    } else if (!request.preprocess.empty()) {
        study.preprocessingOrigin = Study::Origin::User;
    } else if (const std::optional<SetRecord> record = readSetRecord(study)) {
        preprocessing = record->preprocessing;
        study.preprocessingOrigin =
            record->preprocessingWasGuessed ? Study::Origin::SavedGuess : Study::Origin::Metadata;
        study.preprocessingIsFromSet = true;
    } else if (const auto stated = statedPreprocessing(study.network())) {
        preprocessing = *stated;
        study.preprocessingOrigin =
            statesAGuess(study.network()) ? Study::Origin::SavedGuess : Study::Origin::Metadata;
        if (statementIsDoubtful(study.network())) {
            study.preprocessingOrigin = Study::Origin::Convention;
            study.warnings.push_back({"config-doubted",
                                      "The config.json beside the model is for another number of classes, "
                                      "so its preprocessing is only a guess."});
        }
    } else if (const std::string preset = presetOfGraph(study.network()); !preset.empty()) {
        preprocessing = presetNamed(preset, input.channels);
        study.preprocessingOrigin = Study::Origin::Graph;
    } else {
        preprocessing = presetNamed(conventionalPreset(study.network()), input.channels);
        study.preprocessingOrigin = Study::Origin::Convention;
    }
    preprocessing = withStatedChannels(preprocessing, study);
}

std::vector<Preprocessing> plausiblePreprocessings(const Study& study) {
    std::vector<Preprocessing> plausible;
    for (const PreprocessingPreset& preset : preprocessingPresets())
        if (study.classifier.input().isImage && isPlausible(preset, study))
            plausible.push_back(withStatedChannels(
                presetNamed(preset.values.name, study.classifier.input().channels), study));
    return plausible;
}

void notePreprocessing(Study& study) {
    // These are in the order of `Study::Origin`.
    constexpr const char* evidence[] = {"You have chosen it.",
                                        "The model's files state it.",
                                        "The model's input type or its first operations show this range.",
                                        "Of the presets, it does clearly best on these labels.",
                                        "It is usual for such a model.",
                                        "It was a guess when this model was saved."};
    const Preprocessing& preprocessing = study.classifier.preprocessing;
    Assumption record{.name = "preprocessing",
                      .value = preprocessing.name,
                      .source = sourceOf(study.preprocessingOrigin),
                      .evidence = evidence[static_cast<size_t>(study.preprocessingOrigin)],
                      .flag = "preprocess"};
    if (study.preprocessingIsFromSet)
        record.evidence = record.isGuess() ? "It was a guess when this set was attacked and exported."
                                           : "The set was attacked and exported with it.";
    for (const Preprocessing& other : plausiblePreprocessings(study))
        record.alternatives.push_back(other.name);
    record.alternatives.emplace_back("none");
    study.assumptions.insert(study.assumptions.begin(), settled(record));

    // A preprocessing includes its channel order, so the order is as sure as it is, unless the labels
    // disagree.
    const bool hasColours = study.classifier.input().channels == 3;
    if (hasColours && std::ranges::count(study.assumptions, "channels", &Assumption::flag) == 0)
        study.assumptions.insert(
            study.assumptions.begin() + 1,
            settled({.name = "channel-order",
                     .value = preprocessing.blueFirst ? "bgr" : "rgb",
                     .source = record.isGuess() ? Assumption::Source::Convention : record.source,
                     .evidence = "It goes with this preprocessing.",
                     .alternatives = {"rgb", "bgr"},
                     .flag = "channels"},
                    study.request.channels));
    if (!study.preprocessingIsGuessed())
        return;
    const char* source = "usual for such a model";
    if (study.preprocessingOrigin == Study::Origin::Labels)
        source = "best on these labels";
    else if (study.preprocessingIsFromSet)
        source = "made when this set was exported";
    else if (study.preprocessingOrigin == Study::Origin::SavedGuess)
        source = "made when this model was saved";
    study.warnings.push_back(
        {"preprocessing-guessed",
         fmt::format(
             "The preprocessing \"{}\" is a guess ({}). Set the one used in training: results depend on it.",
             preprocessing.name, source)});
}

} // namespace jostle
