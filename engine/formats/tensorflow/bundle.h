#pragma once

#include "formats/tensorflow/graph_def.h"

namespace jostle::tensorflow {

/// A checkpoint's tensors: STEM.index, a LevelDB table of entries, and the STEM.data files that they point
/// into.
class Bundle {
public:
    explicit Bundle(std::string stem);

    const std::map<std::string, BundleEntryProto>& entries() const { return entries_; }
    Stored read(const std::string& name) const;
    std::vector<std::string> files() const;

private:
    std::string shardPath(int shard) const;

    std::string stem_;
    int shards_ = 1;
    std::map<std::string, BundleEntryProto> entries_;
};

bool isIndexFile(const std::string& path);

} // namespace jostle::tensorflow
