#include "io/text.h"
#include "options.h"

#include <algorithm>

// The flags of "train" and "federate", in the engine's terms.
namespace jostle {
namespace {

SettingValues typedValues(const std::map<std::string, std::string>& typed,
                          const std::vector<Setting>& settings) {
    SettingValues values;
    for (const Setting& setting : settings)
        if (const auto text = typed.find(setting.name); text != typed.end() && !text->second.empty())
            values[setting.name] = parseSettingValue(setting, "--" + setting.name, text->second);
    return values;
}

/// Calls `store(choice, value)` for each "HEAD=VALUE". Without a head, the value is for `usualHead`.
template <class Store>
void assignToHeads(TrainingRequest& request, const std::vector<std::string>& assignments,
                   const std::string& usualHead, Store store) {
    for (const std::string& assignment : assignments) {
        const size_t equals = assignment.rfind('=');
        store(request.heads[equals == std::string::npos ? usualHead : assignment.substr(0, equals)],
              assignment.substr(equals + 1));
    }
}

} // namespace

TrainingSources Options::sourcesOfTraining() const {
    return trainingSources(studyRequest(true), testData, Partition::parse(partition));
}

TrainingRequest Options::trainingRequest(const std::string& usualHead) const {
    const bool federated = command != "train";
    TrainingRequest request{.training = typedValues(trainingFlags, trainingSettings(federated)),
                            .frozen = frozen,
                            .seed = seed,
                            .federated = federated,
                            .partition = Partition::parse(partition),
                            .federation = typedValues(trainingFlags, federationSettings()),
                            .strategy = strategyNamed(strategy).name,
                            .strategySettings = settingsFor("strategy", strategyNamed(strategy).settings)};
    assignToHeads(request, losses, usualHead,
                  [](HeadChoice& choice, const std::string& name) { choice.loss = name; });
    assignToHeads(request, lossWeights, usualHead, [](HeadChoice& choice, const std::string& number) {
        const auto weight = parseNumber(number);
        if (!weight)
            refuse("--loss-weight takes HEAD=NUMBER, and \"{}\" is not a number.", number);
        choice.weight = weight;
    });
    assignToHeads(request, metrics, usualHead, [](HeadChoice& choice, const std::string& list) {
        std::ranges::copy(split(list, ','), std::back_inserter(choice.metrics));
    });
    return request;
}

} // namespace jostle
