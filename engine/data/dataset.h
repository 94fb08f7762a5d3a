#pragma once

#include "core/error.h"
#include "data/fit.h"

#include <optional>

namespace jostle {

/// Samples that are read when asked for, from any thread.
class SampleSource {
public:
    virtual ~SampleSource() = default;
    virtual size_t size() const = 0;

    /// The sample's name within the set, such as "cats/017.png".
    virtual std::string name(size_t index) const = 0;

    /// The file that holds this sample alone, if there is one.
    virtual std::string path(size_t) const { return {}; }

    virtual Image read(size_t index) const = 0;
};

/// Labels as the set spells them, one for each sample; an empty one is missing.
struct LabelColumn {
    std::string name;
    std::vector<std::string> cells;
};

struct Dataset {
    std::shared_ptr<const SampleSource> source;
    std::vector<LabelColumn> columns;
    bool labelsAreFolders = false;
    Warnings warnings;
};

/// Opens a list of image files, or one of these: class folders, a folder with labels.csv (or that file), a
/// plain folder of images, IDX files or their folder.
Dataset openDataset(const std::vector<std::string>& paths);

/// Opens a folder that has one labelled set for each client, as one set with the column "client".
Dataset openClientFolders(const std::string& folder);

/// Whether `folder` has only folders, each named like a client's folder in the folder `clients`.
bool holdsClientFolders(const std::string& folder, const std::string& clients);

struct DataSplit {
    std::string training;
    std::string test;
};

/// The two parts of a folder that holds train/ and test/, or IDX files for both.
std::optional<DataSplit> splitOf(const std::string& folder);

} // namespace jostle
