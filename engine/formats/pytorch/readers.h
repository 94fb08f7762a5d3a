#pragma once

#include "formats/pytorch/checkpoint.h"

namespace jostle::pytorch {

/// Reads a pickled nn.Sequential of standard layers.
ModelFile readSequential(Checkpoint& checkpoint, const ReadOptions& options);

/// Reads what torch.export.save wrote.
ModelFile readProgram(const std::string& path);

} // namespace jostle::pytorch
