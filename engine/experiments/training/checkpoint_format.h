#pragma once

#include "experiments/training/checkpoint.h"

/// A checkpoint is the line "Jostle checkpoint 1", a line with the digest of the rest, and a CBOR map.
namespace jostle {

struct StoredCheckpoint {
    std::map<std::string, std::string> identity;
    TrainingState state;
};

/// Stages are encoded once each, since a long run has thousands. `history` is those so far, end to end.
std::string encodeStages(std::span<const Stage> stages);
std::string encodeCheckpoint(const std::map<std::string, std::string>& identity, const TrainingState& state,
                             const std::string& history);
StoredCheckpoint decodeCheckpoint(std::string_view bytes);

} // namespace jostle
