#pragma once

#include "experiments/training/training_kind.h"
#include "sites/server_plan.h"

namespace jostle {

/// A site's answer to an order, or the reason why there is none.
struct SiteReply {
    std::string answer;
    std::string failure;
};

/// How the server reaches its sites and its user.
struct SiteLink {
    /// Gives the order to these sites. One that is missing from the result has not answered.
    std::function<std::map<std::string, SiteReply>(const std::vector<std::string>& sites,
                                                   const std::string& order)>
        exchange;
    std::function<void(const std::string& line)> log;
};

/// Runs the rounds that the checkpoint lacks, and writes the model and the experiment file after each. A site
/// that fails is named and left out of that round. It refuses to go on when no site answers.
TrainingResult coordinate(const ServerPlan& plan, const SiteLink& link, const Control& control);

} // namespace jostle
