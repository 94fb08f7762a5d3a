#include "data/image_files.h"

#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <filesystem>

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

std::vector<std::string> listImages(const std::string& folder) {
    // Links are followed, so the depth is bounded against loops.
    constexpr int deepest = 6;
    constexpr auto options =
        fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
    std::vector<std::string> names;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, options, error), end; !error && entry != end;
         entry.increment(error)) {
        const std::string name = entry->path().filename().string();
        std::error_code ignored;
        if (name.starts_with('.') || name == "__MACOSX" || entry.depth() >= deepest)
            entry.disable_recursion_pending();
        else if (!entry->is_directory(ignored) &&
                 std::ranges::count(imageExtensions(), fileExtension(name)) > 0)
            names.push_back(entry->path().lexically_relative(folder).generic_string());
    }
    if (error)
        refuse("Can't read the folder {}: {}.", folder, error.message());
    std::ranges::sort(names, naturalLess);
    return names;
}

std::shared_ptr<const SampleSource> imageFiles(const std::string& folder, std::vector<std::string> names) {
    return std::make_shared<ImageFiles>(folder, std::move(names));
}

} // namespace jostle
