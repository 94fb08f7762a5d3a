#include "model/metadata.h"

#include "formats/onnx/writer.h"
#include "io/text.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace jostle {
namespace {

std::string entry(const Network& network, const std::string& key) {
    const auto found = network.file().metadata.find(key);
    return found == network.file().metadata.end() ? std::string() : found->second;
}

std::vector<double> numbers(const Network& network, const std::string& key) {
    const std::string text = entry(network, key);
    std::vector<double> values;
    for (const std::string& part : text.empty() ? std::vector<std::string>() : split(text, ',')) {
        const auto number = parseNumber(part);
        if (!number)
            refuse("The model's metadata has \"{}\" for {}, which is not a list of numbers.", text, key);
        values.push_back(*number);
    }
    return values;
}

} // namespace

std::optional<Preprocessing> statedPreprocessing(const Network& network) {
    const int64_t channels = network.input().channels;
    const std::string preset = entry(network, "jostle.preprocess");
    const std::vector<double> mean = numbers(network, "jostle.mean");
    const std::vector<double> deviation = numbers(network, "jostle.std");
    if (!mean.empty() || !deviation.empty()) {
        Preprocessing stated =
            customised(presetNamed(preset.empty() ? "unit" : preset, channels), mean, deviation, channels);
        for (const PreprocessingPreset& known : preprocessingPresets()) {
            Preprocessing renamed = known.values;
            renamed.name = stated.name;
            if (preset.empty() && renamed == stated)
                return known.values;
        }
        if (entry(network, "jostle.preprocess_channels") == "bgr")
            stated.blueFirst = true;
        return stated;
    }
    if (!preset.empty())
        return presetNamed(preset, channels);

    // Failing Jostle's keys, ONNX has its own for the range and the order of an image's channels.
    const std::map<std::string, std::string> ranges = {
        {"nominalrange_0_255", "bytes"}, {"normalized_0_1", "unit"}, {"normalized_1_1", "symmetric"}};
    const auto range = ranges.find(lowerCase(entry(network, "Image.NominalPixelRange")));
    if (range == ranges.end())
        return std::nullopt;
    Preprocessing preprocessing = presetNamed(range->second, channels);
    preprocessing.blueFirst = lowerCase(entry(network, "Image.BitmapPixelFormat")).starts_with("bgr");
    if (preprocessing.blueFirst)
        preprocessing.name = "custom";
    return preprocessing;
}

std::optional<Fit> statedFit(const Network& network) {
    if (entry(network, "jostle.crop") == "none")
        return Fit{Resize::Stretch};
    const std::vector<double> share = numbers(network, "jostle.crop");
    if (share.empty())
        return std::nullopt;
    Fit fit{.resize = Resize::Crop,
            .cropFraction = std::clamp(share[0], 0.05, 1.0),
            .squashes = entry(network, "jostle.squash") == "true"};
    if (const std::string offset = entry(network, "jostle.crop_offset"); !offset.empty())
        fit.offset = offset == "even" ? CropOffset::RoundedToEven : CropOffset::RoundedDown;
    return fit;
}

std::optional<Interpolation> statedInterpolation(const Network& network) {
    const std::string stated = entry(network, "jostle.interpolation");
    if (stated.empty())
        return std::nullopt;
    return stated == "bicubic" ? Interpolation::Bicubic : Interpolation::Bilinear;
}

