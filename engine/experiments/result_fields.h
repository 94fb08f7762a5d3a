#pragma once

#include "experiments/request_fields.h"

/// The results in an experiment file. These keys are released: a new one raises the format's version.
namespace jostle::stored {

template <class Io>
void fields(Io& io, Warning& warning) {
    io("code", warning.code);
    io("message", warning.message);
}

template <class Io>
void fields(Io& io, Interval& interval) {
    io("low", interval.low);
    io("high", interval.high);
}

template <class Io>
void fields(Io& io, AttackedImage& attacked) {
    io("image", attacked.image);
    io("gradient_failed", attacked.gradientFailed);
    io("queries_won", attacked.queriesWon);
    if constexpr (Io::reads)
        io.require(attacked.image != nullptr, "an image");
}

template <class Io>
void fields(Io& io, CurvePoint& point) {
    io("x", point.x);
    io("value", point.value);
    fields(io, point.band);
    io("std", point.deviation);
    io("trials", point.trials);
    io("heads", point.heads);
    io("tensors_changed", point.change.tensors);
    io("weights_changed", point.change.weights);
    io("relative_change", point.change.relative);
}

template <class Io>
void fields(Io& io, Rival& rival) {
    io("index", rival.index);
    io("probabilities", rival.probabilities);
}

template <class Io>
void progressFields(Io& io, auto& result) {
    io("done", result.done);
    io("warnings", result.warnings);
    if constexpr (Io::reads)
        io.require(result.done >= 0 && result.done < 1.001, "done by a share from 0 to 1");
}

template <class Io>
void fields(Io& io, Curve& curve) {
    progressFields(io, curve);
    io("measure", Named<Curve::Measure>{curve.measure, {"accuracy", "agreement", "probability"}});
    io("samples", curve.samples);
    io("clean", curve.clean);
    io("label", curve.label);
    io("points", curve.points);
    io("rivals", curve.rivals);
    io("breaking_eps", curve.breaking);
}

template <class Io>
void fields(Io& io, GalleryPair& pair) {
    io("sample", pair.entry.sample);
    io("label", pair.entry.label);
    io("clean", pair.entry.clean);
    io("adversarial", pair.entry.attacked);
    io("clean_probability", pair.entry.cleanProbability);
    io("verdict", Named<Verdict>{pair.entry.verdict, {"held", "fooled", "noise-alone", "already-wrong"}});
    io("picture", Packed<std::string>{pair.picture});
}

template <class Io>
void fields(Io& io, Gallery& gallery) {
    progressFields(io, gallery);
    io("images", gallery.pairs);
}

template <class Io>
void fields(Io& io, Spread& spread) {
    io("accuracy", spread.mean);
    io("std", spread.deviation);
    fields(io, spread.interval);
}

template <class Io>
void fields(Io& io, AccuracyMap& map) {
    progressFields(io, map);
    io("samples", map.samples);
    io("clean", map.clean);
    io("columns", map.columns);
    io("cells", map.cells);
}

template <class Io>
void fields(Io& io, Landscape::Point& point) {
    io("loss", point.loss);
    io("accuracy", point.accuracy);
}

template <class Io>
void fields(Io& io, Landscape& landscape) {
    progressFields(io, landscape);
    io("samples", landscape.samples);
    io("steps", landscape.steps);
    io("points", landscape.points);
}

template <class Io>
void fields(Io& io, HeadResult& head) {
    io("samples", head.samples);
    io("values", head.values);
    io("confusion", head.confusion);
}

template <class Io>
void fields(Io& io, Stage& stage) {
    io("heads", stage.heads);
    io("training_losses", stage.trainingLosses);
    io("clients", stage.clients);
    io("spread", stage.spread);
    io("baseline", stage.baseline);
}

template <class Io>
void fields(Io& io, Tensor& tensor) {
    io("shape", tensor.shape);
    io("values", Packed<std::vector<float>>{tensor.values});
    if constexpr (Io::reads)
        io.require(std::cmp_equal(elementCount(tensor.shape), tensor.values.size()), "as large as it says");
}

template <class Io>
void fields(Io& io, Trained& trained) {
    progressFields(io, trained.run);
    io("heads", trained.heads);
    io("divergence", trained.run.divergence);
    io("stages", trained.run.stages);
    io("weights", trained.run.weights);
    if constexpr (Io::reads) {
        const auto byHead = [&](const auto& list) {
            return list.empty() || list.size() == trained.heads.size();
        };
        const auto fits = [&](const Stage& stage) {
            return !stage.heads.empty() && byHead(stage.heads) && byHead(stage.trainingLosses) &&
                   byHead(stage.spread) && byHead(stage.baseline);
        };
        io.require(!trained.run.isEmpty() && std::ranges::all_of(trained.run.stages, fits),
                   "stages with a result for each head");
    }
}

} // namespace jostle::stored
