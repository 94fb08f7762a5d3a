#pragma once

#include "sites/coordinator.h"
#include "sites/site.h"
#include "support/support.h"

namespace jostle::testing {

/// Three sites in this process, which share out the toy pictures by their "client" column.
class ToySites {
public:
    /// The files go below `name`, and `scratch` must outlive the sites.
    ToySites(const Scratch& scratch, const std::string& name);

    TrainingResult run(double rounds);

    ServerRequest request;
    std::map<std::string, Site> sites; ///< One that is taken out doesn't answer.
    std::vector<std::string> log;
    /// This may change a site's answer on its way.
    std::function<void(const std::string& site, std::string& answer)> onAnswer = [](auto&&...) {};

private:
    std::string folder_;
};

} // namespace jostle::testing
