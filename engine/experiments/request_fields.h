#pragma once

#include "experiments/experiment.h"
#include "experiments/json_fields.h"

/// The settings in an experiment file. These keys are released: a new one raises the format's version.
namespace jostle::stored {

/// All are written, so that a later release's defaults can't change the experiment.
template <class Io>
void settingFields(Io& io, const char* key, SettingValues& values, const std::vector<Setting>& known) {
    std::map<std::string, Json> written;
    if constexpr (!Io::reads) {
        for (const Setting& setting : known) {
            const double value =
                values.contains(setting.name) ? values.at(setting.name) : setting.defaultValue;
            written[setting.name] = !setting.choices.empty()              ? Json(setting.describe(value))
                                    : setting.kind == Setting::Kind::Flag ? Json(value != 0)
                                    : setting.kind == Setting::Kind::Real ? Json(value)
                                                                          : Json(static_cast<int64_t>(value));
        }
    }
    io(key, written);
    if constexpr (Io::reads) {
        for (const auto& [name, json] : written) {
            const auto setting = std::ranges::find(known, name, &Setting::name);
            if (setting == known.end())
                completeSettings(known, {{name, 0}},
                                 fmt::format("Its \"{}\"", key)); // Refuses, with the names.
            const double value = parseSettingValue(
                *setting, name, json.is_string() ? json.template get<std::string>() : json.dump());
            if (value != setting->defaultValue)
                values[name] = completeSettings(known, {{name, value}}, key).at(name);
        }
    }
}

template <class Io>
void fields(Io& io, ImageSize& size) {
    io("height", size.height);
    io("width", size.width);
}

template <class Io>
void fields(Io& io, StudyRequest& study) {
    io("model", study.model);
    io("head", study.head);
    io("classes", study.classesFile);
    io("lone_logit", study.loneLogit);
    io("input_size", study.inputSize);
    io("input_node", study.inputNode);
    io("output_nodes", study.outputNodes);
    io("step", study.step);
    io("preprocess", study.preprocess);
    io("mean", study.mean);
    io("std", study.deviation);
    int resize = study.resize ? 1 + static_cast<int>(*study.resize) : 0;
    io("resize", Named<int>{resize, {"automatic", "stretch", "crop"}});
    if (Io::reads && resize > 0)
        study.resize = static_cast<Resize>(resize - 1);
    io("crop_fraction", study.cropFraction);
    io("data", study.data);
    io("label_columns", study.labelColumns);
    io("label_offset", study.labelOffset);
    io("label_classes", study.labelClasses);
    io("client_column", study.clientColumn);
    io("client_folders", study.clientFolders);
    io("bounds", study.bounds);
    io("offset", study.offset);
    io("limit", study.limit);
    io("drop_unfit_labels", study.dropUnfitLabels);
}

template <class Io>
void fields(Io& io, Fingerprint& hashes) {
    io("model", hashes.model);
    io("classes", hashes.classes);
    io("data", hashes.data);
    io("test_data", hashes.test);
    io("reading", hashes.reading);
}

template <class Io>
void fields(Io& io, Image& image) {
    io("height", image.height);
    io("width", image.width);
    io("channels", image.channels);
    io("pixels", Packed<std::vector<float>>{image.pixels});
    if constexpr (Io::reads)
        io.require(
            std::cmp_equal(elementCount({image.height, image.width, image.channels}), image.pixels.size()),
            "as large as it says");
}

template <class Io>
void fields(Io& io, AttackChoice& attack) {
    io("name", attack.name);
    io("norm", Named<Norm>{attack.norm, {"linf", "l2"}});
    settingFields(io, "settings", attack.settings, attackNamed(attack.name).settings);
    io("precision", Named<Precision>{attack.precision, {"fp32", "bf16"}});
    io("all_heads", attack.allHeads);
    if constexpr (Io::reads)
        attack.allSettings();
}

template <class Io>
void fields(Io& io, NoiseChoice& noise) {
    io("name", noise.name);
    settingFields(io, "settings", noise.settings, noise.model().settings);
    io("tensors", noise.tensors);
}

template <class Io>
void fields(Io& io, ComparisonRequest& request) {
    io("sample", request.sample);
    io("label", request.label);
    io("target", request.target);
    io("attack", request.attack);
    io("eps", request.eps);
    io("mask", request.mask);
    io("noise", request.noise);
    io("level", request.level);
    io("trial", request.trial);
    io("attacker_sees_noise", request.attackerSeesNoise);
    io("seed", request.seed);
}

template <class Io>
void fields(Io& io, CurveSubject& subject) {
    io("sample", subject.sample);
    io("label", subject.label);
    io("target", subject.target);
    io("mask", subject.mask);
}

template <class Io>
void fields(Io& io, AttackCurveRequest& request) {
    io("attack", request.attack);
    io("eps", request.eps);
    io("seed", request.seed);
    io("image", request.subject);
}

template <class Io>
void noiseFields(Io& io, auto& request) {
    io("noise", request.noise);
    io("levels", request.levels);
    io("trials", request.trials);
    io("seed", request.seed);
}

template <class Io>
void fields(Io& io, NoiseCurveRequest& request) {
    noiseFields(io, request);
    io("image", request.subject);
    io("quick_start", request.quickStart);
}

template <class Io>
void fields(Io& io, GalleryRequest& request) {
    io("attack", request.attack);
    io("eps", request.eps);
    io("seed", request.seed);
}

template <class Io>
void fields(Io& io, LayerRequest& request) {
    noiseFields(io, request);
}

template <class Io>
void fields(Io& io, GridRequest& request) {
    io("attack", request.attack);
    io("eps", request.eps);
    noiseFields(io, request);
    io("attacker_sees_noise", request.attackerSeesNoise);
}

template <class Io>
void fields(Io& io, LandscapeRequest& request) {
    io("tensors", request.tensors);
    io("span", request.span);
    io("points", request.points);
    io("two_dimensions", request.twoDimensions);
    io("seed", request.seed);
    io("trial", request.trial);
    io("quick_start", request.quickStart);
}

template <class Io>
void fields(Io& io, HeadChoice& head) {
    io("loss", head.loss);
    io("loss_weight", head.weight);
    io("metrics", head.metrics);
}

template <class Io>
void fields(Io& io, Partition& partition) {
    io("kind", Named<Partition::Kind>{partition.kind, {"iid", "dirichlet", "shards", "column", "folders"}});
    io("alpha", partition.alpha);
    io("shards", partition.shards);
    io("column", partition.column);
    if constexpr (Io::reads)
        if (!partition.isGiven())
            Partition::parse(partition.text());
}

template <class Io>
void fields(Io& io, TrainingRequest& request) {
    io("federated", request.federated);
    settingFields(io, "training", request.training, trainingSettings(request.federated));
    io("heads", request.heads);
    io("freeze", request.frozen);
    io("seed", request.seed);
    io("partition", request.partition);
    settingFields(io, "federation", request.federation, federationSettings());
    io("strategy", request.strategy);
    settingFields(io, "strategy_settings", request.strategySettings,
                  strategyNamed(request.strategy).settings);
}

template <class Io>
void fields(Io& io, TrainingOrder& order) {
    io("test_data", order.test);
    fields(io, order.request);
}

template <class Io>
void fields(Io& io, TrainingChoices& choices) {
    io("data", choices.data);
    io("test_data", choices.testData);
    io("label_columns", choices.labelColumns);
    fields(io, choices.request);
}

template <class Io>
void fields(Io& io, View& view) {
    fields(io, view.comparison);
    io("trials", view.trials);
    io("map_trials", view.mapTrials);
    io("tensor", view.tensor);
    io("explain",
       Named<ExplanationRequest::Method>{view.explanation.method, {"none", "gradcam", "saliency"}});
    io("explain_class", view.explanation.classIndex);
}

template <class Io>
void fields(Io& io, Scale& scale) {
    io("grid", scale.grid);
    io("start", scale.start);
    if constexpr (Io::reads)
        io.require(scale.grid.size() > 2 && scale.grid.size() < 1000 && scale.grid[0] == 0 &&
                       std::isfinite(scale.start) &&
                       std::ranges::all_of(scale.grid, [](double value) { return std::abs(value) < 1e30; }),
                   "0 and two or more further values");
}

template <class Io>
void fields(Io& io, Ranges& ranges) {
    io("linf", ranges.eps.linf);
    io("l2", ranges.eps.l2);
    io("gaussian", ranges.gaussian);
    io("suggested_noise", ranges.suggestedNoise);
    io("noise", ranges.noise);
    if constexpr (Io::reads)
        io.require(io.has("linf") && io.has("l2") && io.has("gaussian") &&
                       io.has("noise") == io.has("suggested_noise"),
                   "complete, or left out");
}

} // namespace jostle::stored
