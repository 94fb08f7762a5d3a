#include "data/dataset.h"

#include "data/idx.h"
#include "data/image_files.h"
#include "data/label_columns.h"
#include "data/labels_file.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

namespace jostle {
namespace fs = std::filesystem;
namespace {

bool isNote(const std::string& name) {
    static const std::set<std::string> kinds{".txt", ".md", ".json", ".yaml", ".yml", ".pdf", ".html"};
    const std::string lower = lowerCase(name);
    const bool isOnTop = name.find('/') == std::string::npos;
    return isOnTop &&
           (kinds.contains(fileExtension(name)) || lower.starts_with("readme") || lower.starts_with("licen"));
}

/// Labels each image with its top folder, where most have one.
Dataset fromFolder(const std::string& folder) {
    auto [names, others] = listFolder(folder);
    if (names.empty() && !others.empty())
        refuse("The folder {} holds no images that can be read, labels.csv or IDX files. It has: {}.", folder,
               joinSome(others));
    if (names.empty())
        refuse("The folder {} holds no images, labels.csv or IDX files.", folder);
    LabelColumn column{"folder", {}};

    size_t loose = 0;
    for (const std::string& name : names) {
        const size_t slash = name.find('/');
        column.cells.push_back(slash == std::string::npos ? "" : name.substr(0, slash));

        loose += slash == std::string::npos ? 1 : 0;
    }

    // A few stray files beside the class folders have no label; mostly loose files are a plain folder.
    const bool labelled = 2 * loose < names.size();
    Dataset dataset{imageFiles(folder, std::move(names))};
    // Notes beside the class folders are no samples. Inside a class folder, any file might be one.
    std::erase_if(others, isNote);
    const auto isTable = [](const std::string& name) {
        return fileExtension(name) == ".csv" && name.find('/') == std::string::npos;
    };
    if (const auto table = std::ranges::find_if(others, isTable); table != others.end())
        dataset.warnings.push_back(
            {"labels-unread",
             fmt::format("{} is not read. If it has the labels, name it with --labels.", *table)});
    noteLeftOut(dataset.warnings, others, "of a kind that Jostle doesn't read as an image");
    if (labelled) {
        dataset.columns.push_back(std::move(column));
        dataset.labelsAreFolders = true;
    }
    return dataset;
}

Dataset openPart(const std::string& folder, const std::map<std::string, std::string>& parts,
                 DataReading reading) {
    std::vector<std::string> names;
    names.reserve(parts.size());
    for (const auto& [name, path] : parts)
        names.push_back(name);
    const Assumption chosen = choosePart(names, std::exchange(reading.split, {}));
    const std::string& path = parts.at(chosen.value);
    Dataset dataset = openDataset({path}, reading);
    dataset.assumptions.push_back(chosen);
    if (chosen.isGuess())
        dataset.warnings.push_back(
            {"set-chosen",
             fmt::format("{} holds several parts of a set; {} is used. Choose another with --split.",
                         fileName(folder), fileName(path))});
    return dataset;
}

/// One table may label the images of train/ and of test/, which then say what part each is in.
LabelColumn topFoldersOf(const SampleSource& source) {
    LabelColumn column{"split", {}};
    for (size_t index = 0; index < source.size(); ++index)
        column.cells.push_back(split(source.name(index), '/').front());
    return column;
}

Dataset openFolder(const std::string& folder, const DataReading& reading) {
    std::vector<std::string> idxFiles;
    std::string labelsFile;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
        const std::string name = lowerCase(entry.path().filename().string());
        if (name == "labels.csv")
            labelsFile = entry.path().string();
        if (isIdxImagesName(name))
            idxFiles.push_back(entry.path().string());
    }
    if (error)
        refuse("Can't read the folder {}: {}.", folder, error.message());
    if (!reading.labelsFile.empty())
        labelsFile = reading.labelsFile;
    if (!labelsFile.empty() && idxFiles.empty()) {
        Dataset dataset = openLabelsFile(labelsFile, folder, reading);
        if (!reading.labelsFile.empty() && !partsOf(folder).empty())
            dataset.columns.push_back(topFoldersOf(*dataset.source));
        return dataset;
    }
    if (const auto parts = partsOf(folder); !parts.empty())
        return openPart(folder, parts, reading);
    return idxFiles.empty() ? fromFolder(folder) : openDataset(idxFiles, reading);
}

} // namespace

bool isTextTable(const std::string& path) {
    static const std::set<std::string> usual{".csv", ".tsv", ".txt"};
    const bool isPacked = fileExtension(path) == ".gz";
    const std::string extension = fileExtension(isPacked ? path.substr(0, path.size() - 3) : path);
    std::error_code ignored;
    if (fs::is_directory(path, ignored) || std::ranges::count(imageExtensions(), extension) > 0)
        return false;
    if (usual.contains(extension))
        return true;
    if (!fs::is_regular_file(path, ignored) || isIdxFile(path))
        return false;
    if (isPacked)
        return extension != ".tar";
    const std::string start = readFile(path, 0, 512);
    const bool isBinary = std::ranges::any_of(start, [](unsigned char byte) { return byte < '\t'; });
    // A PNM image starts as text does.
    const bool isPnm = start.size() > 2 && start[0] == 'P' && std::isdigit(start[1]) != 0 && start[2] <= ' ';
    return !isBinary && !isPnm && start.find_first_of(",;\t |") != std::string::npos;
}

Dataset openDataset(const std::vector<std::string>& paths, const DataReading& reading) {
    std::error_code error;
    for (const std::string& path : paths)
        if (!fs::exists(path, error))
            refuse("Can't read {}: there is no such file or folder.", path);
    const std::string& first = paths.front();
    if (std::ranges::all_of(paths, isIdxFile)) {
        Dataset dataset = openIdx(paths);
        if (!reading.labelsFile.empty())
            dataset.columns = readLabelsInOrder(reading, dataset.source->size());
        return dataset;
    }
    if (paths.size() == 1 && fs::is_directory(first, error))
        return openFolder(first, reading);
    if (!reading.labelsFile.empty())
        refuse(
            "--labels goes with a folder of images, a table of numbers or an array, and {} is none of those.",
            fileName(first));
    if (paths.size() == 1 && isTextTable(first))
        return openLabelsFile(first, fs::absolute(first).parent_path().string(), reading);
    if (std::ranges::any_of(paths, [&](const std::string& path) { return fs::is_directory(path, error); }))
        refuse("Open one folder at a time, or the folder that holds them all.");
    return {imageFiles({}, paths)};
}

} // namespace jostle
