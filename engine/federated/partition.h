#pragma once

#include "federated/federation.h"

namespace jostle {

/// How samples are shared among clients.
struct Partition {
    enum class Kind { Iid, Dirichlet, Shards, Column, Folders };

    /// Parses "iid", "dirichlet:ALPHA", "shards:N", "column:NAME" or "folders".
    static Partition parse(std::string_view text);
    std::string text() const;
    /// Whether the data says who the clients are.
    bool isGiven() const { return kind == Kind::Column || kind == Kind::Folders; }

    Kind kind = Kind::Iid;
    double alpha = 0.5;
    size_t shards = 2; ///< Each client gets this many shards.
    std::string column = "client";

    bool operator==(const Partition&) const = default;
};

struct Client {
    std::string name;
    std::vector<size_t> samples; ///< They are in ascending order, and there is at least one.
};

/// Makes an IID, Dirichlet or shard split. `classes` has the class of each of `samples`.
std::vector<Client> splitSamples(const std::vector<size_t>& samples, const std::vector<int>& classes,
                                 const Partition& partition, const Federation& federation);

/// Makes a client for each name in `owners`, which names the owner of every sample of the source.
std::vector<Client> groupSamples(const std::vector<size_t>& samples, const std::vector<std::string>& owners);

} // namespace jostle
