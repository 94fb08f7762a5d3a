#include "study/set_record.h"

#include "io/files.h"
#include "settings/stored_json.h"

#include <filesystem>

namespace jostle {

template <class Io>
void storedKeys(Io& io, SetRecord& record) {
    io("version", record.version);
    if constexpr (Io::reads)
        io.require(record.version == 1, "of version 1");
    io("model_hash", record.modelHash);
    io("preprocess", record.preprocessing.name);
    io("mean", record.preprocessing.mean);
    io("std", record.preprocessing.deviation);
    io("blue_first", record.preprocessing.blueFirst);
    io("bounded", record.preprocessing.bounded);
    io("guessed", record.preprocessingWasGuessed);
}

namespace {

constexpr const char* setRecordName = "jostle-set.json";

void checkRecorded(const Preprocessing& preprocessing, int64_t channels) {
    const size_t count = presetNamed("unit", channels).mean.size();
    const auto isFinite = [](float value) { return std::isfinite(value); };
    for (const std::vector<float>& values : {preprocessing.mean, preprocessing.deviation})
        if (values.size() != count || !std::ranges::all_of(values, isFinite))
            refuse("Its mean and its std need {} numbers each.", count);
    if (std::ranges::min(preprocessing.deviation) <= 0)
        refuse("Its std must be above 0.");
}

} // namespace

void writeSetRecord(const Study& study, const std::string& folder) {
    const SetRecord record{.modelHash = study.modelHash,
                           .preprocessing = study.classifier.preprocessing,
                           .preprocessingWasGuessed = study.preprocessingIsGuessed()};
    writeFile(folder + "/" + setRecordName, JsonWriter::jsonOf(record).dump(1) + "\n");
}

std::optional<SetRecord> readSetRecord(const Study& study) {
    if (study.request.data.size() != 1)
        return std::nullopt;
    std::filesystem::path folder = study.request.data.front();
    if (folder.filename() == "labels.csv")
        folder.remove_filename();
    const std::string path = (folder / setRecordName).string();
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
        return std::nullopt;
    const std::string text = readTextFile(path);
    SetRecord record;
    try {
        JsonReader::read(Json::parse(text, nullptr, false), record, "record");
        if (record.modelHash != study.modelHash)
            return std::nullopt;
        checkRecorded(record.preprocessing, study.classifier.input().channels);
    } catch (const InputError& error) {
        refuse("Can't use {}. {} Delete that file, or state the preprocessing.", path, error.what());
    }
    return record;
}

} // namespace jostle
