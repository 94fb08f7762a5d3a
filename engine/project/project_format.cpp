#include "project/project_format.h"

#include "core/limits.h"
#include "experiments/common/result_json.h"
#include "io/digest.h"
#include "io/text.h"
#include "settings/stored_json.h"

namespace jostle {

/// A file that lies inside the project.
struct StoredAttachment {
    std::string bytes;
};

/// The file calls an experiment a part. Its study and its hashes are left out where they are the project's.
struct StoredPart {
    std::optional<StudyRequest> study;
    std::optional<Fingerprint> hashes;
    Experiment experiment;
    std::string settingsHash; ///< This is the hash of the settings that the result answers.
};

struct StoredProject {
    static constexpr int newestVersion = 5;
    static constexpr const char* format = "jostle-experiment";

    Project project;
    int version = 1;
    std::vector<StoredPart> parts;
    std::map<std::string, StoredAttachment> attachments;
};

template <class Io>
void storedKeys(Io& io, StoredAttachment& attachment) {
    io("bytes", Packed<std::string>{attachment.bytes});
}

template <class Io>
void storedKeys(Io& io, Fingerprint& hashes) {
    io("model", hashes.model);
    io("classes", hashes.classes);
    io("data", hashes.data);
    io("test_data", hashes.test);
    io("reading", hashes.reading);
}

template <class Io>
void storedKeys(Io& io, Scale& scale) {
    io("grid", scale.grid);
    io("start", scale.start);
    if constexpr (Io::reads) {
        const bool hasValues = scale.grid.size() > 2 && scale.grid.size() < 1000 && scale.grid[0] == 0;
        const bool isFinite = std::isfinite(scale.start) && std::ranges::all_of(scale.grid, [](double value) {
                                  return std::abs(value) < 1e30;
                              });
        io.require(hasValues && isFinite, "0 and two or more further values");
    }
}

template <class Io>
void storedKeys(Io& io, Ranges& ranges) {
    for (const Norm* norm : allNorms()) {
        std::optional<Scale> scale;
        if (ranges.eps.byNorm.contains(norm))
            scale = ranges.eps.of(norm);
        if (Io::reads || scale)
            io(norm->name(), scale);
        if (Io::reads && scale)
            ranges.eps.byNorm[norm] = *scale;
    }
    io("gaussian", ranges.gaussian);
    io("suggested_noise", ranges.suggestedNoise);
    io("noise", ranges.noise);
    if constexpr (Io::reads)
        io.require(io.has("gaussian") && io.has("noise") == io.has("suggested_noise"),
                   "complete, or left out");
}

template <class Io>
void storedKeys(Io& io, TrainingChoices& choices) {
    io("data", choices.data);
    io("test_data", choices.testData);
    io("label_columns", choices.labelColumns);
    io.include(fieldsOf(choices.request));
}

template <class Io>
void storedKeys(Io& io, Assumption& assumption) {
    io("name", assumption.name);
    io("value", assumption.value);
    io("source", Named<Assumption::Source>{assumption.source, {"user", "file", "evidence", "convention"}});
    io("evidence", assumption.evidence);
    io("alternatives", assumption.alternatives);
    io("flag", assumption.flag);
}

template <class Io>
void storedKeys(Io& io, StoredPart& part) {
    std::vector<std::string_view> names;
    forEachKind([&]<class Kind>(Kind) { names.push_back(Kind::name); });
    AnyRun& run = part.experiment.run;
    size_t kind = run.index();
    io("kind", Named<size_t>{kind, names});
    if constexpr (Io::reads)
        forEachKind([&]<class Kind>(Kind) {
            if (Kind::name == names[kind])
                run = Run<Kind>();
        });

    io("pin", part.experiment.pin);
    if (Io::reads || part.experiment.listing) {
        io("listing", part.experiment.listing);
        io("assumptions", part.experiment.assumptions);
    }
    io("study", part.study);
    io("hashes", part.hashes);
    std::visit(
        [&](auto& own) {
            io("settings", own.request);
            io("result", own.result);
        },
        run);
    io("settings_hash", part.settingsHash);
}

template <class Io>
void storedKeys(Io& io, StoredProject& file) {
    std::string format = StoredProject::format;

    io("format", format);
    io("version", file.version);
    io("study", file.project.study);
    io("hashes", file.project.hashes);
    io("view", file.project.view);
    io("ranges", file.project.ranges);
    io("training", file.project.training);
    io("screen", file.project.screen);
    io("parts", file.parts);
    io("attachments", file.attachments);
}

namespace {

Json parseProject(std::string_view text) {
    const auto limitDepth = [](int depth, Json::parse_event_t, const Json&) {
        if (depth > limits::jsonNesting)
            refuse("It is nested more than {} deep.", limits::jsonNesting);
        return true;
    };
    if (trim(text).empty())
        refuse("The file is empty.");
    Json json;
    try {
        json = Json::parse(text, limitDepth);
    } catch (const Json::exception& error) {
        const std::string_view cause = error.what();
        const size_t line = cause.find("at line");
        refuse("It is not valid JSON{}: it may be damaged, or cut short.",
               line == std::string_view::npos
                   ? ""
                   : ' ' + std::string(cause.substr(line, cause.find(':', line) - line)));
    }
    if (!json.is_object() || json["format"] != StoredProject::format ||
        !json["version"].is_number_unsigned() || json["version"] == 0)
        refuse("It is not a Jostle experiment.");
    if (json["version"] > StoredProject::newestVersion)
        refuse("It is from a newer version of Jostle: its format is {}, and this one reads up to {}.",
               json["version"].get<uint64_t>(), StoredProject::newestVersion);
    return json;
}

/// The hash is the same however a tool orders the keys and spells the numbers.
std::string hashOfSettings(const Json& part) {
    const Json flat = part.value("settings", Json()).flatten();
    std::map<std::string, std::string> values;
    for (const auto& [key, value] : flat.items())
        values[key] = value.is_number() ? fmt::format("{}", value.get<double>())
                                        : value.dump(-1, ' ', false, Json::error_handler_t::replace);
    Digest digest;
    for (const auto& [key, value] : values)
        digest.add(key).add(value);
    return digest.hex();
}

/// A file states the oldest version that has all of its keys, so that older releases open what they can.
int versionNeededBy(Project& project) {
    std::vector<Fields> lists{fieldsOf(project.study), fieldsOf(project.view),
                              fieldsOf(project.training.request)};
    for (Experiment& experiment : project.experiments)
        lists.insert(lists.end(), {fieldsOf(experiment.study), experiment.fields()});
    const auto isListed = [](const Experiment& each) { return each.listing.has_value(); };
    int version = std::ranges::any_of(project.experiments, isListed) ? 3 : 1;
    for (const Fields& fields : lists)
        for (const Field& field : fields)
            if (field.sinceVersion > version && isStored(field))
                version = field.sinceVersion;
    return version;
}

/// Only kept runs are paired, so the others do without what that takes.
void forgetScoresOf(Experiment& experiment) {
    std::visit(
        [](auto& run) {
            if constexpr (requires { run.result->forgetScores(); })
                if (run.result)
                    run.result->forgetScores();
        },
        experiment.run);
}

/// Requests are equal only if they have the very same mask, so those with the view's pixels get the view's.
void shareMasks(Project& project) {
    const auto share = [own = project.view.comparison.mask](std::shared_ptr<const Image>& mask) {
        if (mask && own && mask->pixels == own->pixels)
            mask = own;
    };
    for (Experiment& experiment : project.experiments) {
        if (auto* attack = experiment.as<AttackKind>())
            share(attack->request.mask);
        if (auto* curve = experiment.as<CurveKind>(); curve != nullptr && curve->request.subject)
            share(curve->request.subject->mask);
        if (auto* proofs = experiment.as<CertifyKind>(); proofs != nullptr && proofs->request.subject)
            share(proofs->request.subject->mask);
    }
}

std::string shortText(const Json& value) {
    if (value.is_null())
        return {};
    if (value.is_string())
        return value.get<std::string>();
    if (value.is_number_float())
        return fmt::format("{:.6g}", plainLevel(value.get<double>()));
    if (!value.is_array())
        return value.dump();
    std::vector<std::string> items;
    std::ranges::transform(value, std::back_inserter(items), shortText);
    return join(items);
}

void addRows(const Json& object, const std::string& prefix,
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

std::string encodeProject(const Project& project, const Attachments& attachments) {
    StoredProject file{project};
    file.version = versionNeededBy(file.project);
    // The scales of L1 and L0 came with version 4, so a file has one only if its view needs it.
    if (file.project.ranges)
        std::erase_if(file.project.ranges->eps.byNorm, [&](const auto& entry) {
            return entry.first->isSparse() && entry.first != project.view.comparison.attack.norm;
        });
    for (Experiment& experiment : file.project.experiments) {
        StoredPart& part = file.parts.emplace_back();
        if (experiment.study != project.study)
            part.study = experiment.study;
        if (experiment.hashes != project.hashes)
            part.hashes = experiment.hashes;
        if (!experiment.listing)
            forgetScoresOf(experiment);
        part.experiment = std::move(experiment);
    }
    for (const auto& [name, bytes] : attachments)
        file.attachments[name] = {bytes};

    Json json = JsonWriter::jsonOf(file);
    for (Json& part : json["parts"])
        if (!part["result"].is_null())
            part["settings_hash"] = hashOfSettings(part);
    return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::pair<Project, Attachments> decodeProject(std::string_view text) {
    StoredProject file;
    const Json json = parseProject(text);
    JsonReader::read(json, file, {});

    Project& project = file.project;
    for (size_t index = 0; index < file.parts.size(); ++index) {
        StoredPart& part = file.parts[index];
        Experiment& experiment = part.experiment;
        // If its settings were edited, its result answers another request.
        const bool wasEdited =
            !part.settingsHash.empty() && part.settingsHash != hashOfSettings(json["parts"][index]);
        if (wasEdited && experiment.pin.empty())
            experiment = experiment.withoutResult();
        experiment.study = part.study.value_or(project.study);
        experiment.hashes = part.hashes.value_or(part.study ? Fingerprint() : project.hashes);
        project.experiments.push_back(std::move(experiment));
    }
    shareMasks(project);

    Attachments attachments;
    for (auto& [name, attachment] : file.attachments)
        attachments[name] = std::move(attachment.bytes);
    return {std::move(project), std::move(attachments)};
}

Json settingsJson(const Experiment& experiment) {
    return std::visit([](const auto& run) { return JsonWriter::jsonOf(run.request); }, experiment.run);
}

std::vector<std::pair<std::string, std::string>> listSettings(const Experiment& experiment) {
    std::vector<std::pair<std::string, std::string>> rows;
    addRows(settingsJson(experiment), {}, rows);
    return rows;
}

Identity identityOf(const Experiment& experiment) {
    // The hashes stand for the files, so it doesn't matter where they lie.
    Project placeless{.experiments = {{experiment.study, experiment.withoutResult().run}}};
    placeless.forEachPath([](std::string& path) { path = "a file"; });
    placeless.experiments[0].study.dropUnfitLabels = false;

    const Fingerprint& hashes = experiment.hashes;
    Digest settings;
    settings.add(encodeProject(placeless));
    for (const auto& [name, value] : hashes.reading)
        settings.add(value);
    return {{"model", hashes.model},
            {"data", hashes.data + hashes.test},
            {"class list", hashes.classes},
            {"settings", settings.hex()}};
}

} // namespace jostle
