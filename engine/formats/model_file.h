#pragma once

#include "core/assumption.h"
#include "core/error.h"
#include "formats/stated_training.h"
#include "graph/graph.h"

#include <optional>
#include <set>

namespace jostle {

struct ImageSize {
    int64_t height = 0;
    int64_t width = 0;

    bool operator==(const ImageSize&) const = default;
};

/// What the user says about a model. Readers guess the rest.
struct ReadOptions {
    ImageSize size; ///< This is used if the file leaves the height and width free.
    bool sizeIsChosen = false;
    // These choose the nodes and the checkpoint's step of a TensorFlow graph.
    std::string input;
    std::vector<std::string> outputs;
    std::optional<int64_t> step;
    // These settle what a file of weights alone leaves open.
    std::string architecture;
    std::string weightsKey;
};

/// What a reader makes of a file. Nothing in it depends on the format.
struct ModelFile {
    Graph graph;
    WeightSet weights;
    std::vector<std::string> outputNames; ///< The file's names for `graph.outputs`.
    std::map<std::string, std::string> metadata;
    /// The weights that the file has under these names. The others are constants of some formula.
    std::set<std::string> tensorNames;
    /// A file of weights may have a tensor under one of these keys, in place of its name.
    std::map<std::string, std::string> tensorAliases;
    std::vector<std::string> ignored; ///< Stored variables that the scores don't depend on.

    bool freeSize = false;         ///< The file leaves the height or the width open.
    bool takesBytes = false;       ///< Its input is an 8-bit integer.
    bool takesSignedBytes = false; ///< That integer runs from −128 to 127.
    bool rescalesLevels = false;   ///< Its first layer scales 0..255 down.
    /// Where the file is silent, TensorFlow's conventions are assumed.
    bool fromTensorFlow = false;
    /// The input was given a batch axis, which the first node takes off again.
    bool batchAxisAdded = false;
    std::vector<std::string> dataFiles; ///< The other files that were read for it.
    Warnings warnings;
    Assumptions assumptions;
    StatedTraining training;

    // Only a TensorFlow graph fills in the rest.
    bool hasChoosableEnds = false;
    std::vector<int64_t> steps; ///< The steps that a checkpoint was saved at, ascending.
    int64_t step = 0;
};

/// A file's format is told from this many of its first bytes.
inline constexpr uint64_t probeBytes = 256;

struct ModelFormat {
    std::string name;
    std::vector<std::string> patterns; ///< The globs that file dialogs show, such as "*.onnx".

    /// Whether a file that starts with these bytes is in this format.
    bool (*probe)(const std::string& path, std::string_view start);
    ModelFile (*read)(const std::string& path, const ReadOptions& options);
};

const std::vector<ModelFormat>& modelFormats();

/// Says why no architecture can be built for the safetensors beside this config.json. The result is empty if
/// one can be built.
std::string whyNotBuildable(const std::string& configPath);

/// Whether the file's name or its first bytes suggest a model.
bool looksLikeModel(const std::string& path);

/// Takes a folder, or the stem that a checkpoint's files share, to one of its files.
std::string modelFileFor(const std::string& path);

/// Reads a file or a folder in any format. The graph takes one sample, on a leading axis of extent 1.
ModelFile readModel(const std::string& path, const ReadOptions& options);

} // namespace jostle
