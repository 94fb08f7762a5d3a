#pragma once

#include "federated/partition.h"
#include "federated/privacy.h"
#include "training/trainer.h"

namespace jostle {

struct RoundOutcome {
    std::vector<LossSum> losses;  ///< These are the training losses of the clients that didn't diverge.
    std::vector<size_t> outvoted; ///< These clients diverged, and the rule went on without them.
};

struct RoundHooks {
    std::function<void(size_t samples)> onStep; ///< This is called from any thread.
    std::function<void(double done)> onCombining;
};

/// Runs rounds: the clients train side by side, and their results go to the rule in client order. Only a few
/// results for each core wait at a time.
class Server {
public:
    /// The arguments that are references must outlive the server. `settings` has a value for each of the
    /// strategy's settings.
    Server(const TrainingContext& context, const Examples& examples, const std::vector<Client>& clients,
           const Federation& federation, const Strategy& strategy, SettingValues settings, int threads,
           const Control& control);

    /// Advances `global` and `memory` by one round of these clients. Throws `Diverged` if more of them
    /// diverge than the rule can outvote.
    RoundOutcome runRound(size_t round, std::span<const size_t> participants,
                          const std::optional<Privacy>& privacy, std::span<float> global, RuleMemory& memory,
                          const RoundHooks& hooks);

    /// Every rank but the leader calls this. It trains clients for the leader's rounds until the leader calls
    /// `dismiss`.
    void serve();
    void dismiss();

    /// Names the last round's largest update, to follow a sentence about its divergence.
    std::string suspect() const { return ", and the largest update was that of client " + largestFrom_; }

private:
    std::string trainClient(size_t client, size_t round, size_t worker, std::span<const float> global,
                            const std::function<void(size_t)>& onStep);
    /// Tells the other ranks which clients come next.
    void announceWave(size_t round, std::span<const size_t> wave, std::span<const float> newGlobal) const;
    /// Trains these clients side by side, and returns each one's packed result.
    std::map<size_t, std::string> trainWave(size_t round, std::vector<size_t> wave,
                                            std::span<const float> global,
                                            const std::function<void(size_t)>& onStep);
    /// Names the clients that diverged earlier in the round, to follow a sentence about one more.
    std::string describeOthers(const std::vector<size_t>& diverged) const;

    const Control& control_;
    const TrainingContext& context_;
    const Examples& examples_;
    const std::vector<Client>& clients_;
    const Federation& federation_;
    const Strategy& strategy_;
    SettingValues settings_;
    int threads_;
    std::vector<bool> faulty_;
    Examples flipped_;
    std::vector<std::unique_ptr<Trainer>> trainers_;
    std::vector<std::vector<float>> values_; ///< Each worker trains in its own copy of the values.
    size_t waveSize_ = 1;
    std::string start_; ///< The digest of the values that the round began with.
    std::string largestFrom_;
};

} // namespace jostle
