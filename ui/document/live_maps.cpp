#include "document/live_maps.h"

namespace jostle {

LayerRequest LiveLayers::wanted() const {
    const ComparisonRequest& view = document_.view().comparison;
    return {view.noise, levelsForLayers(view.noise, document_.suggestedNoiseScale()),
            document_.view().mapTrials, view.seed};
}

HeatMap LiveLayers::map() const {
    return hasRequest() ? layerMap(*document_.study(), request(), result())
                        : HeatMap{.title = "Layer sensitivity"};
}

GridRequest LiveGrid::wanted() const {
    const ComparisonRequest& view = document_.view().comparison;
    return {view.attack,
            thinned(document_.epsScale().grid, gridSide),
            view.noise,
            thinned(document_.noiseScale().grid, gridSide),
            document_.view().mapTrials,
            view.attackerSeesNoise,
            view.seed};
}

HeatMap LiveGrid::map() const {
    return hasRequest() ? gridMap(*document_.study(), request(), result()) : HeatMap{.title = "ε × noise"};
}

LandscapeRequest LiveLandscape::wanted() const {
    const ComparisonRequest& view = document_.view().comparison;
    const bool gaussian = view.noise.name == NoiseChoice().name;
    return {.tensors = view.noise.tensors,
            .span = landscapeSpan(gaussian ? document_.suggestedNoiseScale() : document_.gaussianScale()),
            .seed = view.seed,
            .trial = view.trial,
            .quickStart = true};
}

HeatMap LiveLandscape::map() const {
    return hasRequest() ? landscapeMap(*document_.study(), request(), result())
                        : HeatMap{.title = "Loss over two directions"};
}

Plot LiveLandscape::plot() const {
    return hasRequest() ? landscapePlot(*document_.study(), request(), result())
                        : Plot{.title = "Loss along a direction", .top = 1};
}

} // namespace jostle
