#pragma once

#include "sites/messages.h"

namespace jostle {

/// What the server of a federation across real machines is asked for.
struct ServerRequest {
    /// This has the model to start from. Its data, if any, is only what the window opens the result on.
    StudyRequest study;
    TrainingRequest training{.federated = true};
    std::vector<std::string> sites;
    /// The trained model and the checkpoint lie beside this file, with the same stem.
    std::string experimentPath;
};

/// A server's request, checked against the model. It never changes.
struct ServerPlan {
    /// Writes to `scratchFolder` the model as the sites will get it, and opens that.
    ServerPlan(ServerRequest asked, const std::string& scratchFolder, const Control& control);

    const Strategy& strategy() const { return strategyNamed(request.training.strategy); }
    /// Returns an ONNX file with these values.
    std::string modelWith(std::span<const float> values) const;
    std::string orderFor(SiteOrder::Task task, size_t round, std::span<const float> values) const;
    /// Returns all that a checkpoint depends on, by name.
    std::map<std::string, std::string> identity() const;

    ServerRequest request;
    Federation federation;
    std::optional<Privacy> privacy;
    SettingValues strategySettings;
    Recipe recipe;
    Assumptions assumptions; ///< These were made about the model's own file.
    Study study;
    std::vector<std::string> frozen; ///< These add to the request's what the file and privacy freeze.
    std::optional<Parameters> parameters;
    std::string modelPath;
    std::string checkpointPath;
};

} // namespace jostle
