#include "data/dataset.h"

#include "data/idx.h"
#include "data/image_files.h"
#include "data/labels_file.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <filesystem>

namespace jostle {
namespace fs = std::filesystem;
namespace {

/// Labels each image with its top folder, where most have one.
Dataset fromFolder(const std::string& folder) {
    std::vector<std::string> names = listImages(folder);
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
    if (labelled) {
        dataset.columns.push_back(std::move(column));
        dataset.labelsAreFolders = true;
    }
    return dataset;
}

Dataset openFolder(const std::string& folder) {
    std::vector<std::string> idxFiles;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
        const std::string name = lowerCase(entry.path().filename().string());
        if (name == "labels.csv")
            return openLabelsFile(entry.path().string());
        if (isIdxImagesName(name))
            idxFiles.push_back(entry.path().string());
    }
    if (error)
        refuse("Can't read the folder {}: {}.", folder, error.message());
    if (!idxFiles.empty())
        return openIdx(idxFiles);
    const std::optional<DataSplit> split = splitOf(folder);
    if (!split)
        return fromFolder(folder);
    Dataset test = openFolder(split->test);
    test.warnings.push_back(
        {"set-chosen",
         fmt::format(
             "The folder holds a training set and a test set; {} is used. Open the other by its name.",
             fileName(split->test))});
    return test;
}

} // namespace

Dataset openDataset(const std::vector<std::string>& paths) {
    std::error_code error;
    for (const std::string& path : paths)
        if (!fs::exists(path, error))
            refuse("Can't read {}: there is no such file or folder.", path);
    const std::string& first = paths.front();
    if (std::ranges::all_of(paths, isIdxFile))
        return openIdx(paths);
    if (paths.size() == 1 && fs::is_directory(first, error))
        return openFolder(first);
    if (paths.size() == 1 && (fileExtension(first) == ".csv" || fileExtension(first) == ".tsv"))
        return openLabelsFile(first);
    if (std::ranges::any_of(paths, [&](const std::string& path) { return fs::is_directory(path, error); }))
        refuse("Open one folder at a time, or the folder that holds them all.");
    return {imageFiles({}, paths)};
}

} // namespace jostle
