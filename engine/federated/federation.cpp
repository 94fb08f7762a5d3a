#include "federated/federation.h"

#include "kernels/kernels.h"

#include <algorithm>
#include <cmath>

namespace jostle {

const std::vector<Setting>& federationSettings() {
    using enum Setting::Kind;
    static const std::vector<Setting> settings = {
        {"clients", "Clients", "A split makes this many clients; a column or folders bring their own.",
         Integer, 10, 1, 1e6},
        {"rounds", "Rounds", "In each round the clients train, and the server combines their updates.",
         Integer, 20, 0, 1e6},
        {"fraction", "Share in a round", "This share of the clients is asked in each round.", Real, 1, 1e-6,
         1},
        {"drop-out", "Drop-out chance", "An asked client returns nothing with this probability.", Real, 0, 0,
         1},
        {"min-samples", "Fewest samples", "A Dirichlet split gives each client at least this many samples.",
         Integer, 1, 1, 1e7},
        {"faulty", "Faulty share", "This share of the clients is faulty.", Real, 0, 0, 1},
        {"fault",
         "Fault",
         "A faulty client flips its labels, negates its update or adds noise to it.",
         Choice,
         0,
         0,
         2,
         {"flip", "negate", "noise"}},
        {"fault-scale", "Fault strength",
         "A negated update, or the added noise, is this many times as long as the honest update.", Real, 5, 0,
         1e6},
        {"clip",
         "Clip updates to",
         "A client's update is scaled down to at most this L2 norm.",
         Real,
         0,
         0,
         1e9,
         {},
         "off"},
        {"update-noise",
         "Update noise",
         "Gaussian noise with this σ is added to each weight of each update.",
         Real,
         0,
         0,
         1e6,
         {},
         "off"},
        {.name = "dp-noise",
         .title = "Privacy noise",
         .help = "For differential privacy, the server adds noise of this many times the clipping norm.",
         .maximum = 1e5,
         .zeroWord = "off",
         .sinceVersion = 5},
        {.name = "dp-epsilon",
         .title = "Or privacy ε",
         .help = "The privacy noise is chosen so that all rounds together spend this ε.",
         .maximum = 1e5,
         .zeroWord = "off",
         .sinceVersion = 5},
        {.name = "dp-delta",
         .title = "Privacy δ",
         .help = "The guarantee may fail with this probability.",
         .defaultValue = 1e-5,
         .minimum = 1e-20,
         .maximum = 0.5,
         .sinceVersion = 5},
        {"baseline", "Centralised baseline", "Also train on all samples in one place, for as many epochs.",
         Flag, 0, 0, 1}};
    return settings;
}

Federation::Federation(const SettingValues& chosen, uint64_t seed)
    : values(completeSettings(federationSettings(), chosen, "the federation")),
      clients(static_cast<size_t>(values["clients"])),
      fewestSamples(static_cast<size_t>(values["min-samples"])),
      rounds(static_cast<size_t>(values["rounds"])), fault(static_cast<Fault>(values["fault"])),
      baseline(values["baseline"] != 0), key(RandomKey(seed).with("federation")) {}

size_t Federation::askedOf(size_t count) const {
    // The small term keeps a product such as 0.29 × 100, which falls just short of 29, from being rounded
    // down.
    return std::max<size_t>(static_cast<size_t>(values.at("fraction") * static_cast<double>(count) + 1e-6),
                            1);
}

std::vector<size_t> Federation::participants(size_t count, size_t round) const {
    std::vector<size_t> chosen = key.with("asked").with(round).permutation(count);
    if (isPrivate()) {
        const RandomKey joins = key.with("joins").with(round);
        std::erase_if(chosen, [&](size_t client) { return joins.uniform(client) >= values.at("fraction"); });
    } else {
        chosen.resize(askedOf(count));
    }
    const RandomKey luck = key.with("drop-out").with(round);
    std::erase_if(chosen, [&](size_t client) { return luck.uniform(client) < values.at("drop-out"); });
    std::ranges::sort(chosen);
    return chosen;
}

std::vector<bool> Federation::faultyClients(size_t count) const {
    std::vector<size_t> chosen = key.with("faulty").permutation(count);
    chosen.resize(static_cast<size_t>(std::llround(values.at("faulty") * static_cast<double>(count))));
    std::vector<bool> faulty(count, false);
    for (const size_t client : chosen)
        faulty[client] = true;
    return faulty;
}

void Federation::deliver(std::span<float> learned, std::span<const float> global, bool faulty, size_t client,
                         size_t round) const {
    const bool corrupted = faulty && fault != Fault::Flip;
    const double clip = values.at("clip");
    const double deviation = values.at("update-noise");
    if (!corrupted && clip == 0 && deviation == 0)
        return;
    const std::span<float> update = learned;
    kernels::addScaled(learned, -1, global, update);
    const auto length = [&] { return std::sqrt(kernels::sumOfSquares(update)); };
    const auto scale = [&](double factor) {
        for (float& value : update)
            value *= static_cast<float>(factor);
    };
    const auto addNoise = [&](std::string_view purpose, double size) {
        std::vector<float> noise(update.size());
        key.with(purpose).with(round).with(client).fillNormal(noise);
        kernels::addScaled(update, static_cast<float>(size), noise, update);
    };
    if (corrupted && fault == Fault::Negate)
        scale(-values.at("fault-scale"));
    else if (corrupted)
        addNoise("fault",
                 values.at("fault-scale") * length() / std::sqrt(static_cast<double>(update.size())));
    if (clip > 0)
        scale(std::min(1.0, clip / length()));
    if (deviation > 0)
        addNoise("noise", deviation);
    kernels::addScaled(update, 1, global, learned);
}

} // namespace jostle
