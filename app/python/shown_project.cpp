#include "python/shown_project.h"

namespace jostle {
namespace {

/// Sets those of the window's controls that the request has too.
template <class Request>
void setControls(View& view, const Request& request) {
    ComparisonRequest& shown = view.comparison;
    if constexpr (std::is_same_v<Request, ComparisonRequest>)
        shown = request;
    if constexpr (requires { shown.attack = request.attack; })
        shown.attack = request.attack;
    if constexpr (requires { shown.eps = request.eps; })
        shown.eps = request.eps;
    if constexpr (requires { shown.corruption = request.corruption; })
        shown.corruption = request.corruption;
    if constexpr (requires { shown.seed = request.seed; })
        shown.seed = request.seed;
    if constexpr (requires { view.requirements = request.requirements; })
        view.requirements = request.requirements;
    // The map of bit positions has a noise of its own, which is not the slider's.
    if constexpr (requires { shown.noise = request.noise; } && !std::is_same_v<Request, BitMapRequest>)
        shown.noise = request.noise;
}

std::map<std::string, std::string> screenOf(const Experiment& experiment) {
    static const std::map<std::string_view, std::string> weightViews = {{"layers", "Layers"},
                                                                        {"grid", "ε × noise"},
                                                                        {"landscape", "Landscape"},
                                                                        {"bit-map", "Bits"},
                                                                        {"fewest-bits", "Bits"}};
    if (!experiment.pin.empty())
        return {{"pages", "Results"}};
    if (experiment.as<TrainingKind>() != nullptr)
        return {{"pages", "Train"}};
    if (experiment.as<GalleryKind>() != nullptr)
        return {{"pages", "Gallery"}};
    if (weightViews.contains(experiment.command()))
        return {{"pages", "Weights"}, {"weightViews", weightViews.at(experiment.command())}};
    return {};
}

} // namespace

Project projectShowing(const Report& report) {
    Project project{.study = report.study, .experiments = report.experiments};
    for (size_t index = 0; index < project.experiments.size(); ++index) {
        Experiment& experiment = project.experiments[index];
        const auto* training = experiment.as<TrainingKind>();
        // A training stays on its own page, which can hand over the trained model.
        if (training != nullptr && experiment.pin.empty()) {
            project.training = {.request = training->request.settings,
                                .testData = training->request.testData};
        } else if (experiment.pin.empty() && experiment.canBePinned()) {
            experiment.pin = experiment.pinTitle();
            experiment.assumptions = report.assumptions;
        }
        if (experiment.pin.empty())
            experiment.listing.reset();
        if (index > 0)
            continue;
        std::visit([&](const auto& run) { setControls(project.view, run.request); }, experiment.run);
        project.screen = screenOf(experiment);
    }
    return project;
}

} // namespace jostle
