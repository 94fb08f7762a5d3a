#pragma once

#include "formats/state_dict.h"
#include "io/archive.h"
#include "io/pickle.h"

namespace jostle::pytorch {

/// Whether torch.save wrote the file, as a zip file or in its older format.
bool isCheckpoint(const std::string& path, std::string_view start);

/// What torch.save wrote: a pickle, and the storages that its tensors refer to.
class Checkpoint {
public:
    explicit Checkpoint(const std::string& path);

    const pickle::Value& root() const { return pickle_->root(); }

    /// Reads a tensor or a parameter. A refusal calls it `name`.
    TensorPtr tensor(const pickle::Value& value, const std::string& name);

    /// Reads the model's weights, wherever they lie among a training run's other state. If there are several
    /// sets, `key` may choose one, and the choice is noted in `model`.
    StateDict stateDict(const std::string& key, ModelFile& model);

private:
    void openZip(const std::string& path);
    void openLegacy(const std::string& path);
    std::string_view storage(const std::string& key);

    std::optional<Archive> archive_;
    std::string folder_;
    /// This is the pickle of a zip file, or all of an older file.
    std::string bytes_;
    std::optional<pickle::Pickle> pickle_;
    std::map<std::string, std::string_view, std::less<>> legacyStorages_;
    /// Tensors that share a storage follow each other, so the one that was unpacked last is kept.
    std::string heldKey_;
    std::string held_;
};

} // namespace jostle::pytorch
