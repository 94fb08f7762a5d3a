#pragma once

#include <optional>
#include <string>
#include <vector>

namespace jostle {

/// What the user says about how to read a set. Whatever is empty is worked out from the files.
struct DataReading {
    std::string split; ///< "train", "validation", "test" or "all".
    std::string array;
    std::string labelsFile;
    std::string fileColumn;
    std::vector<std::string> dropColumns;
    std::string header; ///< "yes" or "no".
    std::string comma;  ///< "decimal" or "thousands".
    std::string layout; ///< "chw" or "hwc".
    bool transpose = false;
    bool invert = false;
    std::string background; ///< "none", "white" or "black".
    std::optional<int> bits;

    bool operator==(const DataReading&) const = default;
};

} // namespace jostle
