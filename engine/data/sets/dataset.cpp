#include "data/sets/dataset.h"

#include "data/labels/label_columns.h"
#include "data/labels/labels_file.h"
#include "data/sets/archived_set.h"
#include "data/sets/cifar.h"
#include "data/sets/image_files.h"
#include "data/tables/idx.h"
#include "data/tables/workbook.h"
#include "data/unread_formats.h"
#include "io/files.h"
#include "io/text.h"
#include "io/unpacked_archive.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

namespace jostle {
namespace fs = std::filesystem;
namespace {

/// Labels each image with its top folder, where most have one.
Dataset fromFolder(const std::string& folder) {
    auto [names, others] = listFolder(folder);
    // The files of one set are of one kind, so any of them can say which.
    if (const auto other = std::ranges::find_if_not(others, isNote); names.empty() && other != others.end())
        refuseUnreadFile(fs::path(folder) / *other);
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

/// `parts` has the files or the folder of each part.
Dataset openPart(const std::string& folder, const std::map<std::string, std::vector<std::string>>& parts,
                 DataReading reading) {
    std::vector<std::string> names;
    names.reserve(parts.size());
    for (const auto& [name, paths] : parts)
        names.push_back(name);
    const Assumption chosen = choosePart(names, std::exchange(reading.split, {}));
    const std::vector<std::string>& paths = parts.at(chosen.value);
    Dataset dataset = openDataset(paths, reading);
    dataset.assumptions.push_back(chosen);
    if (chosen.isGuess())
        dataset.warnings.push_back(
            {"set-chosen",
             fmt::format("{} holds several parts of a set; {} is used. Choose another with --split.",
                         fileName(folder), fileName(paths.front()))});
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
    std::map<std::string, std::vector<std::string>> parts = cifarBatchesIn(folder);
    if (parts.size() == 1)
        return openDataset(parts.begin()->second, reading);
    if (!parts.empty())
        return openPart(folder, parts, reading);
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
    for (const auto& [part, path] : partsOf(folder))
        parts[part] = {path};
    if (!parts.empty())
        return openPart(folder, parts, reading);
    return idxFiles.empty() ? fromFolder(folder) : openDataset(idxFiles, reading);
}

} // namespace

bool isTableFile(const std::string& path) {
    static const std::set<std::string> usual{".csv", ".tsv", ".txt"};
    const bool isPacked = fileExtension(path) == ".gz";
    const std::string extension = fileExtension(isPacked ? path.substr(0, path.size() - 3) : path);
    std::error_code ignored;
    if (fs::is_directory(path, ignored) || std::ranges::count(imageExtensions(), extension) > 0)
        return false;
    if (usual.contains(extension) || isWorkbookName(path))
        return true;
    if (!fs::is_regular_file(path, ignored) || isIdxFile(path) || isCifarBatch(path))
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
    if (paths.size() == 1 && isArchiveName(first))
        return openArchivedSet(first, reading);
    if (std::ranges::any_of(paths, isArchiveName))
        refuse("Open one archive at a time.");
    refuseUnreadFile(first);
    if (const bool isCifar = std::ranges::all_of(paths, isCifarBatch);
        isCifar || std::ranges::all_of(paths, isIdxFile)) {
        Dataset dataset = isCifar ? openCifar(paths) : openIdx(paths);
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
    if (paths.size() == 1 && isTableFile(first))
        return openLabelsFile(first, fs::absolute(first).parent_path().string(), reading);
    if (std::ranges::any_of(paths, [&](const std::string& path) { return fs::is_directory(path, error); }))
        refuse("Open one folder at a time, or the folder that holds them all.");
    return {imageFiles({}, paths)};
}

} // namespace jostle
