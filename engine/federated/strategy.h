#pragma once

#include "settings/setting.h"

#include <functional>
#include <memory>

namespace jostle {

/// What a rule carries from round to round. It starts empty.
using RuleMemory = std::vector<std::vector<float>>;

/// Makes the next global values from those that the clients return. It serves one round.
class Rule {
public:
    struct Context {
        SettingValues settings;
        /// How many values are learned. Those after them are running statistics, which no server optimiser
        /// may touch.
        size_t learned;
        size_t round; ///< Rounds count from 1.
        /// A rule whose `finish` takes long calls this with the share that is done. It may throw.
        std::function<void(double)> onProgress = [](double) {};
    };

    explicit Rule(Context context) : context_(std::move(context)) {}
    virtual ~Rule() = default;

    /// Takes one client's values. The server calls it in client order.
    virtual void add(std::span<const float> values, size_t samples) = 0;
    /// How many of a round's clients may diverge without deciding the result. The server adds infinite values
    /// for each of them.
    virtual size_t mostOutvoted(size_t /*clients*/) const { return 0; }
    /// Replaces `global` with the next values. The server calls it after at least one `add`.
    virtual void finish(std::span<float> global, RuleMemory& memory) = 0;

protected:
    Context context_;
};

struct Strategy {
    std::string name;
    std::string title;
    std::string help;
    std::vector<Setting> settings; ///< One called "mu" is the clients' proximal penalty.
    std::unique_ptr<Rule> (*start)(Rule::Context context);
    bool keepsAllUpdates = false;
    bool comparesAllPairs = false;
};

template <class Kind>
std::unique_ptr<Rule> startRule(Rule::Context context) {
    return std::make_unique<Kind>(std::move(context));
}

const std::vector<Strategy>& allStrategies();
const Strategy& strategyNamed(std::string_view name);

std::vector<Strategy> averagingStrategies();
std::vector<Strategy> robustStrategies();

} // namespace jostle
