#include "data/labels/labels_beside.h"

#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace jostle {
namespace {

const std::set<std::string> labelWords{"y", "label", "labels", "target", "targets"};
const std::set<std::string> featureWords{"x", "feature", "features", "data", "images", "inputs", "signals"};

/// Returns "x" and "test" for "X_test.npy".
std::multiset<std::string> wordsOfName(const std::string& path) {
    std::string stem = lowerCase(split(fileName(path), '.').front());
    std::ranges::replace_if(stem, [](char letter) { return letter == '-' || letter == ' '; }, '_');
    const std::vector<std::string> words = split(stem, '_');
    return {words.begin(), words.end()};
}

bool isNamedAsLabelsFile(const std::string& path) {
    static const std::set<std::string> kinds{".npy", ".csv", ".tsv", ".txt", ".xlsx"};
    return kinds.contains(fileExtension(path)) &&
           std::ranges::any_of(wordsOfName(path),
                               [](const std::string& word) { return labelWords.contains(word); });
}

std::multiset<std::string> otherWordsOfName(const std::string& path) {
    std::multiset<std::string> words = wordsOfName(path);
    std::erase_if(words, [](const std::string& word) {
        return labelWords.contains(word) || featureWords.contains(word);
    });
    return words;
}

} // namespace

void takeLabelsFile(std::vector<std::string>& paths, DataReading& reading) {
    if (paths.size() != 2 || !reading.labelsFile.empty() ||
        std::ranges::count_if(paths, isNamedAsLabelsFile) != 1)
        return;
    const auto labels = std::ranges::find_if(paths, isNamedAsLabelsFile);
    reading.labelsFile = *labels;
    paths.erase(labels);
}

Warnings noteLabelsBeside(const std::string& path) {
    std::set<std::string> names;
    std::error_code ignored;
    for (const auto& entry :
         std::filesystem::directory_iterator(std::filesystem::absolute(path).parent_path(), ignored))
        if (const std::string name = entry.path().filename();
            name != fileName(path) && isNamedAsLabelsFile(name) &&
            otherWordsOfName(name) == otherWordsOfName(path))
            names.insert(name);
    if (names.empty())
        return {};
    return {{"labels-unread",
             fmt::format("{} is not read. If it has the labels, name it with --labels.", *names.begin())}};
}

} // namespace jostle
