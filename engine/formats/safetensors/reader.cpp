#include "formats/architectures/architectures.h"
#include "formats/readers.h"
#include "formats/safetensors/tensors.h"

namespace jostle::formats {

ModelFormat safetensorsFormat() {
    return {"safetensors",
            {"*.safetensors"},
            [](const std::string& path, std::string_view start) {
                return safetensors::isShardIndex(path) ||
                       (start.size() > 9 && start.substr(4, 5) == std::string_view("\0\0\0\0{", 5));
            },
            [](const std::string& path, const ReadOptions& options) {
                ModelFile model;
                const StateDict state = safetensors::readTensors(path, model);
                if (!architectures::buildFromConfig(state, path, options, model))
                    architectures::buildFromNames(state, options, model);
                return model;
            }};
}

} // namespace jostle::formats
