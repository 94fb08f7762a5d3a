#pragma once

#include "federated/partition.h"
#include "federated/strategy.h"
#include "training/trainer.h"

namespace jostle {

/// Runs rounds: the clients train side by side, and their results go to the rule in client order. Only a few
/// results for each core wait at a time.
class Server {
public:
    /// All must outlive it. `settings` are the strategy's, complete.
    Server(const Course& course, const Examples& examples, const std::vector<Client>& clients,
           const Federation& federation, const Strategy& strategy, SettingValues settings, int threads);

    /// Advances `global` and `memory` by one round of these clients, and returns their training losses.
    /// `onStep` is called from any thread.
    std::vector<LossSum> runRound(size_t round, std::span<const size_t> participants, std::span<float> global,
                                  RuleMemory& memory, const std::function<void(size_t)>& onStep,
                                  const Control& control);

    /// Names the last round's largest update, to follow a sentence about its divergence.
    std::string suspect() const { return ", and the largest update was that of client " + largestFrom_; }

private:
    struct Result {
        std::vector<float> values;
        std::vector<LossSum> losses;
        double change = 0;
        std::string divergence;
    };

    void trainClient(size_t client, size_t round, size_t worker, Result& result,
                     std::span<const float> global, const std::function<void(size_t)>& onStep,
                     const Control& control);

    const Course& course_;
    const Examples& examples_;
    const std::vector<Client>& clients_;
    const Federation& federation_;
    const Strategy& strategy_;
    SettingValues settings_;
    int threads_;
    std::vector<bool> faulty_;
    Examples flipped_;
    std::vector<std::unique_ptr<Trainer>> trainers_;
    std::vector<Result> results_;
    std::string largestFrom_;
};

} // namespace jostle
