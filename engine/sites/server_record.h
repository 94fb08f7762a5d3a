#pragma once

#include "experiments/training/checkpoint.h"
#include "experiments/training/training_kind.h"
#include "sites/server_plan.h"

namespace jostle {

/// The files that a federation's server keeps: its checkpoint, the global model and the experiment.
class ServerRecord {
public:
    /// Refuses files that another server is writing. `plan` must outlive the record.
    explicit ServerRecord(const ServerPlan& plan);

    /// Returns the state to go on from, if there is one. Refuses the files of another run.
    std::optional<TrainingState> load() const;
    void store(const TrainingState& state) const;
    void publish(std::span<const float> values, const TrainingResult& result) const;

private:
    const ServerPlan& plan_;
    FileClaim claim_;
    std::map<std::string, std::string> identity_;
};

} // namespace jostle
