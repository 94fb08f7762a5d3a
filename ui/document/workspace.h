#pragma once

#include "document/eps_finder.h"
#include "document/live_comparison.h"
#include "document/live_curve.h"
#include "document/live_gallery.h"
#include "document/live_maps.h"
#include "document/live_training.h"
#include "document/live_weights.h"

namespace jostle {

/// The document, and all the work that follows it.
struct Workspace {
    Document document;
    LiveComparison comparison{document};
    LiveCurve attackCurve{document, LiveCurve::Kind::Attack};
    LiveCurve noiseCurve{document, LiveCurve::Kind::Noise};
    LiveCurve imageCurve{document, LiveCurve::Kind::Image};
    EpsFinder epsFinder{document};
    LiveGallery gallery{document};
    LiveWeights weights{document};
    LiveLayers layers{document};
    LiveGrid grid{document};
    LiveLandscape landscape{document};
    TrainingSetup trainingSetup{document};
    LiveTraining training{document, trainingSetup};

    std::vector<LiveJob*> jobs() {
        return {&training,  &epsFinder,   &gallery,    &layers,    &grid,
                &landscape, &attackCurve, &imageCurve, &noiseCurve};
    }
};

} // namespace jostle
