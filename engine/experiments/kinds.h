#pragma once

#include "experiments/attack/attack_kind.h"
#include "experiments/bit_map/bit_map.h"
#include "experiments/certify/certificates.h"
#include "experiments/check/check.h"
#include "experiments/corruption/corruption_profile.h"
#include "experiments/curve/attack_curve.h"
#include "experiments/fewest_bits/fewest_bits.h"
#include "experiments/gallery/gallery.h"
#include "experiments/grid/attack_noise_grid.h"
#include "experiments/landscape/landscape.h"
#include "experiments/layers/layer_sensitivity.h"
#include "experiments/noise/noise_curve.h"
#include "experiments/training/training_kind.h"
#include "experiments/transfer/transfer.h"
#include "experiments/worst_bits/worst_bits.h"

#include <variant>

namespace jostle {

/// A request, and its result once there is one. Whatever shows a result takes its captions from this request.
template <ExperimentKind OwnKind>
struct Run {
    using Kind = OwnKind;

    typename Kind::Request request;
    std::optional<typename Kind::Result> result;

    /// Returns an empty result while there is none, which a chart shows as its bare axes.
    const typename Kind::Result& resultSoFar() const {
        static const typename Kind::Result none{};
        return result ? *result : none;
    }
};

/// This is the one list of the kinds of experiment. Commands, the file format and the window's jobs are all
/// made from it.
using AnyRun = std::variant<Run<AttackKind>, Run<CurveKind>, Run<CertifyKind>, Run<CorruptionKind>,
                            Run<NoiseKind>, Run<GalleryKind>, Run<LayersKind>, Run<GridKind>,
                            Run<LandscapeKind>, Run<BitMapKind>, Run<FewestBitsKind>, Run<WorstBitsKind>,
                            Run<TrainingKind>, Run<TransferKind>, Run<CheckKind>>;

/// Calls `visit` with an object of each kind, in the order of the list.
template <size_t First = 0, class Visit>
void forEachKind(const Visit& visit) {
    if constexpr (First < std::variant_size_v<AnyRun>) {
        visit(typename std::variant_alternative_t<First, AnyRun>::Kind());
        forEachKind<First + 1>(visit);
    }
}

} // namespace jostle
