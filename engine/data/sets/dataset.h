#pragma once

#include "core/assumption.h"
#include "core/error.h"
#include "data/data_reading.h"
#include "data/images/fit.h"

#include <map>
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
    /// Each cell lists any number of class numbers, each followed by a bar, as in "0|3|". A lone bar is no
    /// class.
    bool holdsSets = false;
};

/// The table that a set was read from, whose columns can be named.
enum class SetTable { None, OfFiles, OfNumbers };

struct Dataset {
    std::shared_ptr<const SampleSource> source;
    std::vector<LabelColumn> columns;
    bool labelsAreFolders = false;
    Warnings warnings;
    Assumptions assumptions;
    /// Jostle exported the set after an attack. Its labels are the model's own class numbers.
    bool isExported = false;
    SetTable table = SetTable::None;
};

/// Opens a list of image files, or one of these: class folders, a folder with labels.csv (or that file), a
/// plain folder of images, IDX files, CIFAR's batches, the folder of either, or an archive of any such
/// folder.
Dataset openDataset(const std::vector<std::string>& paths, const DataReading& reading = {});

/// Opens a folder that has one labelled set for each client, as one set with the column "client".
Dataset openClientFolders(const std::string& folder, const DataReading& reading = {});

/// Whether `folder` has only folders, each named like a client's folder in the folder `clients`.
bool holdsClientFolders(const std::string& folder, const std::string& clients);

struct DataSplit {
    std::string training;
    std::string test;
};

/// The paths of a folder's parts by the names "train", "validation" and "test". They are folders or IDX
/// files.
std::map<std::string, std::string> partsOf(const std::string& folder);

/// Takes the part that the user has `stated`, or else the one best suited to testing.
Assumption choosePart(const std::vector<std::string>& parts, const std::string& stated);

/// Whether a file is a workbook, or text that may hold a table, packed with gzip or not.
bool isTableFile(const std::string& path);

/// The two parts of a folder that holds train/ and test/, or IDX files for both.
std::optional<DataSplit> splitOf(const std::string& folder);

} // namespace jostle