void takeStatedLoss(const ModelFile& file, Head& head, Warnings& warnings) {
    const auto text = file.metadata.find("jostle.losses");
    const auto all =
        text == file.metadata.end() ? nlohmann::json() : nlohmann::json::parse(text->second, nullptr, false);
    if (!all.is_object() || !all.contains(head.name) || !all[head.name].is_object())
        return;
    const nlohmann::json& own = all[head.name];
    if (own.contains("weight") && own["weight"].is_number() && own["weight"] >= 0 && own["weight"] <= 1e6)
        head.lossWeight = own["weight"];
    const std::string loss = own.contains("loss") && own["loss"].is_string() ? own["loss"] : "";
    // Raw outputs under a binary loss are a sigmoid's logits.
    if (loss == "binary" && head.ending == Head::Ending::None) {
        head.kind = Head::Kind::Sigmoid;
        head.classes = ClassNames::numbered(head.classCount());
    }
    head.prefersSquaredLoss = loss == "squared";
    const bool fits = loss == (head.kind == Head::Kind::Softmax ? "categorical" : "binary") ||
                      (loss == "squared" && head.width == 1);
    if (loss == "squared" && head.width > 1 && head.ending == Head::Ending::None)
        warnings.push_back(
            {"not-a-classifier",
             fmt::format("The head \"{}\" was compiled as a regression of {} values, but is read as classes.",
                         head.name, head.width)});
    else if (!loss.empty() && !fits)
        head.unusableLoss = loss;
}

bool statesAGuess(const Network& network) {
    return entry(network, "jostle.preprocess_guessed") == "true";
}

bool statementIsDoubtful(const Network& network) {
    const std::vector<double> classes = numbers(network, "jostle.preprocess_for_classes");
    return !classes.empty() && entry(network, "jostle.preprocess").empty() &&
           std::ranges::count(network.heads(), static_cast<size_t>(classes[0]), &Head::width) == 0;
}

std::string encodeClassifier(const Classifier& classifier, const WeightSet& weights,
                             bool preprocessingIsGuessed) {
    const Network& network = *classifier.network;
    ModelFile file = network.stored();
    for (size_t i = 0; i < weights.size(); ++i) {
        const auto stored =
            std::ranges::find(file.graph.weights, network.graph().weights[i].name, &WeightInfo::name);
        file.weights[static_cast<size_t>(stored - file.graph.weights.begin())] = weights[i];
    }

    const Preprocessing& preprocessing = classifier.preprocessing;
    std::erase_if(file.metadata, [](const auto& each) {
        return each.first.starts_with("jostle.preprocess") || each.first == "jostle.mean" ||
               each.first == "jostle.std";
    });
    if (preprocessing.name != "custom" &&
        preprocessing == presetNamed(preprocessing.name, classifier.input().channels)) {
        file.metadata["jostle.preprocess"] = preprocessing.name;
    } else {
        const auto channels = static_cast<size_t>(classifier.input().channels);
        // The preset carries what a mean and a deviation can't: the order of the channels, and the bounds.
        if (preprocessing.blueFirst && !preprocessing.bounded)
            file.metadata["jostle.preprocess_channels"] = "bgr";
        if (preprocessing.blueFirst && preprocessing.bounded)
            file.metadata["jostle.preprocess"] = "caffe";
        else
            file.metadata["jostle.preprocess"] = preprocessing.bounded ? "unit" : "none";
        file.metadata["jostle.mean"] =
            fmt::format("{}", fmt::join(std::span(preprocessing.mean).first(channels), ","));
        file.metadata["jostle.std"] =
            fmt::format("{}", fmt::join(std::span(preprocessing.deviation).first(channels), ","));
    }
    if (preprocessingIsGuessed)
        file.metadata["jostle.preprocess_guessed"] = "true";

    nlohmann::json classes;
    for (const Head& head : classifier.heads)
        if (const ClassNames names = head.byLabel().classes; !names.areNumbers() && head.classCount() > 0)
            classes[head.name] = names.entries();
    if (!classes.is_null())
        file.metadata["jostle.classes"] =
            classes.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    return onnxformat::encode(file);
}

std::vector<std::string> statedClasses(const Network& network, size_t head) {
    const auto stated = nlohmann::json::parse(entry(network, "jostle.classes"), nullptr, false);
    // The file has a list for each head by name, or a bare list for the first head.
    nlohmann::json list;
    if (stated.is_object())
        list = stated.value(network.heads()[head].name, nlohmann::json());
    else if (head == 0)
        list = stated;
    if (!list.is_array() ||
        !std::all_of(list.begin(), list.end(), [](const auto& name) { return name.is_string(); }))
        return {};
    return list.get<std::vector<std::string>>();
}

} // namespace jostle
