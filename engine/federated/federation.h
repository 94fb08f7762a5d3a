#pragma once

#include "core/random.h"
#include "settings/setting.h"

namespace jostle {

const std::vector<Setting>& federationSettings();

/// Those settings, checked and with their defaults: who takes part, and what happens to their updates.
struct Federation {
    enum class Fault { Flip, Negate, Noise };

    Federation(const SettingValues& chosen, uint64_t seed);

    /// Ascending: those that are asked in this round, which counts from 1, and don't drop out.
    std::vector<size_t> participants(size_t count, size_t round) const;
    size_t askedOf(size_t count) const;
    /// By client. They are the same in every round.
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
