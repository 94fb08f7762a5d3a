#pragma once

#include "core/error.h"
#include "graph/graph.h"

#include <optional>

namespace jostle {

struct ImageSize {
    int64_t height = 0;
    int64_t width = 0;

    bool operator==(const ImageSize&) const = default;
};

/// What a reader makes of a file. Nothing in it depends on the format.
struct ModelFile {
    Graph graph;
    WeightSet weights;
    std::vector<std::string> outputNames; ///< The file's names for `graph.outputs`.
    std::map<std::string, std::string> metadata;

    bool freeSize = false;              ///< The file leaves the height or the width open.
    bool takesBytes = false;            ///< Its input is an 8-bit integer.
    bool fromTensorFlow = false;        ///< Which conventions to assume where the file is silent.
    bool batchAxisAdded = false;        ///< The first node takes it off again.
    std::vector<std::string> dataFiles; ///< The other files that its weights came from.
    Warnings warnings;
};

struct ModelFormat {
    std::string name;
    std::vector<std::string> patterns; ///< For file dialogs.

    /// Whether a file that starts with these bytes is in this format.
    bool (*probe)(std::string_view start);

    /// `size` fills in a free height and width.
    ModelFile (*read)(const std::string& path, ImageSize size);
};

const std::vector<ModelFormat>& modelFormats();

/// By its name or its first bytes.
bool looksLikeModel(const std::string& path);

/// Reads any format. The graph takes one sample, on a leading axis of extent 1.
ModelFile readModel(const std::string& path, ImageSize size);

} // namespace jostle
