#include "core/limits.h"
#include "experiments/experiment_file.h"
#include "experiments/result_fields.h"
#include "io/digest.h"
#include "io/text.h"

namespace jostle {
namespace stored {

constexpr int formatVersion = 1;
const std::string formatName = "jostle-experiment";

struct Attachment {
    std::string bytes;
};

/// Its study is left out where it is the experiment's own.
struct StoredPart {
    std::optional<StudyRequest> study;
    std::optional<Fingerprint> hashes;
    Part part;
    std::string settingsHash; ///< Of the settings that the result answers.
};

struct File {
    Experiment experiment;
    std::vector<StoredPart> parts;
    std::map<std::string, Attachment> attachments;
};

template <class Io>
void fields(Io& io, Attachment& attachment) {
    io("bytes", Packed<std::string>{attachment.bytes});
}

template <class Request, class Result, class Io>
void partFields(Io& io, Part& part) {
    if constexpr (Io::reads) {
        part.question = Request();
        if (io.has("result"))
            part.answer = Result();
    }
    io("settings", std::get<Request>(part.question));
    std::optional<Result> none;
    if (auto* result = std::get_if<Result>(&part.answer))
        io("result", *result);
    else
        io("result", none);
}

template <class Io>
void fields(Io& io, StoredPart& stored) {
    Part& part = stored.part;
    size_t kind = part.question.index();
    io("kind", Named<size_t>{
                   kind, {"attack", "curve", "noise", "gallery", "layers", "grid", "landscape", "training"}});
    io("pin", part.pin);
    io("study", stored.study);
    io("hashes", stored.hashes);
    constexpr std::array byKind{
        partFields<ComparisonRequest, AttackedImage, Io>, partFields<AttackCurveRequest, Curve, Io>,
        partFields<NoiseCurveRequest, Curve, Io>,         partFields<GalleryRequest, Gallery, Io>,
        partFields<LayerRequest, AccuracyMap, Io>,        partFields<GridRequest, AccuracyMap, Io>,
        partFields<LandscapeRequest, Landscape, Io>,      partFields<TrainingOrder, Trained, Io>};
    byKind[kind](io, part);
    io("settings_hash", stored.settingsHash);
}

template <class Io>
void fields(Io& io, File& file) {
    std::string name = formatName;
    int version = formatVersion;
    io("format", name);
    io("version", version);
    io("study", file.experiment.study);
    io("hashes", file.experiment.hashes);
    io("view", file.experiment.view);
    io("ranges", file.experiment.ranges);
    io("training", file.experiment.training);
    io("screen", file.experiment.screen);
    io("parts", file.parts);
    io("attachments", file.attachments);
}

} // namespace stored

namespace {

stored::Json parseExperiment(std::string_view text) {
    const auto limitDepth = [](int depth, stored::Json::parse_event_t, const stored::Json&) {
        if (depth > limits::jsonNesting)
            refuse("It is nested more than {} deep.", limits::jsonNesting);
        return true;
    };
    if (trim(text).empty())
        refuse("The file is empty.");
    stored::Json json;
    try {
        json = stored::Json::parse(text, limitDepth);
    } catch (const stored::Json::exception& error) {
        const std::string_view cause = error.what();
        const size_t line = cause.find("at line");
        refuse("It is not valid JSON{}: it may be damaged, or cut short.",
               line == std::string_view::npos
                   ? ""
                   : ' ' + std::string(cause.substr(line, cause.find(':', line) - line)));
    }
    if (!json.is_object() || json["format"] != stored::formatName || !json["version"].is_number_unsigned() ||
        json["version"] == 0)
        refuse("It is not a Jostle experiment.");
    if (json["version"] > stored::formatVersion)
        refuse("It is from a newer version of Jostle: its format is {}, and this one reads up to {}.",
               json["version"].get<uint64_t>(), stored::formatVersion);
    return json;
}

/// The same however a tool orders the keys and spells the numbers.
std::string hashOfSettings(const stored::Json& part) {
    const stored::Json flat = part.value("settings", stored::Json()).flatten();
    std::map<std::string, std::string> values;
    for (const auto& [key, value] : flat.items())
        values[key] = value.is_number() ? fmt::format("{}", value.get<double>())
                                        : value.dump(-1, ' ', false, stored::Json::error_handler_t::replace);
    Digest digest;
    for (const auto& [key, value] : values)
        digest.add(key).add(value);
    return digest.hex();
}

/// Requests are equal only if they have the very same mask.
void shareMasks(Experiment& experiment) {
    const auto share = [own = experiment.view.comparison.mask](std::shared_ptr<const Image>& mask) {
        if (mask && own && mask->pixels == own->pixels)
            mask = own;
    };
    for (Part& part : experiment.parts) {
        if (auto* comparison = std::get_if<ComparisonRequest>(&part.question))
            share(comparison->mask);
        if (auto* curve = std::get_if<AttackCurveRequest>(&part.question); curve != nullptr && curve->subject)
            share(curve->subject->mask);
    }
}

std::string textOfJson(const stored::Json& json) {
    return json.dump(1, ' ', false, stored::Json::error_handler_t::replace) + '\n';
}

stored::Json jsonOfQuestion(const Question& question) {
    return std::visit([](const auto& request) { return stored::Writer::jsonOf(request); }, question);
}

std::string shortText(const stored::Json& value) {
    if (value.is_number_float())
        return fmt::format("{:.6g}", value == barelyOn ? 0 : value.get<double>());
    if (!value.is_array())
        return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
    std::vector<std::string> items;
    std::ranges::transform(value, std::back_inserter(items), shortText);
    return join(items);
}

void addRows(const stored::Json& object, const std::string& prefix,
             std::vector<std::pair<std::string, std::string>>& rows) {
    for (const auto& [key, value] : object.items()) {
        if (key == "mask" && value.is_object())
            rows.emplace_back(prefix + key, "painted");
        else if (value.is_object())
            addRows(value, key == "settings" ? prefix : prefix + key + '.', rows);
        else if (const std::string text = shortText(value); !text.empty() && key != "quick_start")
            rows.emplace_back(prefix + key, text);
    }
}

} // namespace

std::string encodeExperiment(const Experiment& experiment, const Attachments& attachments) {
    stored::File file{experiment};
    for (Part& part : file.experiment.parts) {
        stored::StoredPart& each = file.parts.emplace_back();
        if (part.study != experiment.study)
            each.study = part.study;
        if (part.hashes != experiment.hashes)
            each.hashes = part.hashes;
        each.part = std::move(part);
    }
    for (const auto& [name, bytes] : attachments)
        file.attachments[name] = {bytes};
    stored::Json json = stored::Writer::jsonOf(file);
    for (stored::Json& part : json["parts"])
        if (!part["result"].is_null())
            part["settings_hash"] = hashOfSettings(part);
    return textOfJson(json);
}

std::pair<Experiment, Attachments> decodeExperiment(std::string_view text) {
    stored::File file;
    const stored::Json json = parseExperiment(text);
    stored::Reader::read(json, file, {});
    Experiment& experiment = file.experiment;
    for (stored::StoredPart& each : file.parts) {
        // Its settings were edited, so its result answers another question.
        if (each.part.pin.empty() && !each.settingsHash.empty() &&
            each.settingsHash != hashOfSettings(json["parts"][experiment.parts.size()]))
            each.part.answer = {};
        each.part.study = each.study.value_or(experiment.study);
        each.part.hashes = each.hashes.value_or(each.study ? Fingerprint() : experiment.hashes);
        experiment.parts.push_back(std::move(each.part));
    }
    shareMasks(experiment);
    Attachments attachments;
    for (auto& [name, attachment] : file.attachments)
        attachments[name] = std::move(attachment.bytes);
    return {std::move(experiment), std::move(attachments)};
}

std::string settingsJson(const Question& question) {
    return textOfJson(jsonOfQuestion(question));
}

std::vector<std::pair<std::string, std::string>> listSettings(const Question& question) {
    std::vector<std::pair<std::string, std::string>> rows;
    addRows(jsonOfQuestion(question), {}, rows);
    return rows;
}

} // namespace jostle
