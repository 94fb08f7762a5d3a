#include "formats/image_processor.h"
#include "formats/json.h"
#include "formats/readers.h"
#include "formats/sidecars.h"
#include "io/text.h"

#include <filesystem>

// What config.json and preprocessor_config.json say about a model's images and classes.
namespace jostle::formats {
namespace {

void noteClasses(const Json& config, ModelFile& model) {
    if (textOf(config, "problem_type") == "multi_label_classification" ||
        (member(config, "id2label").size() == 1 && textOf(config, "problem_type") != "regression"))
        model.metadata["jostle.losses"] = R"({"logits": {"loss": "binary"}})";
    std::vector<std::string> names;
    for (const Json* listed :
         {&member(config, "label_names"), &member(member(config, "pretrained_cfg"), "label_names"),
          &member(config, "labels"), &member(config, "id2label")})
        if (names.empty())
            names = namesIn(*listed);
    for (std::string& name : names)
        if (const Json& described = member(member(config, "label_descriptions"), name); described.is_string())
            name = matchesGlob("n????????", name) ? fmt::format("{} {}", name, described.get<std::string>())
                                                  : described.get<std::string>();
    if (!names.empty() && names[0] != "LABEL_0")
        noteClassNames(names, model);
}

} // namespace

void warnOfUnreadKeys(const std::vector<std::string>& keys, std::string_view file, ModelFile& model) {
    if (!keys.empty())
        model.warnings.push_back(
            {"config-keys-unread",
             fmt::format("{} has keys that Jostle doesn't read: {}. The results are wrong if they change "
                         "what the model computes.",
                         file, joinSome(keys, 8))});
}

std::optional<ImageSize> noteHubConfig(const std::string& folder, ModelFile& model) {
    const auto read = [&](const char* name) {
        const std::filesystem::path path = std::filesystem::path(folder) / name;
        return std::filesystem::exists(path) ? readJson(path) : Json();
    };
    Json config;
    try {
        config = read("config.json");
    } catch (const InputError&) {
        // Many other programs have a config.json too, so this is no reason to refuse the model.
        warnOfUnusedFile("config.json", "it can't be read as JSON", model);
        return std::nullopt;
    }
    const bool isTimm = config.contains("pretrained_cfg") || config.contains("architecture");
    if (!isTimm && !config.contains("model_type")) {
        if (config.contains("id2label"))
            noteClasses(config, model);
        if (std::filesystem::exists(std::filesystem::path(folder) / "preprocessor_config.json"))
            warnOfUnusedFile("preprocessor_config.json", "no config.json states the model's type", model);
        return std::nullopt;
    }
    noteClasses(config, model);
    // With this, a config that was left over from another model can be told once the graph is read.
    const Json& count = member(config, "num_classes");
    if (const size_t classes =
            count.is_number_unsigned() ? count.get<size_t>() : member(config, "id2label").size();
        classes > 0)
        model.metadata["jostle.preprocess_for_classes"] = std::to_string(classes);
    if (isTimm)
        return noteTimmProcessing(config, model);
    return noteTransformersProcessing(read("preprocessor_config.json"), config, model);
}

} // namespace jostle::formats
