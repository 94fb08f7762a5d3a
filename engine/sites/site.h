#pragma once

#include "sites/messages.h"

namespace jostle {

/// One party of a federation across real machines.
struct Site {
    std::string name;
    StudyRequest study; ///< This says where the site's samples are. The server brings the model.
    std::string testData;
};

struct SiteWork {
    std::string answer;
    Warnings warnings; ///< These may name samples, so they stay at the site.
};

/// Does what an order asks with the site's own samples, or refuses if they don't fit. The model is written to
/// `scratchFolder`.
SiteWork answerOrder(const Site& site, std::string_view order, const std::string& scratchFolder,
                     const Control& control);

} // namespace jostle
