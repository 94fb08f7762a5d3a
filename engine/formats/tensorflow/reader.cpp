#include "formats/readers.h"
#include "formats/tensorflow/saved_model.h"
#include "formats/tensorflow/variables.h"
#include "io/files.h"
#include "io/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

// Frozen graphs and the checkpoints of TensorFlow 1, and telling them from a SavedModel.
namespace jostle::tensorflow {
namespace {

/// A stem such as "model.ckpt-300", taken apart.
struct Saved {
    explicit Saved(const std::string& whole) : stem(whole), family(whole) {
        const size_t dash = whole.find_last_not_of("0123456789");
        if (dash != std::string::npos && whole[dash] == '-' && dash + 1 < whole.size() &&
            whole.size() - dash < 17) {
            family = whole.substr(0, dash);
            step = std::stoll(whole.substr(dash + 1));
        }
    }

    std::string stem;
    std::string family;
    std::optional<int64_t> step;
};

/// The stems of the folder's files with this extension, in the order of their steps.
std::vector<Saved> savedWith(const std::filesystem::path& folder, const std::string& extension) {
    std::vector<Saved> found;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
        if (entry.path().extension() == extension && !entry.path().filename().string().starts_with("._"))
            found.emplace_back(entry.path().stem().string());
    std::ranges::sort(found, {}, [](const Saved& saved) { return std::pair(saved.step, saved.stem); });
    return found;
}

bool isStateFile(std::string_view start) {
    return start.starts_with("model_checkpoint_path");
}

bool isDataFile(const std::string& path) {
    return matchesGlob("*.data-*-of-*", fileName(path));
}

/// A MetaGraphDef begins with its list of ops, and a GraphDef with a node's name. Returns that inner field's
/// tag.
char innerTag(std::string_view start) {
    size_t at = 1;
    while (at < start.size() && (start[at] & 0x80) != 0)
        ++at;
    return start.starts_with('\x0a') && at + 1 < start.size() ? start[at + 1] : '\0';
}

/// The stem that `path` belongs to. The state file's own paths are often those of another machine.
std::string stemOf(const std::string& path) {
    if (!isStateFile(readFile(path, 0, 64)))
        return std::filesystem::path(path).stem().string();
    const std::vector<std::string> quoted = split(readTextFile(path), '"');
    const std::string& named = quoted.size() > 1 ? quoted[1] : quoted[0];
    return named.substr(named.find_last_of("/\\") + 1);
}

/// Fills in the steps, and returns the stems of the values and of the graph.
std::pair<std::string, std::string> chooseStems(const std::string& path, const ReadOptions& options,
                                                ModelFile& choice) {
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    const Saved opened(stemOf(path));
    std::vector<Saved> indices = savedWith(folder, ".index");
    std::vector<Saved> metas = savedWith(folder, ".meta");
    if (indices.empty())
        refuse("There is no .index file beside it. A checkpoint needs its .meta, .index and .data files. One "
               "from before TensorFlow 0.12 has no index. In a tf.compat.v1.Session, "
               "tf.compat.v1.train.import_meta_graph(\"STEM.meta\").restore(session, \"STEM\") reads it, and "
               "tf.compat.v1.train.Saver().save(session, \"new/model\") writes it again.");
    if (metas.empty())
        refuse("There is no .meta file beside it, so it holds weights only. Build the model in TensorFlow, "
               "restore it, and save it with "
               "tf.compat.v1.train.Saver, or as model.keras.");
    const auto narrow = [](std::vector<Saved>& all, const std::string& family) {
        if (std::ranges::count(all, family, &Saved::family) > 0)
            std::erase_if(all, [&](const Saved& saved) { return saved.family != family; });
    };
    narrow(indices, opened.family);
    narrow(indices, std::string(indices.back().family));
    narrow(metas, indices.back().family);
    const auto has = [](const std::vector<Saved>& all, const std::string& stem) {
        return std::ranges::count(all, stem, &Saved::stem) > 0;
    };
    for (const Saved& saved : indices)
        if (saved.step)
            choice.steps.push_back(*saved.step);

    // A file that belongs to one step alone means that step.
    const bool isMeta = fileExtension(path) == ".meta";
    const bool singles = has(indices, opened.stem) &&
                         (isMeta ? has(metas, indices.back().stem) : !isStateFile(readFile(path, 0, 64)));
    auto chosen = singles ? std::ranges::find(indices, opened.stem, &Saved::stem) : indices.end() - 1;
    if (options.step && !choice.steps.empty())
        chosen = std::ranges::find(indices, options.step, &Saved::step);
    if (chosen == indices.end())
        refuse("It has no step {}. It has: {}.", *options.step, fmt::join(choice.steps, ", "));
    choice.step = chosen->step.value_or(-1);
    std::string meta = metas.back().stem;
    if (has(metas, chosen->stem))
        meta = chosen->stem;
    else if (isMeta)
        meta = opened.stem;
    return {(folder / chosen->stem).string(), (folder / meta).string()};
}

ModelFile readCheckpoint(const std::string& path, const ReadOptions& options) {
    ModelFile choice;
    const auto [stem, graphStem] = chooseStems(path, options, choice);
    const auto meta = parsed<MetaGraphDef>(graphStem + ".meta");
    ModelFile model = lowerWithVariables(meta, Bundle(stem), options);
    model.steps = choice.steps;
    model.step = choice.step;

    model.dataFiles.push_back(graphStem + ".meta");

    return model;
}

ModelFile readAny(const std::string& path, const ReadOptions& options) {
    if (isSavedModel(readFile(path, 0, 16)))
        return readSavedModel(path, options);
    const bool isFrozen = !isDataFile(path) && fileExtension(path) != ".meta" && !isIndexFile(path) &&
                          innerTag(readFile(path, 0, 16)) == '\x0a';
    return isFrozen ? lower(parsed<GraphDef>(path), {}, options) : readCheckpoint(path, options);
}

} // namespace
} // namespace jostle::tensorflow

namespace jostle::formats {

ModelFormat tensorFlowFormat() {
    return {"TensorFlow",
            {"*.pb", "*.meta", "*.index", "*.data-*", "checkpoint"},
            [](const std::string& path, std::string_view start) {
                using namespace tensorflow;
                // Text that starts with empty lines has no such bytes.
                const bool binary = start.find('\x12') != std::string_view::npos;
                return isSavedModel(start) || isDataFile(path) || isStateFile(start) || isIndexFile(path) ||
                       (binary && (innerTag(start) == '\x0a' || innerTag(start) == '\x12'));
            },
            tensorflow::readAny};
}

} // namespace jostle::formats
