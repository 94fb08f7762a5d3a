#include "federated/partition.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace jostle {
namespace {

/// For each client, the places of its samples in the list of samples.
using Shares = std::vector<std::vector<size_t>>;

/// The logarithm of a gamma variate, by Marsaglia and Tsang's method. A small shape would underflow the
/// variate.
double logGamma(double shape, const RandomKey& key) {
    const double d = shape + 1 - 1.0 / 3;
    for (uint64_t draw = 1;; draw += 3) {
        const double normal = std::sqrt(-2 * std::log(key.uniform(draw))) *
                              std::cos(2 * std::numbers::pi * key.uniform(draw + 1));
        const double v = std::pow(1 + normal / std::sqrt(9 * d), 3);
        if (v > 0 && std::log(key.uniform(draw + 2)) < normal * normal / 2 + d - d * v + d * std::log(v))
            return std::log(d * v) + std::log(key.uniform(0)) / shape;
    }
}

Shares drawDirichlet(const std::map<int, std::vector<size_t>>& byClass, size_t clients, double alpha,
                     const RandomKey& key) {
    Shares shares(clients);
    std::vector<double> ends(clients);
    for (const auto& [label, places] : byClass) {
        const RandomKey own = key.with(static_cast<uint64_t>(label));
        for (size_t client = 0; client < clients; ++client)
            ends[client] = logGamma(alpha, own.with(client));
        const double most = std::ranges::max(ends);
        double total = 0;
        for (double& end : ends) {
            total += std::exp(end - most);
            end = total;
        }
        // A random offset rounds every share without bias.
        const double offset = own.uniform(0);
        size_t client = 0;
        for (size_t index = 0; index < places.size(); ++index) {
            while (client + 1 < clients &&
                   (static_cast<double>(index) + offset) / static_cast<double>(places.size()) >
                       ends[client] / total)
                ++client;
            shares[client].push_back(places[index]);
        }
    }
    return shares;
}

Shares dirichletShares(const std::vector<size_t>& order, const std::vector<int>& classes, double alpha,
                       const Federation& federation) {
    constexpr uint64_t mostDraws = 200;
    if (federation.clients * federation.fewestSamples > order.size())
        refuse("{} can't give each of {} {} or more.", counted(order.size(), "sample"),
               counted(federation.clients, "client"), federation.fewestSamples);
    std::map<int, std::vector<size_t>> byClass;
    for (const size_t place : order)
        byClass[classes[place]].push_back(place);
    for (uint64_t draw = 0; draw < mostDraws; ++draw) {
        Shares shares =
            drawDirichlet(byClass, federation.clients, alpha, federation.key.with("dirichlet").with(draw));
        if (std::ranges::all_of(shares,
                                [&](const auto& share) { return share.size() >= federation.fewestSamples; }))
            return shares;
    }
    refuse("In {} draws, no Dirichlet split at α = {:g} gave each of {} {} or more. Use a larger α, fewer "
           "clients or more samples.",
           mostDraws, alpha, counted(federation.clients, "client"),
           counted(federation.fewestSamples, "sample"));
}

/// Cuts `order` into even pieces, and deals them to the clients in the order of `pieces`.
Shares deal(const std::vector<size_t>& order, const std::vector<size_t>& pieces, size_t clients) {
    Shares shares(clients);
    for (size_t turn = 0; turn < pieces.size(); ++turn)
        for (size_t at = order.size() * pieces[turn] / pieces.size();
             at < order.size() * (pieces[turn] + 1) / pieces.size(); ++at)
            shares[turn % clients].push_back(order[at]);
    return shares;
}

} // namespace

Partition Partition::parse(std::string_view text) {
    const size_t colon = text.find(':');
    const std::string name = lowerCase(trim(text.substr(0, colon)));
    const std::string argument(colon == std::string_view::npos ? "" : trim(text.substr(colon + 1)));
    const double number = parseNumber(argument).value_or(NAN);
    if ((name == "iid" || name == "folders") && argument.empty())
        return {name == "iid" ? Kind::Iid : Kind::Folders};
    if (name == "dirichlet" && number >= 1e-3 && number <= 1e6)
        return {.kind = Kind::Dirichlet, .alpha = number};
    if (name == "shards" && number >= 1 && number <= 1e6 && number == std::round(number))
        return {.kind = Kind::Shards, .shards = static_cast<size_t>(number)};
    if (name == "column" && !argument.empty())
        return {.kind = Kind::Column, .column = argument};
    refuse("The partition is iid, dirichlet:ALPHA (0.001 or more), shards:N (for each client), column:NAME "
           "or folders, not \"{}\".",
           text);
}

std::string Partition::text() const {
    const std::string texts[] = {"iid", fmt::format("dirichlet:{}", alpha), fmt::format("shards:{}", shards),
                                 "column:" + column, "folders"};
    return texts[static_cast<size_t>(kind)];
}

std::vector<Client> splitSamples(const std::vector<size_t>& samples, const std::vector<int>& classes,
                                 const Partition& partition, const Federation& federation) {
    const bool inShards = partition.kind == Partition::Kind::Shards;
    const size_t pieces = federation.clients * (inShards ? partition.shards : 1);
    if (pieces > samples.size())
        refuse("{} can't be shared among {}{}. Use fewer, or more samples.",
               counted(samples.size(), "sample"), counted(federation.clients, "client"),
               inShards ? " with " + counted(partition.shards, "shard") + " each" : "");
    std::vector<size_t> order = federation.key.with("split").permutation(samples.size());
    if (inShards)
        std::ranges::stable_sort(order, {}, [&](size_t place) { return classes[place]; });
    Shares shares = partition.kind == Partition::Kind::Dirichlet
                        ? dirichletShares(order, classes, partition.alpha, federation)
                        : deal(order, federation.key.with("deal").permutation(pieces), federation.clients);
    std::vector<Client> clients;
    for (std::vector<size_t>& share : shares) {
        for (size_t& place : share)
            place = samples[place];
        std::ranges::sort(share);
        clients.push_back({std::to_string(clients.size() + 1), std::move(share)});
    }
    return clients;
}

std::vector<Client> groupSamples(const std::vector<size_t>& samples, const std::vector<std::string>& owners) {
    std::map<std::string, std::vector<size_t>> byName;
    for (const size_t sample : samples)
        byName[owners[sample]].push_back(sample);
    std::vector<Client> clients;
    clients.reserve(byName.size());
    for (auto& [name, own] : byName)
        clients.push_back({name, std::move(own)});
    std::ranges::sort(clients, naturalLess, &Client::name);
    return clients;
}

} // namespace jostle
