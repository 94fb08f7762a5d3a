#pragma once

#include "experiments/training/training_data.h"
#include "federated/privacy.h"
#include "training/training_context.h"

namespace jostle {

/// What the user asks for. The settings hold only what differs from the defaults.
struct TrainingRequest {
    SettingValues training;
    std::map<std::string, HeadChoice> heads; ///< The key is the name of a head.
    std::vector<std::string> frozen;         ///< These are patterns for `selectWeights`.
    uint64_t seed = 0;

    bool federated = false;
    Partition partition;
    SettingValues federation;
    std::string strategy = "fedavg";
    SettingValues strategySettings;

    TrainingNoise weightNoise;
    std::vector<std::string> augment; ///< These are the texts that `Augmentation` reads.
    CertifiedTraining certified;

    bool operator==(const TrainingRequest&) const = default;
};

/// How many samples of each class each client has, for one head. A regression's values are put into ranges.
struct LabelMix {
    std::vector<std::string> classes;
    std::vector<std::vector<size_t>> counts; ///< By client, then class.
};

/// A request that has been checked against the model and the data, with its clients drawn. It never changes.
struct TrainingJob {
    /// Refuses whatever would fail later, so that nothing does once the training runs.
    TrainingJob(std::shared_ptr<const TrainingData> loaded, TrainingRequest asked);

    const Study& study() const { return data->study; }
    const Strategy& strategy() const { return strategyNamed(request.strategy); }
    const LabelledSet& scoredSet() const { return data->test ? *data->test : data->training; }
    /// Returns the number of rounds, or of plain training's epochs.
    size_t length() const { return request.federated ? federation.rounds : context.recipe.epochs; }
    /// Returns "round" or "epoch".
    std::string_view stageNoun() const { return request.federated ? "round" : "epoch"; }
    /// Returns a title such as "FedAvg, 10 clients, iid" or "SGD at 0.01".
    std::string title() const;
    LabelMix labelMix(size_t head) const;
    /// Returns everything that the results up to any round depend on, by name.
    std::map<std::string, std::string> identity() const;

    std::shared_ptr<const TrainingData> data;
    TrainingRequest request;
    Federation federation;
    SettingValues strategySettings;
    std::optional<Privacy> privacy;
    TrainingContext context;
    std::vector<size_t> samples; ///< These have a label to learn from.
    std::vector<Client> clients; ///< Plain training has one.
    Warnings warnings;
};

} // namespace jostle
