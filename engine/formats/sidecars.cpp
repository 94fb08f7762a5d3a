#include "formats/sidecars.h"

#include "formats/consumption.h"
#include "io/files.h"
#include "io/text.h"
#include "ops/op.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace jostle::formats {
namespace {

constexpr size_t imageNetClassCount = 1000;

std::string metadataOf(const ModelFile& model, const std::string& key) {
    const auto found = model.metadata.find(key);
    return found == model.metadata.end() ? std::string() : found->second;
}

bool namesItsClasses(const ModelFile& model) {
    return model.metadata.contains("jostle.classes") || model.metadata.contains("jostle.imagenet_classes");
}

/// Both tools cut the largest square from the centre of an image.
void notePresetWithCentreCrop(const std::string& preset, ModelFile& model) {
    if (!model.metadata.contains("jostle.mean") && !model.metadata.contains("jostle.std"))
        model.metadata.emplace("jostle.preprocess", preset);
    model.metadata.emplace("jostle.crop", "1");
}

/// The places of the outputs that have this many classes.
std::vector<size_t> outputsFitting(size_t classes, const ModelFile& model) {
    const ShapeTable shapes = inferShapes(model.graph, 1);
    std::vector<size_t> fitting;
    for (size_t index = 0; index < model.graph.outputs.size(); ++index) {
        const auto width = static_cast<size_t>(elementCount(shapes.at(model.graph.outputs[index]).shape));
        const bool hasBackground = classes == imageNetClassCount && width == classes + 1;
        const bool isYesOrNo = classes == 2 && width == 1;
        if (width == classes || hasBackground || isYesOrNo)
            fitting.push_back(index);
    }
    return fitting;
}

void warnOfUnusedNames(std::string_view source, std::string_view reason, ModelFile& model) {
    model.warnings.push_back(
        {"class-names-unused",
         fmt::format("The class names in {} are not used, because {}.", source, reason)});
}

/// Gives the names to the first head, or else to the only head that they fit.
void offerClassNames(const std::vector<std::string>& names, std::string_view source, ModelFile& model) {
    const std::vector<size_t> fitting = outputsFitting(names.size(), model);
    if (!fitting.empty() && fitting.front() == 0) {
        noteClassNames(names, model);
    } else if (fitting.size() == 1) {
        Json byHead;
        byHead[model.outputNames[fitting.front()]] = names;
        model.metadata["jostle.classes"] = byHead.dump(-1, ' ', false, Json::error_handler_t::replace);
    } else {
        warnOfUnusedNames(
            source, fmt::format("their number, {}, is not that of the model's classes", names.size()), model);
    }
}

/// Copies the Python string that `literal` starts with as a JSON string, and takes it off `literal`.
std::string takePythonString(std::string_view& literal) {
    const char quote = literal.front();
    std::string json = "\"";
    size_t at = 1;
    for (; at < literal.size() && literal[at] != quote; ++at) {
        const std::string_view pair = literal.substr(at, 2);
        if (pair == "\\'")
            json += '\'';
        else if (pair == "\\x")
            json += "\\u00";
        else if (pair.front() == '\\')
            json += pair;
        else if (pair.front() == '"')
            json += "\\\"";
        else
            json += pair.front();
        if (pair.front() == '\\')
            ++at;
    }
    literal.remove_prefix(std::min(at + 1, literal.size()));
    return json + '"';
}

/// Reads Python's spelling of a list of names, or of a dict from numbers to names. Refuses any other text.
std::vector<std::string> namesInPython(std::string_view literal) {
    std::string json;
    while (!literal.empty()) {
        const size_t digits = std::min(literal.find_first_not_of("0123456789"), literal.size());
        if (literal.front() == '\'' || literal.front() == '"') {
            json += takePythonString(literal);
        } else if (digits > 0) {
            json += fmt::format("\"{}\"", literal.substr(0, digits));
            literal.remove_prefix(digits);
        } else {
            json += literal.front();
            literal.remove_prefix(1);
        }
    }
    return namesIn(parseJson(json, "names"));
}

void noteUltralytics(ModelFile& model) {
    // YOLOv5 writes only the names, and its classifiers are normalised otherwise.
    if (metadataOf(model, "author") == "Ultralytics" && metadataOf(model, "task") == "classify")
        notePresetWithCentreCrop("unit", model);
    if (!model.metadata.contains("names") || namesItsClasses(model))
        return;
    constexpr std::string_view source = "the model's metadata \"names\"";
    try {
        offerClassNames(namesInPython(model.metadata.at("names")), source, model);
    } catch (const InputError&) {
        warnOfUnusedNames(source, "they are no list or dict of Python's", model);
    }
}

void noteTeachableMachine(const std::string& path, ModelFile& model) {
    const Json stated = readJson(path);
    // Keras and other programs have a metadata.json too.
    if (!stated.contains("tmVersion") && !stated.contains("labels"))
        return;
    model.dataFiles.push_back(path);
    const std::vector<std::string> names = namesIn(member(stated, "labels"));
    if (outputsFitting(names.size(), model).empty()) {
        warnOfUnusedFile("metadata.json",
                         fmt::format("it has {}, which is not the number of the model's classes",
                                     counted(names.size(), "label")),
                         model);
        return;
    }
    if (member(stated, "packageName") == "@teachablemachine/image")
        notePresetWithCentreCrop("symmetric", model);
    if (!namesItsClasses(model))
        offerClassNames(names, "metadata.json", model);
}

/// Takes the numbers off lines such as "0 Cat", if they count up from `first`. Returns nothing if they don't.
std::optional<std::vector<std::string>> withoutLineNumbers(const std::vector<std::string>& lines,
                                                           size_t first) {
    constexpr std::string_view separators = " \t:,";
    std::vector<std::string> names;
    for (const std::string& line : lines) {
        const size_t end = line.find_first_of(separators);
        const size_t name = line.find_first_not_of(separators, end);
        if (name == std::string::npos || line.substr(0, end) != std::to_string(first + names.size()))
            return std::nullopt;
        names.push_back(line.substr(name));
    }
    return names;
}

void noteLabelList(const std::string& path, ModelFile& model) {
    if (namesItsClasses(model))
        return;
    std::vector<std::string> names;
    for (const std::string& line : split(readTextFile(path), '\n'))
        if (!trim(line).empty())
            names.emplace_back(trim(line));
    for (const size_t first : {0, 1}) {
        if (const auto plain = withoutLineNumbers(names, first)) {
            names = *plain;
            break;
        }
    }
    // A list of the samples' labels has the same name. A list of classes seldom repeats one, as ImageNet's
    // does.
    const size_t distinct = std::set(names.begin(), names.end()).size();
    if (100 * distinct < 99 * names.size())
        warnOfUnusedNames("labels.txt", "it repeats them", model);
    else
        offerClassNames(names, "labels.txt", model);
    if (namesItsClasses(model))
        model.dataFiles.push_back(path);
}

/// The list may belong to a later output, or come from a config.json that was left over from another model.
void checkStatedClassNames(ModelFile& model) {
    constexpr std::string_view source = "config.json or the model's metadata";
    if (model.metadata.contains("jostle.imagenet_classes") &&
        outputsFitting(imageNetClassCount, model).empty()) {
        model.metadata.erase("jostle.imagenet_classes");
        warnOfUnusedNames(source, "they are ImageNet's, and the model has another number of classes", model);
    }
    const Json listed = Json::parse(metadataOf(model, "jostle.classes"), nullptr, false);
    if (!listed.is_array() || listed.empty())
        return;
    const std::vector<size_t> fitting = outputsFitting(listed.size(), model);
    if (!fitting.empty() && fitting.front() == 0)
        return;
    model.metadata.erase("jostle.classes");
    offerClassNames(namesIn(listed), source, model);
}

} // namespace

