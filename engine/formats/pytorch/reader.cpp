#include "formats/architectures/architectures.h"
#include "formats/pytorch/readers.h"
#include "formats/readers.h"
#include "io/files.h"

#include <algorithm>

namespace jostle::pytorch {
namespace {

bool isProgram(const std::string& path, std::string_view start) {
    const auto isMarker = [](const std::string& name) {
        return name.ends_with("/archive_format") || name == "serialized_exported_program.json";
    };
    return start.starts_with("PK") && std::ranges::any_of(Archive(path).names(), isMarker);
}

ModelFile readPyTorch(const std::string& path, const ReadOptions& options) {
    if (isProgram(path, readFile(path, 0, 2)))
        return readProgram(path);
    ModelFile model;
    StateDict state;
    {
        // The file's bytes are let go before the network is built.
        Checkpoint checkpoint(path);
        if (checkpoint.root().text.starts_with("torch.nn.modules."))
            return readSequential(checkpoint, options);
        state = checkpoint.stateDict(options.weightsKey, model);
    }
    // Beside a file of any other name, a config.json is more likely to be that of a training run.
    if (fileName(path) != "pytorch_model.bin" || !architectures::buildFromConfig(state, path, options, model))
        architectures::buildFromNames(state, options, model);
    return model;
}

} // namespace
} // namespace jostle::pytorch

namespace jostle::formats {

ModelFormat pyTorchFormat() {
    return {"PyTorch",
            {"*.pt2", "*.pt", "*.pth", "*.pth.tar", "*.ckpt", "pytorch_model.bin"},
            [](const std::string& path, std::string_view start) {
                return pytorch::isCheckpoint(path, start) || pytorch::isProgram(path, start);
            },
            pytorch::readPyTorch};
}

} // namespace jostle::formats
