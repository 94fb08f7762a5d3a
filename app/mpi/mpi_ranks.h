#pragma once

#include "mpi/post_office.h"

namespace jostle {

/// The ranks of an MPI job. The other ranks' workers ask the leader for units, and its own take them
/// directly.
class MpiRanks final : public Ranks {
public:
    explicit MpiRanks(PostOffice& office) : office_(office) {}

    size_t rank() const override { return office_.rank(); }
    size_t count() const override { return office_.count(); }
    int cores() const override;
    void broadcast(std::string& bytes) override;
    void handOut(const Units& units, const Control& control) override;

private:
    void lead(const Units& units, const Control& control);
    void askAndWork(const Units& units, size_t worker);

    PostOffice& office_;
};

} // namespace jostle
