#pragma once

#include "work/units.h"

namespace jostle {

/// The processes of a job, which all run the same program. This class is a process that works alone.
class Ranks {
public:
    Ranks() = default;
    Ranks(const Ranks&) = delete;
    Ranks& operator=(const Ranks&) = delete;
    virtual ~Ranks() = default;

    /// Rank 0 leads: it hands out the work, keeps the journal and writes the results.
    virtual size_t rank() const { return 0; }
    virtual size_t count() const { return 1; }
    bool leads() const { return rank() == 0; }
    /// How many of its machine's cores this rank may use.
    virtual int cores() const;

    /// Gives every rank the leader's bytes.
    virtual void broadcast(std::string& /*bytes*/) {}
    /// Refuses on a rank whose value is not the leader's.
    void agree(const std::string& value, const std::string& what);
    /// Computes the whole list. The leader alone takes the results.
    virtual void handOut(const Units& units, const Control& control);
};

/// The ranks of the control's scheduler. Without a scheduler, this process is the only rank.
Ranks& ranksOf(const Control& control);

} // namespace jostle