std::vector<std::string> namesIn(const Json& listed) {
    std::vector<std::string> names;
    while (listed.is_array() ? names.size() < listed.size() : listed.contains(std::to_string(names.size()))) {
        const Json& name = listed.is_array() ? listed[names.size()] : listed.at(std::to_string(names.size()));
        names.push_back(name.is_string() ? name.get<std::string>() : name.dump());
    }
    return names;
}

void noteClassNames(const std::vector<std::string>& names, ModelFile& model) {
    // The bundled list of ImageNet's classes is better, since it has both their names and their WordNet ids.
    const bool isImageNet = (names.size() == imageNetClassCount || names.size() == imageNetClassCount + 1) &&
                            isListed(names[names.size() - imageNetClassCount], "tench* n01440764");
    if (isImageNet)
        model.metadata["jostle.imagenet_classes"] = "true";
    else
        model.metadata["jostle.classes"] = Json(names).dump(-1, ' ', false, Json::error_handler_t::replace);
}

void warnOfUnusedFile(std::string_view file, std::string_view reason, ModelFile& model) {
    model.warnings.push_back(
        {"sidecar-unused", fmt::format("The {} beside the model is not used, because {}.", file, reason)});
}

std::optional<ImageSize> ultralyticsSize(const ModelFile& model) {
    const Json size = Json::parse(metadataOf(model, "imgsz"), nullptr, false);
    if (!size.is_array() || size.size() != 2 || !size[0].is_number_unsigned() ||
        !size[1].is_number_unsigned())
        return std::nullopt;
    return ImageSize{size[0], size[1]};
}

void noteSidecars(const std::string& path, ModelFile& model) {
    checkStatedClassNames(model);
    noteUltralytics(model);
    for (const auto& [name, note] :
         {std::pair("metadata.json", &noteTeachableMachine), std::pair("labels.txt", &noteLabelList)}) {
        const std::filesystem::path sidecar = std::filesystem::path(path).replace_filename(name);
        if (std::error_code ignored; !std::filesystem::is_regular_file(sidecar, ignored))
            continue;
        try {
            note(sidecar.string(), model);
        } catch (const InputError&) {
            warnOfUnusedFile(name, "it is damaged, or can't be read", model);
        }
    }
}

} // namespace jostle::formats
