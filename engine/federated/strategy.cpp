#include "federated/strategy.h"

#include "core/error.h"
#include "io/text.h"

namespace jostle {

const std::vector<Strategy>& allStrategies() {
    static const std::vector<Strategy> all = [] {
        std::vector<Strategy> strategies;
        for (const auto family : {averagingStrategies, robustStrategies})
            for (const Strategy& strategy : family())
                strategies.push_back(strategy);
        return strategies;
    }();
    return all;
}

const Strategy& strategyNamed(std::string_view name) {
    std::vector<std::string> names;
    for (const Strategy& strategy : allStrategies()) {
        if (strategy.name == lowerCase(name))
            return strategy;
        names.push_back(strategy.name);
    }
    refuse("There is no strategy \"{}\". There are: {}.", name, join(names));
}

} // namespace jostle
