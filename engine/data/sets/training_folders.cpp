#include "data/sets/dataset.h"
#include "data/tables/idx.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <filesystem>

// The ways in which folders hold several sets.
namespace jostle {
namespace {

/// Several sources, one after the other.
class JoinedSources final : public SampleSource {
public:
    void append(const std::string& prefix, std::shared_ptr<const SampleSource> source) {
        const size_t first = size();
        parts_.push_back({prefix, std::move(source), first});
    }

    size_t size() const override {
        return parts_.empty() ? 0 : parts_.back().first + parts_.back().source->size();
    }

    std::string name(size_t index) const override {
        const Part& part = partOf(index);
        return part.prefix + '/' + part.source->name(index - part.first);
    }

    std::string path(size_t index) const override {
        return partOf(index).source->path(index - partOf(index).first);
    }
    Image read(size_t index) const override {
        return partOf(index).source->read(index - partOf(index).first);
    }

private:
    struct Part {
        std::string prefix;
        std::shared_ptr<const SampleSource> source;
        size_t first;
    };

    const Part& partOf(size_t index) const {
        return *(std::ranges::upper_bound(parts_, index, {}, &Part::first) - 1);
    }

    std::vector<Part> parts_;
};

/// The names of the folders in `folder`, or else of the files there, in natural order and without hidden
/// ones.
std::vector<std::string> entriesOf(const std::string& folder, bool folders) {
    std::vector<std::string> names;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
        if (const std::string name = entry.path().filename().string();
            entry.is_directory(ignored) == folders && !name.starts_with('.') && name != "__MACOSX")
            names.push_back(name);
    std::ranges::sort(names, naturalLess);
    return names;
}

} // namespace

Dataset openClientFolders(const std::string& folder, const DataReading& reading) {
    const std::vector<std::string> clients = entriesOf(folder, true);
    if (clients.empty())
        refuse("{} holds no folders. The partition \"folders\" needs one for each client.", folder);
    const auto sources = std::make_shared<JoinedSources>();
    Dataset all{sources};
    LabelColumn owners{"client", {}};
    for (const std::string& client : clients) {
        const std::string path = (std::filesystem::path(folder) / client).string();
        if (splitOf(path))
            refuse("The client \"{}\" has its own training and test folders. Put those on top instead: "
                   "train/{} and test/{}.",
                   client, client, client);
        const Dataset own = openDataset({path}, reading);
        if (own.columns.empty())
            refuse(
                "The client \"{}\" has no labels. Each client's folder needs class folders or a labels.csv.",
                client);
        for (const LabelColumn& column : own.columns) {
            if (lowerCase(column.name) == owners.name)
                continue;
            auto joined = std::ranges::find(all.columns, lowerCase(column.name),
                                            [](const LabelColumn& each) { return lowerCase(each.name); });
            if (joined == all.columns.end())
                joined = all.columns.insert(joined, {column.name, {}});
            joined->cells.resize(sources->size());
            joined->cells.insert(joined->cells.end(), column.cells.begin(), column.cells.end());
        }
        sources->append(client, own.source);
        owners.cells.resize(sources->size(), client);
        all.labelsAreFolders = all.labelsAreFolders || own.labelsAreFolders;
        if (own.table != SetTable::None)
            all.table = own.table;
        append(all.warnings, own.warnings);
    }
    for (LabelColumn& column : all.columns)
        column.cells.resize(sources->size());
    all.columns.push_back(std::move(owners));
    return all;
}

bool holdsClientFolders(const std::string& folder, const std::string& clients) {
    const std::vector<std::string> known = entriesOf(clients, true);
    const std::vector<std::string> own = entriesOf(folder, true);
    // Class folders could be numbered like the clients, but hold their images directly.
    return !own.empty() && std::ranges::all_of(own, [&](const std::string& name) {
        const std::filesystem::path path = std::filesystem::path(folder) / name;
        return std::ranges::count(known, name) > 0 &&
               (!entriesOf(path, true).empty() || std::filesystem::exists(path / "labels.csv"));
    });
}

std::map<std::string, std::string> partsOf(const std::string& folder) {
    static const std::vector<std::pair<std::string, std::string>> partByWord{
        {"train", "train"}, {"training", "train"}, {"test", "test"},        {"testing", "test"},
        {"t10k", "test"},   {"val", "validation"}, {"valid", "validation"}, {"validation", "validation"}};
    for (const bool folders : {true, false}) {
        const std::vector<std::string> names = entriesOf(folder, folders);
        std::map<std::string, std::string> parts;
        for (const auto& [word, part] : partByWord) {
            for (const std::string& name : names) {
                const std::string lower = lowerCase(name);
                const bool isIdxPart = isIdxImagesName(lower) && matchesGlob('*' + word + '*', lower);
                if (folders ? lower == word : isIdxPart)
                    parts.emplace(part, (std::filesystem::path(folder) / name).string());
            }
        }
        if (parts.size() > 1)
            return parts;
    }
    return {};
}

Assumption choosePart(const std::vector<std::string>& parts, const std::string& stated) {
    if (!stated.empty() && std::ranges::count(parts, stated) == 0)
        refuse("The set has no part \"{}\". It has: {}.", stated, join(parts));
    const std::vector<std::string> preferred{"test", "validation", "train"};
    return settled({.name = "split",
                    .value = *std::ranges::find_first_of(preferred, parts),
                    .evidence = "A model is usually judged on data that it was not trained on.",
                    .alternatives = parts},
                   stated);
}

std::optional<DataSplit> splitOf(const std::string& folder) {
    const std::map<std::string, std::string> parts = partsOf(folder);
    if (!parts.contains("train"))
        return std::nullopt;
    return DataSplit{parts.at("train"), parts.at(parts.contains("test") ? "test" : "validation")};
}

} // namespace jostle
