#include "data/sets/image_files.h"

#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

namespace jostle {
namespace fs = std::filesystem;
namespace {

class ImageFiles final : public SampleSource {
public:
    ImageFiles(std::string folder, std::vector<std::string> names)
        : folder_(std::move(folder)), names_(std::move(names)) {}

    size_t size() const override { return names_.size(); }
    std::string name(size_t index) const override {
        return folder_.empty() ? fileName(names_[index]) : names_[index];
    }
    std::string path(size_t index) const override { return (fs::path(folder_) / names_[index]).string(); }
    Image read(size_t index) const override { return readImage(path(index)); }

private:
    std::string folder_;
    std::vector<std::string> names_;
};

} // namespace

bool isClutter(const std::string& name) {
    static const std::set<std::string> known{"__macosx", "thumbs.db", "desktop.ini"};
    return name.starts_with('.') || known.contains(lowerCase(name));
}

bool isNote(const std::string& name) {
    static const std::set<std::string> kinds{".txt", ".md", ".json", ".yaml", ".yml", ".pdf", ".html"};
    const std::string lower = lowerCase(name);
    const bool isOnTop = name.find('/') == std::string::npos;
    return isOnTop &&
           (kinds.contains(fileExtension(name)) || lower.starts_with("readme") || lower.starts_with("licen"));
}

FolderListing listFolder(const std::string& folder) {
    FolderListing listing;
    std::set<fs::path> visited;
    // Links wait at the back, so that a folder is found under its own name before any other.
    std::deque<fs::path> waiting{fs::path()};
    while (!waiting.empty()) {
        const fs::path current = waiting.front();
        waiting.pop_front();
        std::error_code error;
        if (!visited.insert(fs::canonical(folder / current, error)).second)
            continue;
        std::set<fs::directory_entry> entries;
        for (fs::directory_iterator entry(folder / current, error), end; !error && entry != end;
             entry.increment(error))
            entries.insert(*entry);
        if (error && current.empty())
            refuse("Can't read the folder {}: {}.", folder, error.message());
        if (error)
            listing.others.push_back(current.generic_string() + '/');

        for (const fs::directory_entry& entry : entries) {
            const fs::path path = current / entry.path().filename();
            std::error_code ignored;
            if (isClutter(path.filename().string()))
                continue;
            if (entry.is_directory(ignored) && entry.is_symlink(ignored))
                waiting.push_back(path);
            else if (entry.is_directory(ignored))
                waiting.push_front(path);
            else if (std::ranges::count(imageExtensions(), fileExtension(path.string())) > 0)
                listing.images.push_back(path.generic_string());
            else
                listing.others.push_back(path.generic_string());
        }
    }
    std::ranges::sort(listing.images, naturalLess);
    std::ranges::sort(listing.others, naturalLess);
    return listing;
}

void noteLeftOut(Warnings& warnings, const std::vector<std::string>& names, std::string_view why) {
    if (!names.empty())
        warnings.push_back(
            {"files-left-out",
             fmt::format("Left out {} {}: {}.", counted(names.size(), "file"), why, joinSome(names, 5))});
}

std::shared_ptr<const SampleSource> imageFiles(const std::string& folder, std::vector<std::string> names) {
    return std::make_shared<ImageFiles>(folder, std::move(names));
}

} // namespace jostle
