#include "core/environment.h"
#include "data/images/heif.h"
#include "data/images/image_headers.h"
#include "data/tables/feature_set.h"
#include "data/tables/npy.h"
#include "experiments/training/checkpoint_format.h"
#include "io/digest.h"
#include "io/files.h"
#include "io/text.h"
#include "ops/op.h"
#include "project/project_format.h"
#include "project/validation.h"
#include "work/journal.h"

#include <zip.h>

#include <filesystem>
#include <fstream>

// One program for all readers. JOSTLE_FUZZ_READER names the reader, and JOSTLE_FUZZ_FILE the file that each
// input is written to, which lies among the other files that the reader needs. tests/fuzz/run sets both.
namespace {

using namespace jostle;

void openModel(const std::string& path) {
    const bool isPartOfFolder = fileName(path) == "config.json";
    const Network network(readModel(isPartOfFolder ? path.substr(0, path.rfind('/')) : path, {{32, 32}}));
    size_t values = 0;
    for (const auto& [name, operand] : inferShapes(network.graph(), 1))
        values += static_cast<size_t>(elementCount(operand.shape));
    // Compiling costs a hundred readings, so only some models get that far.
    if (values < 100000 && network.multiplyAdds() < 1e6 && Digest().add(readFile(path)).value() % 8 == 0)
        Session({{std::shared_ptr<void>(), &network}, {}, network.heads()}, {})
            .predict(std::vector<float>(network.input().count(), 0.5F));
}

/// A zip file's checksums would let no change past, so the input is put into the .pt2 beside it as its graph.
void openProgram(const std::string& path) {
    const std::string archive = std::filesystem::path(path).replace_filename("program.pt2");
    zip_t* zip = zip_open(archive.c_str(), 0, nullptr);
    zip_file_add(zip, "model/models/model.json", zip_source_file(zip, path.c_str(), 0, 0), ZIP_FL_OVERWRITE);
    zip_close(zip);
    openModel(archive);
}

void openImage(const std::string& path) {
    // An image within the limits may rightly take more memory and time than the fuzzer allows.
    const ClaimedSize size = claimedSize(readFile(path));
    // A HEIC or AVIF file is parsed wholly by its library.
    if (size.width * size.height + size.tilePixels < 4e6 && !isHeif(readFile(path)))
        readImage(path);
}

void openSet(const std::string& path) {
    const Dataset dataset = openDataset({path});
    dataset.source->read(dataset.source->size() - 1);
    for (const LabelColumn& column : dataset.columns)
        mapClassLabels(column, ClassNames({"cat", "dog", "n01440764 tench"}), false, {});
}

void openLabels(const std::string& path) {
    try {
        const ClassNames names(readClassList(path));
        names.find("cat");
        parseNumber(readTextFile(path));
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch): the same text may still be a table.
    }
    openSet(path);
}

void openFeatureSet(const std::string& path) {
    const InputSpec input{{4}, 1, 4, 1};
    if (isFeatureFile(path, input))
        readFeatureSet(path, {input, ClassNames::numbered(3), {}, {"y"}, "client"});
}

void openArrays(const std::string& path) {
    const std::string archive = path + ".npz";
    std::filesystem::copy_file(path, archive, std::filesystem::copy_options::overwrite_existing);
    openFeatureSet(readFile(path, 0, 2) == "PK" ? archive : path);
}

/// A changed zip file fails its checksum, so the sheet is changed instead, and packed with the other parts.
void openSheet(const std::string& path) {
    const std::filesystem::path parts = path.substr(0, path.rfind("/xl/"));
    const std::string workbook = parts.string() + ".xlsx";
    zip_t* zip = zip_open(workbook.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(parts / "xl"))
        if (entry.is_regular_file())
            zip_file_add(zip, entry.path().lexically_relative(parts).c_str(),
                         zip_source_file(zip, entry.path().c_str(), 0, 0), 0);
    zip_close(zip);
    openFeatureSet(workbook);
}

void openProject(const std::string& path) {
    static const Study study = openStudy({.model = "sample:fashion-two-heads", .limit = 8, .threads = 1});
    const Project project = decodeProject(readTextFile(path)).first;
    fitted(study, project.view);
    for (const Experiment& experiment : project.experiments) {
        experiment.differenceFrom(experiment);
        if (experiment.pin.empty())
            experiment.validate(study);
        else
            experiment.validatePin();
    }
}

/// Checkpoints and journals. A checkpoint gets the right digest, or no change would get past it.
void openState(const std::string& path) {
    const std::string bytes = readFile(path);
    if (!bytes.starts_with("Jostle checkpoint")) {
        const Journal journal(path);
        return;
    }
    const std::string body = bytes.substr(std::min<size_t>(bytes.size(), 37));
    decodeCheckpoint(fmt::format("Jostle checkpoint 1\n{}\n{}", Digest().add(body).hex(), body));
}

std::string variable(const char* name) {
    std::string value = environmentVariable(name);
    if (value.empty())
        throw std::runtime_error(fmt::format("{} is not set. Use ./dev fuzz.", name));
    return value;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const std::map<std::string, std::function<void(const std::string&)>> readers = {
        {"model", openModel},        {"image", openImage},      {"set", openSet},
        {"labels", openLabels},      {"table", openFeatureSet}, {"arrays", openArrays},
        {"experiment", openProject}, {"state", openState},      {"program", openProgram},
        {"sheet", openSheet}};
    static const auto& read = readers.at(variable("JOSTLE_FUZZ_READER"));
    static const std::string path = variable("JOSTLE_FUZZ_FILE");
    std::ofstream(path, std::ios::binary)
        .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
    try {
        read(path);
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch): a refusal is a right answer.
    }
    return 0;
}
