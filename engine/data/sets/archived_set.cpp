#include "data/sets/archived_set.h"

#include "data/sets/image_files.h"
#include "io/files.h"
#include "io/unpacked_archive.h"

#include <filesystem>

namespace jostle {
namespace {

/// Keeps the unpacked files for as long as their samples are in use.
class ArchivedSamples final : public SampleSource {
public:
    ArchivedSamples(std::shared_ptr<const UnpackedArchive> archive,
                    std::shared_ptr<const SampleSource> source)
        : archive_(std::move(archive)), source_(std::move(source)) {}

    size_t size() const override { return source_->size(); }
    std::string name(size_t index) const override { return source_->name(index); }
    std::string path(size_t index) const override { return source_->path(index); }
    Image read(size_t index) const override { return source_->read(index); }

private:
    std::shared_ptr<const UnpackedArchive> archive_;
    std::shared_ptr<const SampleSource> source_;
};

std::string innermostFolder(const std::string& folder) {
    std::vector<std::filesystem::directory_entry> entries;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        if (const std::string name = entry.path().filename();
            !isClutter(name) && (entry.is_directory() || !isNote(name)))
            entries.push_back(entry);
    return entries.size() == 1 && entries.front().is_directory() ? innermostFolder(entries.front().path())
                                                                 : folder;
}

} // namespace

std::string unpackedFolderOf(const std::string& archive) {
    return innermostFolder(UnpackedArchive::of(archive)->folder());
}

Dataset openArchivedSet(const std::string& path, const DataReading& reading) {
    const std::shared_ptr<const UnpackedArchive> archive = UnpackedArchive::of(path);
    Dataset dataset;
    try {
        dataset = openDataset({innermostFolder(archive->folder())}, reading);
    } catch (const InputError& error) {
        throw InputError(archive->withOwnNames(error.what()));
    }
    // A table of labels can name any file.
    for (size_t index = 0; index < dataset.source->size(); ++index) {
        const std::string file = std::filesystem::path(dataset.source->path(index)).lexically_normal();
        if (!file.empty() &&
            !file.starts_with((std::filesystem::path(archive->folder()) / "").lexically_normal().string()))
            refuse("The labels in {} name \"{}\", which is outside the archive.", fileName(path),
                   dataset.source->name(index));
    }
    noteLeftOut(dataset.warnings, archive->leftOut(), "that the archive holds as a link or a device");
    dataset.source = std::make_shared<ArchivedSamples>(archive, dataset.source);
    return dataset;
}

} // namespace jostle
