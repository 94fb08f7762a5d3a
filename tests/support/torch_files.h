#pragma once

#include "formats/state_dict.h"
#include "support/support.h"

namespace jostle::testing {

/// Writes a zip file of these entries, and returns its path.
std::string writeZip(const Scratch& scratch, const std::string& name,
                     const std::map<std::string, std::string>& entries);

std::string bytesOf(const std::vector<float>& values);

/// Writes small files as torch.save does. The functions that return a text give the opcodes of one value.
class TorchWriter {
public:
    using Entries = std::vector<std::pair<std::string, std::string>>;

    static std::string text(const std::string& value);
    static std::string integer(int64_t value);
    static std::string tuple(const Shape& values);
    static std::string dict(const Entries& entries);
    /// A layer of torch.nn, such as "linear\nLinear".
    static std::string module(const std::string& type, Entries attributes, const Entries& parameters = {},
                              const Entries& children = {});

    std::string tensor(const Tensor& value);
    std::string view(const std::vector<float>& storage, int64_t offset, const Shape& shape,
                     const Shape& strides);
    std::string stateDict(const StateDict& state, const std::string& prefix = {});

    // These save the value, with the storages of all the tensors so far, and return the path.
    std::string saveZip(const Scratch& scratch, const std::string& name, const std::string& value) const;
    std::string saveLegacy(const Scratch& scratch, const std::string& name, const std::string& value) const;

private:
    std::vector<std::vector<float>> storages_;
};

} // namespace jostle::testing
