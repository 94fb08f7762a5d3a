#include "document/level_jobs.h"

#include <algorithm>

namespace jostle {
namespace {

template <class Kind>
LiveExperiment::Wish wishBeside(const LiveExperiment& map) {
    return [&map](const Study&, const View& view, const Ranges&) -> std::optional<AnyRun> {
        typename Kind::Request request = map.run<Kind>().request;
        const ComparisonRequest& slider = view.comparison;
        // A map from a file may be of another noise, where the slider's level has no place.
        if (!map.hasRequest() || request.noise.name != slider.noise.name || slider.level == 0 ||
            std::ranges::count(request.levels, slider.level) > 0)
            return std::nullopt;
        request.levels = {slider.level};
        return Run<Kind>{std::move(request)};
    };
}

class KernelsWish {
public:
    std::optional<AnyRun> operator()(const Study& study, const View& view, const Ranges& ranges) {
        const ComparisonRequest& slider = view.comparison;
        const NoiseChoice noise{slider.noise.name, slider.noise.settings};
        // The suggested levels depend on the chosen tensors, so the first suggestion for this noise is kept.
        if (serial_ != study.serial || noise_ != noise)
            levelWhenOff_.reset();
        serial_ = study.serial;
        noise_ = noise;
        if (const auto map = LayersKind::requestFor(study, view, ranges); map && !levelWhenOff_)
            levelWhenOff_ = map->levels[map->levels.size() / 2];

        const std::optional<double> level = slider.level > 0 ? slider.level : levelWhenOff_;
        if (!level)
            return std::nullopt;
        return Run<LayersKind>{{noise, {*level}, view.mapTrials, slider.seed}};
    }

private:
    uint64_t serial_ = 0;
    NoiseChoice noise_;
    std::optional<double> levelWhenOff_;
};

} // namespace

LevelJobs::LevelJobs(std::list<LiveExperiment>& all, Document& document, RunList& runs,
                     const LiveExperiment& layerMap, const LiveExperiment& gridMap)
    : layers(all.emplace_back(document, runs, Run<LayersKind>(), wishBeside<LayersKind>(layerMap))),
      grid(all.emplace_back(document, runs, Run<GridKind>(), wishBeside<GridKind>(gridMap))),
      kernels(all.emplace_back(document, runs, Run<LayersKind>(), KernelsWish())) {
    layers.setFiling(LiveExperiment::Filing::SameRequest);
    grid.setFiling(LiveExperiment::Filing::SameRequest);
    // In a file without the map of layers, this result would be taken for that map.
    kernels.setFiling(LiveExperiment::Filing::None);
}

bool isSliderColumn(const Experiment& experiment, const View& view) {
    const std::vector levels{view.comparison.level};
    const Run<LayersKind>* layers = experiment.as<LayersKind>();
    const Run<GridKind>* grid = experiment.as<GridKind>();
    return (layers != nullptr && layers->request.levels == levels) ||
           (grid != nullptr && grid->request.levels == levels);
}

} // namespace jostle
