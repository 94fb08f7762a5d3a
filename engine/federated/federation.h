#pragma once

#include "core/random.h"
#include "settings/setting.h"

namespace jostle {

const std::vector<Setting>& federationSettings();

/// The values of those settings, checked and completed with their defaults. They say who takes part, and what
/// happens to their updates.
struct Federation {
    enum class Fault { Flip, Negate, Noise };

    Federation(const SettingValues& chosen, uint64_t seed);

    /// Whether it asks for differential privacy, under which each client joins a round by its own chance.
    bool isPrivate() const { return values.at("dp-noise") > 0 || values.at("dp-epsilon") > 0; }

    /// The clients that are asked in this round and don't drop out, in ascending order. Rounds count from 1.
    std::vector<size_t> participants(size_t count, size_t round) const;
    size_t askedOf(size_t count) const;
    /// Says for each client whether it is faulty. The same clients are faulty in every round.
    std::vector<bool> faultyClients(size_t count) const;

    /// Turns a client's learned values into those that the server uses: its fault, then clipping, then noise.
    void deliver(std::span<float> learned, std::span<const float> global, bool faulty, size_t client,
                 size_t round) const;

    SettingValues values;
    size_t clients;
    size_t fewestSamples;
    size_t rounds;
    Fault fault;
    bool baseline;
    RandomKey key;
};

} // namespace jostle
