#include "core/threads.h"
#include "federated/krum.h"
#include "federated/strategy.h"

#include <algorithm>
#include <cmath>
#include <numeric>

// The rules that outvote faulty clients. They weigh all clients alike, and hold all their values at once.
namespace jostle {
namespace {

class Collecting : public Rule {
public:
    using Rule::Rule;

    void add(std::span<const float> values, size_t) final {
        clients_.emplace_back(values.begin(), values.end());
    }

protected:
    size_t shareOf(size_t clients, const std::string& setting) const {
        return static_cast<size_t>(context_.settings.at(setting) * static_cast<double>(clients));
    }

    /// Sets each global value to its mean over the clients, without the `cut` lowest and the `cut` highest.
    void takeMiddle(std::span<float> global, size_t cut) const {
        const size_t count = clients_.size();
        splitRange(global.size(), count, [&](size_t begin, size_t end) {
            std::vector<float> column(count);
            for (size_t i = begin; i < end; ++i) {
                for (size_t client = 0; client < count; ++client)
                    column[client] = clients_[client][i];
                std::ranges::sort(column);
                const std::span<const float> middle = std::span(column).subspan(cut, count - 2 * cut);
                global[i] = static_cast<float>(std::accumulate(middle.begin(), middle.end(), 0.0) /
                                               static_cast<double>(middle.size()));
            }
        });
    }

    std::vector<std::vector<float>> clients_;
};

class Median final : public Collecting {
public:
    using Collecting::Collecting;
    size_t mostOutvoted(size_t clients) const override { return (clients - 1) / 2; }
    void finish(std::span<float> global, RuleMemory&) override {
        takeMiddle(global, mostOutvoted(clients_.size()));
    }
};

class TrimmedMean final : public Collecting {
public:
    using Collecting::Collecting;
    size_t mostOutvoted(size_t clients) const override { return shareOf(clients, "trim"); }
    void finish(std::span<float> global, RuleMemory&) override {
        takeMiddle(global, mostOutvoted(clients_.size()));
    }
};

class Krum final : public Collecting {
public:
    using Collecting::Collecting;

    /// The others must be the majority, and enough to be each other's nearest neighbours.
    size_t mostOutvoted(size_t clients) const override {
        if (clients < 2)
            return 0;
        return std::min((clients - 1) / 2, clients - 1 - neighboursAmong(clients));
    }

    void finish(std::span<float> global, RuleMemory&) override {
        const size_t chosen =
            mostCentral(clients_, global, neighboursAmong(clients_.size()), context_.onProgress);
        std::ranges::copy(clients_[chosen], global.begin());
    }

private:
    /// A client's score counts its distances to this many others.
    size_t neighboursAmong(size_t clients) const {
        const size_t ignored = shareOf(clients, "faulty-share") + 2;
        return clients > ignored ? clients - ignored : 1;
    }
};

} // namespace

std::vector<Strategy> robustStrategies() {
    using enum Setting::Kind;
    return {{.name = "median",
             .title = "Median",
             .help = "Takes the median of each weight.",
             .start = startRule<Median>,
             .keepsAllUpdates = true},
            {.name = "trimmed-mean",
             .title = "Trimmed mean",
             .help = "Takes the mean of each weight, without its extremes.",
             .settings = {{"trim", "Trim", "This share of the clients is dropped from each end.", Real, 0.2,
                           0, 0.49}},
             .start = startRule<TrimmedMean>,
             .keepsAllUpdates = true},
            {.name = "krum",
             .title = "Krum",
             .help = "Takes the one update that lies closest to its neighbours.",
             .settings = {{"faulty-share", "Assumed faulty",
                           "The rule takes this share of the clients to be faulty.", Real, 0.2, 0, 1}},
             .start = startRule<Krum>,
             .keepsAllUpdates = true,
             .comparesAllPairs = true}};
}

} // namespace jostle
